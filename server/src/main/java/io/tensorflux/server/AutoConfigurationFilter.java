package io.tensorflux.server;

import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import org.springframework.boot.autoconfigure.AutoConfigurationImportFilter;
import org.springframework.boot.autoconfigure.AutoConfigurationMetadata;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.EnvironmentAware;
import org.springframework.core.env.Environment;

/**
 * Leaves out auto-configurations of Spring Boot that the server's libraries would turn
 * on. Of security, {@link AuthenticationConfiguration} imports what it needs. The others
 * slow the start, as they search every bean for annotations that none here has.
 */
final class AutoConfigurationFilter implements AutoConfigurationImportFilter, EnvironmentAware {

	private static final Pattern UNUSED = Pattern
		.compile("org\\.springframework\\.boot\\.(.*\\.)?(security|aop|persistence|transaction)\\..*");

	private boolean usesKafka;

	@Override
	public void setEnvironment(Environment environment) {
		this.usesKafka = Stream.of("tensorflux.kafka", "spring.kafka")
			.anyMatch(name -> Binder.get(environment).bind(name, Bindable.mapOf(String.class, Object.class)).isBound());
	}

	@Override
	public boolean[] match(@Nullable String[] candidates, AutoConfigurationMetadata metadata) {
		boolean[] kept = new boolean[candidates.length];
		for (int i = 0; i < candidates.length; i++) {
			String name = candidates[i];
			kept[i] = name == null || (!UNUSED.matcher(name).matches()
					&& (this.usesKafka || !name.startsWith("org.springframework.boot.kafka.")));
		}
		return kept;
	}

}
