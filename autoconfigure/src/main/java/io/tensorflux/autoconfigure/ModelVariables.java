package io.tensorflux.autoconfigure;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/**
 * Makes variables such as {@code TENSORFLUX_MODELS_PAYMENT_RISK_LOCATION} work. Spring
 * reads each underscore as a dot, so it would take {@code payment} for the model's name,
 * find no property {@code risk.location}, and say nothing. This class knows a model's
 * properties, so it takes whatever comes before one of them as the model's name.
 */
final class ModelVariables {

	private static final String PREFIX = "tensorflux.models.*.";

	private ModelVariables() {
	}

	static void rename(ConfigurableEnvironment environment) {
		PropertySource<?> system = environment.getPropertySources()
			.get(StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME);
		if (!(system instanceof MapPropertySource variables)) {
			return;
		}
		Map<String, Object> rest = new HashMap<>(variables.getSource());
		List<Variable> misread = rest.keySet()
			.stream()
			.filter(name -> name.toUpperCase(Locale.ROOT).startsWith("TENSORFLUX_MODELS_"))
			.sorted()
			.flatMap(name -> read(name).stream())
			.filter(Variable::isMisread)
			.toList();
		if (misread.isEmpty()) {
			return;
		}
		// The variables move to a source of their own, where placeholders find them.
		// Left in place, each would also define a model named after its first word.
		Map<String, Object> moved = new HashMap<>();
		misread.forEach(variable -> moved.put(variable.name(), rest.remove(variable.name())));
		MutablePropertySources sources = environment.getPropertySources();
		sources.replace(system.getName(), new SystemEnvironmentPropertySource(system.getName(), rest));
		Set<String> known = ModelLocations.localNames(TensorfluxProperties.of(environment));
		misread.forEach(variable -> moved.put(variable.property(known), moved.get(variable.name())));
		sources.addBefore(system.getName(), new MapPropertySource("Tensorflux's model variables", moved));
	}

	/**
	 * The longest setting counts, so that a rollout's tolerance is not the model's own.
	 */
	private static Optional<Variable> read(String name) {
		return UnknownProperties.OURS.patterns()
			.stream()
			.filter(pattern -> pattern.startsWith(PREFIX))
			.flatMap(pattern -> read(name, pattern.substring(PREFIX.length())).stream())
			.min(Comparator.comparingInt(variable -> variable.model().length()));
	}

	private static Optional<Variable> read(String name, String pattern) {
		String setting = pattern.replace(".**", "");
		Matcher parts = Pattern
			.compile("tensorflux_models_(.+?)_" + setting.replace('.', '_').replace("-", "_?")
					+ (pattern.endsWith("**") ? "(?:_(.+))?" : "()"))
			.matcher(name.toLowerCase(Locale.ROOT));
		return parts.matches()
				? Optional
					.of(new Variable(name, parts.group(1), setting, Objects.requireNonNullElse(parts.group(2), "")))
				: Optional.empty();
	}

	/** The key is that of a map's entry or an index, and is empty for other settings. */
	private record Variable(String name, String model, String setting, String key) {

		/** Spring binds a variable by itself only if each of its parts is one word. */
		boolean isMisread() {
			int parts = 4 + StringUtils.countOccurrencesOf(this.setting, ".") + (this.key.isEmpty() ? 0 : 1);
			return this.name.split("_", -1).length != parts;
		}

		/**
		 * A variable has no hyphens or dots, so it may stand for a known name that has.
		 */
		String property(Set<String> known) {
			String meant = known.contains(this.model) ? this.model
					: known.stream()
						.filter(each -> each.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "_").equals(this.model))
						.findFirst()
						.orElse(this.model);
			return "tensorflux.models[" + meant + "]." + this.setting
					+ (this.key.isEmpty() ? "" : "[" + this.key + "]");
		}

	}

}
