package io.tensorflux.server;

import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.Environment;

import io.tensorflux.ConfigurationException;
import io.tensorflux.binding.spi.NameMatcher;

/**
 * Reads properties about security strictly. Spring Boot passes over a misspelt name,
 * which here would leave the server open, and its own messages show values.
 */
final class SecuritySettings {

	private static final String JWT = "spring.security.oauth2.resourceserver.jwt.";

	/** Without one of these, more callers get in. */
	private static final List<String> GUARDS = List.of("server.ssl.bundle", "server.ssl.certificate",
			"server.ssl.key-store", "server.ssl.client-auth", SecurityProperties.PREFIX + ".api-keys",
			JWT + "issuer-uri", JWT + "jwk-set-uri", JWT + "public-key-location", JWT + "audiences");

	private SecuritySettings() {
	}

	/** A typo in a prefix, as in server.sll, escapes the checks of what is under it. */
	static void refuseNearMisses(Environment environment) {
		namesUnder(environment, "").forEach((spelling, name) -> {
			for (String guard : GUARDS) {
				if (NameMatcher.looksMisspelt(spelling, guard) && NameMatcher.distance(spelling, guard) > 0) {
					throw new ConfigurationException("Nothing reads the property " + name + ".",
							"Correct or remove it. The nearest name is " + guard + ".");
				}
			}
		});
	}

	/** Tells whether any source, the environment's variables too, has such a property. */
	static boolean anyUnder(Environment environment, String prefix) {
		return !namesUnder(environment, prefix).isEmpty();
	}

	/** Tells whether a property is set, as one value or as a list. */
	static boolean isSet(Environment environment, String name) {
		return namesUnder(environment, name).containsKey(spelling(ConfigurationPropertyName.of(name)));
	}

	/**
	 * Binds the properties under a prefix, and refuses any that has no effect.
	 * @param fix what to tell the user then
	 */
	static <T> Optional<T> bind(Environment environment, String prefix, Class<T> type, String fix) {
		Map<String, ConfigurationPropertyName> given = namesUnder(environment, prefix);
		if (given.isEmpty()) {
			return Optional.empty();
		}
		Set<String> bound = new HashSet<>();
		BindHandler recorder = new BindHandler() {

			@Override
			public Object onSuccess(ConfigurationPropertyName name, Bindable<?> target, BindContext context,
					Object result) {
				bound.add(spelling(name));
				return result;
			}

		};
		try {
			T settings = Binder.get(environment).bindOrCreate(prefix, Bindable.of(type), recorder);
			given.forEach((spelling, name) -> {
				if (!bound.contains(spelling)) {
					throw new ConfigurationException("The property " + name + " is unknown to the server, or empty.",
							fix);
				}
			});
			return Optional.of(settings);
		}
		catch (BindException malformed) {
			// The cause is left out, since it shows the value.
			throw new ConfigurationException("The value of " + malformed.getName() + " is not valid.", fix);
		}
	}

	/** Returns the names that are set under a prefix, by their spelling. */
	static Map<String, ConfigurationPropertyName> namesUnder(Environment environment, String prefix) {
		String start = spelling(ConfigurationPropertyName.of(prefix));
		Map<String, ConfigurationPropertyName> names = new LinkedHashMap<>();
		ConfigurationPropertySources.get(environment).forEach(source -> {
			if (source instanceof IterableConfigurationPropertySource listed) {
				listed.stream()
					.filter(name -> spelling(name).startsWith(start))
					.forEach(name -> names.putIfAbsent(spelling(name), name));
			}
		});
		return names;
	}

	/**
	 * Keeps only a name's letters. A variable such as SERVER_SSL_KEY_STORE is split at
	 * other places than its property, and one source's list may be longer than another's.
	 */
	private static String spelling(ConfigurationPropertyName name) {
		StringBuilder letters = new StringBuilder();
		for (int i = 0; i < name.getNumberOfElements(); i++) {
			if (!name.isNumericIndex(i)) {
				letters.append(name.getElement(i, ConfigurationPropertyName.Form.UNIFORM));
			}
		}
		return letters.toString();
	}

}
