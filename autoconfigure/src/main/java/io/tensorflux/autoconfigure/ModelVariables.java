package io.tensorflux.autoconfigure;

import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.MutablePropertySources;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;

/**
 * Makes variables such as {@code TENSORFLUX_MODELS_PAYMENT_RISK_LOCATION} work. Spring
 * reads each underscore as a dot, so it would take {@code payment} for the model's name,
 * find no property {@code risk.location}, and say nothing. This class knows a model's
 * properties, so it takes whatever comes before one of them as the model's name.
 */
final class ModelVariables {

	private static final Pattern VARIABLE = Pattern.compile(
			"TENSORFLUX_MODELS_(?<model>.+?)_(?:(?<plain>LOCATION|EXPOSED|VERSIONS|TOLERANCE|TAGS|DEADLINE|REQUIRE_?SAMPLES)|BATCHING_(?<batching>ENABLED|MAX_?ROWS|MAX_?BYTES|MAX_?QUEUED_?ROWS|INDEPENDENT_?ROWS)|OPTIMIZE_(?<optimize>ENABLED|BACKEND|PRECISION)|(?<map>LABELS|SPLIT|BATCHING_PADDING)_(?<key>.+))",
			Pattern.CASE_INSENSITIVE);

	private ModelVariables() {
	}

	static void rename(ConfigurableEnvironment environment) {
		PropertySource<?> system = environment.getPropertySources()
			.get(StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME);
		if (!(system instanceof MapPropertySource variables)) {
			return;
		}
		Map<String, Object> rest = new HashMap<>(variables.getSource());
		List<Matcher> misread = rest.keySet()
			.stream()
			.sorted()
			.map(VARIABLE::matcher)
			.filter(Matcher::matches)
			.filter(ModelVariables::isMisread)
			.toList();
		if (misread.isEmpty()) {
			return;
		}
		// The variables move to a source of their own, where placeholders find them.
		// Left in place, each would also define a model named after its first word.
		Map<String, Object> moved = new HashMap<>();
		misread.forEach(variable -> moved.put(variable.group(), rest.remove(variable.group())));
		MutablePropertySources sources = environment.getPropertySources();
		sources.replace(system.getName(), new SystemEnvironmentPropertySource(system.getName(), rest));
		Set<String> known = ModelLocations.localNames(TensorfluxProperties.of(environment));
		misread.forEach(variable -> moved.put(property(variable, known), moved.get(variable.group())));
		sources.addBefore(system.getName(), new MapPropertySource("Tensorflux's model variables", moved));
	}

	/** Spring binds a variable by itself only if each of its parts is one word. */
	private static boolean isMisread(Matcher parts) {
		return Stream.of("model", "plain", "batching", "key")
			.map(parts::group)
			.anyMatch(part -> part != null && part.contains("_"));
	}

	/** A variable has no hyphens or dots, so it may stand for a known name that has. */
	private static String property(Matcher parts, Set<String> known) {
		String given = parts.group("model").toLowerCase(Locale.ROOT);
		String model = known.contains(given) ? given
				: known.stream()
					.filter(name -> name.toLowerCase(Locale.ROOT).replaceAll("[^a-z0-9]", "_").equals(given))
					.findFirst()
					.orElse(given);
		String property = Stream.of("plain", "batching", "optimize")
			.filter(group -> parts.group(group) != null)
			.findFirst()
			.map(group -> (group.equals("plain") ? "" : group + ".") + parts.group(group).replace('_', '-'))
			.orElseGet(() -> parts.group("map").replace('_', '.') + "[" + parts.group("key") + "]");
		return "tensorflux.models[" + model + "]." + property.toLowerCase(Locale.ROOT);
	}

}
