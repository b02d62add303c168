package io.tensorflux.autoconfigure;

import java.lang.reflect.RecordComponent;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.core.ResolvableType;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;

import io.tensorflux.ConfigurationException;
import io.tensorflux.autoconfigure.spi.KnownProperties;
import io.tensorflux.binding.spi.NameMatcher;

/**
 * Stops start-up at a {@code tensorflux.*} property that nothing reads. Spring would pass
 * over it, so that a misspelt {@code exposed=false} would leave a model exposed.
 */
final class UnknownProperties {

	static final KnownProperties OURS = new KnownProperties(
			patterns("tensorflux", ResolvableType.forClass(TensorfluxProperties.class)).toList());

	private UnknownProperties() {
	}

	private static Stream<String> patterns(String name, ResolvableType type) {
		Class<?> raw = type.toClass();
		if (raw.isRecord()) {
			return Stream.of(raw.getRecordComponents()).flatMap(component -> patterns(name, component));
		}
		if (raw == Map.class && type.getGeneric(1).toClass().isRecord()) {
			return patterns(name + ".*", type.getGeneric(1));
		}
		return Stream.of(type.hasGenerics() ? name + ".**" : name);
	}

	private static Stream<String> patterns(String parent, RecordComponent component) {
		return patterns(parent + "." + DataObjectPropertyName.toDashedForm(component.getName()),
				ResolvableType.forType(component.getGenericType()));
	}

	static void refuse(ConfigurableEnvironment environment) {
		for (PropertySource<?> source : environment.getPropertySources()) {
			if (source instanceof EnumerablePropertySource<?> listed) {
				for (String name : listed.getPropertyNames()) {
					if (source instanceof SystemEnvironmentPropertySource) {
						refuseIfMisspelt(name);
					}
					else if (name.startsWith("tensorflux.") && !OURS.has(name)
							&& !("".equals(source.getProperty(name)) && OURS.hasBelow(name))) {
						refuseUnlessDeclared(name);
					}
				}
			}
		}
	}

	private static void refuseUnlessDeclared(String name) {
		KnownProperties known = withThoseOfOtherJars();
		if (!known.has(name)) {
			String withDottedModel = name.replaceFirst("\\.models\\.([^.]+\\.[^.]+)", ".models[$1]");
			throw unknown("property " + name, known.has(withDottedModel) ? withDottedModel : known.nearest(name));
		}
	}

	/**
	 * The ready server has further properties with our prefix, and so may an application.
	 */
	private static KnownProperties withThoseOfOtherJars() {
		Stream<String> others = KnownProperties.declared()
			.patterns()
			.stream()
			.filter(pattern -> pattern.startsWith("tensorflux.") && !OURS.hasBelow(pattern.replace(".**", "")));
		return new KnownProperties(Stream.concat(OURS.patterns().stream(), others).toList());
	}

	/**
	 * Other programs have variables with our prefix too, as Kubernetes does for a service
	 * of that name. So only one that is almost ours counts as a mistake.
	 */
	private static void refuseIfMisspelt(String variable) {
		if (!variable.startsWith("TENSORFLUX_")) {
			return;
		}
		// An index or the key of an entry is the user's own word.
		String bare = variable.replaceFirst("(?<=_LABELS|_SPLIT|_PADDING)_.*|_\\d+_?$", "");
		List<String> words = List.of(bare.split("_", -1));
		Predicate<String> isIt = known -> NameMatcher.distance(bare, known) == 0;
		if (readings(OURS, words).noneMatch(isIt)) {
			List<String> near = readings(withThoseOfOtherJars(), words)
				.filter(known -> NameMatcher.looksMisspelt(bare, known))
				.toList();
			if (!near.isEmpty() && near.stream().noneMatch(isIt)) {
				throw unknown("variable " + variable, near.get(0).toUpperCase(Locale.ROOT).replaceAll("[.-]", "_"));
			}
		}
	}

	/** Returns the known names, with each run of a variable's words in place of a key. */
	private static Stream<String> readings(KnownProperties known, List<String> words) {
		return known.patterns().stream().flatMap(pattern -> {
			int start = List.of(pattern.split("\\.", -1)).indexOf("*");
			return (start < 0) ? Stream.of(pattern) : IntStream.range(start + 1, words.size())
				.mapToObj(end -> pattern.replace(".*.", "." + String.join("_", words.subList(start, end)) + "."));
		}).map(name -> name.replace(".**", ""));
	}

	private static ConfigurationException unknown(String what, String nearest) {
		return new ConfigurationException("Nothing reads the " + what + ".",
				"Correct or remove it. The nearest name is " + nearest + ".");
	}

}
