package io.tensorflux.server;

import org.jspecify.annotations.Nullable;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;

/**
 * Leaves out Spring Boot's auto-configuration of security, which the server's libraries
 * would otherwise turn on. {@link AuthenticationConfiguration} imports what it needs.
 */
final class SecurityDefaultsFilter implements AutoConfigurationImportFilter {

	@Override
	public boolean[] match(@Nullable String[] candidates, AutoConfigurationMetadata metadata) {
		boolean[] kept = new boolean[candidates.length];
		for (int i = 0; i < candidates.length; i++) {
			String name = candidates[i];
			kept[i] = name == null || !name.startsWith("org.springframework.boot.") || !name.contains(".security.");
		}
		return kept;
	}

}
