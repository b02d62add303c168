package io.tensorflux.server;

import java.util.List;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * Who may call the ready server.
 *
 * @param apiKeys Keys of which a caller of the ready server must send one, as
 * "Authorization: Bearer KEY".
 */
@ConfigurationProperties(SecurityProperties.PREFIX)
record SecurityProperties(@DefaultValue List<String> apiKeys) {

	static final String PREFIX = "tensorflux.security";

	@Override
	public String toString() {
		return this.apiKeys.size() + " API keys";
	}

}
