package io.tensorflux.autoconfigure.spi;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName.Form;

import io.tensorflux.binding.spi.NameMatcher;

/**
 * The names of properties that something reads.
 *
 * @param patterns names in which {@code *} stands for one key of a map, and a final
 * {@code **} for an index, a key of any length, or nothing
 */
public record KnownProperties(List<String> patterns) {

	/** Returns all that the jars on the class path declare for editors. */
	public static KnownProperties declared() {
		List<String> patterns = new ArrayList<>();
		try {
			for (URL file : Collections.list(KnownProperties.class.getClassLoader()
				.getResources("META-INF/spring-configuration-metadata.json"))) {
				try (InputStream in = file.openStream()) {
					for (JsonNode property : JsonMapper.shared().readTree(in).path("properties")) {
						boolean hasEntries = property.path("type").asString("").matches("java\\.util\\..*|.*\\[]");
						if (!property.at("/deprecation/level").asString("").equals("error")) {
							patterns.add(property.path("name").asString() + (hasEntries ? ".**" : ""));
						}
					}
				}
			}
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
		return new KnownProperties(patterns);
	}

	/** Tells whether a name is known, in any of the spellings that Spring binds. */
	public boolean has(String name) {
		List<String> given = parts(name);
		return this.patterns.stream().map(pattern -> filled(pattern, given)).anyMatch(known -> same(known, given));
	}

	/** Tells whether known names continue this one, as they do a heading in YAML. */
	public boolean hasBelow(String name) {
		List<String> given = parts(name);
		return this.patterns.stream()
			.map(pattern -> filled(pattern, given))
			.anyMatch(known -> known.size() > given.size() && same(known.subList(0, given.size()), given));
	}

	/** Returns the known name that takes the fewest edits. */
	public String nearest(String name) {
		List<String> given = parts(name);
		// A map of one word, such as info, would be near to any name.
		return this.patterns.stream()
			.filter(pattern -> !pattern.matches("\\w+\\.\\*\\*"))
			.map(pattern -> String.join(".", filled(pattern, given)))
			.min(Comparator.comparingInt(known -> NameMatcher.distance(name, known)))
			.orElseThrow();
	}

	private static boolean same(List<String> known, List<String> given) {
		return known.size() == given.size() && IntStream.range(0, known.size())
			.allMatch(i -> NameMatcher.plain(known.get(i)).equals(NameMatcher.plain(given.get(i))));
	}

	/**
	 * Returns a pattern's parts, with the keys that the given name has in their places.
	 */
	private static List<String> filled(String pattern, List<String> given) {
		List<String> parts = new ArrayList<>();
		for (String part : pattern.split("\\.", -1)) {
			List<String> rest = given.subList(Math.min(parts.size(), given.size()), given.size());
			parts.addAll(switch (part) {
				case "**" -> rest;
				case "*" -> rest.isEmpty() ? List.of("NAME") : rest.subList(0, 1);
				default -> List.of(part);
			});
		}
		return parts;
	}

	private static List<String> parts(String name) {
		ConfigurationPropertyName parsed = ConfigurationPropertyName.adapt(name, '.');
		return IntStream.range(0, parsed.getNumberOfElements())
			.mapToObj(i -> parsed.getElement(i, Form.ORIGINAL))
			.toList();
	}

}
