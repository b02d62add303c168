package io.tensorflux.autoconfigure;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

import io.tensorflux.reactive.TfClient;

/** Typed clients. */
@AutoConfiguration
@ConditionalOnClass(TfClient.class)
public final class TensorfluxReactiveAutoConfiguration {

	@Bean
	static ClientBeans tfClientBeans(Environment environment) {
		return new ClientBeans(environment);
	}

}
