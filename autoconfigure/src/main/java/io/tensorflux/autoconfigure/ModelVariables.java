package io.tensorflux.autoconfigure;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.springframework.boot.context.event.ApplicationEnvironmentPreparedEvent;
import org.springframework.context.ApplicationListener;
import org.springframework.core.Ordered;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.Assert;

/**
 * Makes variables such as {@code TENSORFLUX_MODELS_PAYMENT_RISK_LOCATION} work. Spring
 * reads each underscore as a dot, so it would take {@code payment} for the model's name,
 * find no property {@code risk.location}, and say nothing. A model's properties are
 * known, so what stands before one of them is the name.
 */
final class ModelVariables implements ApplicationListener<ApplicationEnvironmentPreparedEvent>, Ordered {

	private static final String PREFIX = "TENSORFLUX_MODELS_";

	private static final Pattern VARIABLE = Pattern.compile(PREFIX
			+ "(?<model>.+?)_(?:(?<plain>LOCATION|EXPOSED|VERSIONS|TOLERANCE|TAGS|DEADLINE|REQUIRE_?SAMPLES)|BATCHING_(?<batching>ENABLED|MAX_?ROWS|MAX_?BYTES|MAX_?QUEUED_?ROWS|INDEPENDENT_?ROWS)|OPTIMIZE_(?<optimize>ENABLED|BACKEND|PRECISION)|(?<map>LABELS|SPLIT|BATCHING_PADDING)_(?<key>.+))",
			Pattern.CASE_INSENSITIVE);

	@Override
	public int getOrder() {
		// The application's own files must have been read, for the names in them.
		return Ordered.LOWEST_PRECEDENCE;
	}

	/** Spring Boot 3 and 4 have this event in common, but no post-processor. */
	@Override
	public void onApplicationEvent(ApplicationEnvironmentPreparedEvent event) {
		rename(event.getEnvironment());
	}

	static void rename(ConfigurableEnvironment environment) {
		PropertySource<?> system = environment.getPropertySources()
			.get(StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME);
		if (!(system instanceof MapPropertySource variables)) {
			return;
		}
		Map<String, Object> rest = new HashMap<>(variables.getSource());
		Map<String, Object> models = new TreeMap<>(rest);
		models.keySet().removeIf(name -> !needsHelp(name));
		if (models.isEmpty()) {
			return;
		}
		// Left in place, they would also define a model named after their first word.
		rest.keySet().removeAll(models.keySet());
		environment.getPropertySources()
			.replace(system.getName(), new SystemEnvironmentPropertySource(system.getName(), rest));
		Set<String> known = knownNames(environment);
		// They keep their own names too, for placeholders that refer to them.
		Map<String, Object> properties = new HashMap<>(models);
		models.forEach((name, value) -> properties.put(property(name, known), value));
		environment.getPropertySources()
			.addBefore(system.getName(), new MapPropertySource("Tensorflux's model variables", properties));
	}

	/** Spring binds a variable by itself if each of its parts is one word. */
	private static boolean needsHelp(String variable) {
		Matcher parts = VARIABLE.matcher(variable);
		return parts.matches() && Stream.of("model", "plain", "batching", "key")
			.map(parts::group)
			.anyMatch(part -> part != null && part.contains("_"));
	}

	private static String property(String variable, Set<String> known) {
		Matcher parts = VARIABLE.matcher(variable);
		Assert.state(parts.matches(), variable);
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

	/**
	 * A variable has no hyphens, dots or small letters, so it may stand for a name that
	 * has.
	 */
	private static Set<String> knownNames(ConfigurableEnvironment environment) {
		TensorfluxProperties properties = TensorfluxProperties.of(environment);
		Set<String> names = new TreeSet<>(properties.models().keySet());
		names.addAll(ModelLocations.localNames(properties));
		return names;
	}

}
