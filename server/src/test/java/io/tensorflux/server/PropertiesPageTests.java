package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Generates the manual's list of properties from their metadata, and compares it with the
 * page. Only the server has all of that metadata on its class path.
 */
class PropertiesPageTests {

	private static final Path PAGE = Path.of("../docs/properties.md");

	private static final String MARKER = "<!-- PropertiesPageTests generates the rest. -->\n";

	private static final String REWRITE = "./mvnw -Dquick test -pl server -am -Dtest=PropertiesPageTests "
			+ "-Dsurefire.failIfNoSpecifiedTests=false -Ddocs.rewrite=true";

	private static final Pattern MAP = Pattern.compile("java\\.util\\.Map<.+,(.+)>");

	private static final Pattern OVERRIDES = Pattern.compile("Overrides tensorflux\\.(\\S+)\\.");

	@Test
	void thePageSaysWhatTheMetadataSays() throws IOException {
		String page = Files.readString(PAGE);
		assertThat(page).contains(MARKER);
		String generated = page.substring(0, page.indexOf(MARKER)) + MARKER + sections(properties());
		if (Boolean.getBoolean("docs.rewrite")) {
			Files.writeString(PAGE, generated);
		}
		assertThat(Files.readString(PAGE)).as("To rewrite the page, run " + REWRITE).isEqualTo(generated);
	}

	@Test
	void anOverrideNamesAPropertyThatExists() throws IOException {
		List<Property> properties = properties();
		assertThat(properties.stream()
			.map(property -> OVERRIDES.matcher(property.description()))
			.filter(Matcher::matches)
			.map(override -> override.group(1))).isNotEmpty()
			.isSubsetOf(properties.stream().map(Property::name).toList());
	}

	private static List<Property> properties() throws IOException {
		List<Property> properties = new ArrayList<>();
		for (Resource metadata : new PathMatchingResourcePatternResolver()
			.getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
			for (JsonNode property : read(metadata)) {
				String name = property.get("name").asString();
				if (name.startsWith("tensorflux.")) {
					add(name.substring("tensorflux.".length()), property, properties);
				}
			}
		}
		properties.sort(Comparator.comparing(Property::name));
		return properties;
	}

	/** Adds a property, or those within it if its type has metadata of its own. */
	private static void add(String name, JsonNode property, List<Property> properties) throws IOException {
		String type = property.get("type").asString();
		Matcher map = MAP.matcher(type);
		boolean isMap = map.matches();
		String valueType = isMap ? map.group(1) : type;
		Resource metadata = new ClassPathResource("META-INF/spring/configuration-metadata/" + valueType + ".json");
		if (metadata.exists()) {
			for (JsonNode inner : read(metadata)) {
				add(name + (isMap ? ".NAME." : ".") + inner.get("name").asString(), inner, properties);
			}
			return;
		}
		assertThat(valueType).as("A record in a map needs @ConfigurationPropertiesSource")
			.matches(value -> !isMap || value.startsWith("java."));
		assertThat(property.has("description")).as("%s has a description", name).isTrue();
		properties.add(
				new Property(name, isMap, text(property.path("defaultValue")), property.get("description").asString()));
	}

	private static JsonNode read(Resource metadata) throws IOException {
		return JsonMapper.shared().readTree(metadata.getContentAsByteArray()).path("properties");
	}

	private static String text(JsonNode value) {
		if (value.isNumber()) {
			return value.decimalValue().stripTrailingZeros().toPlainString();
		}
		// The processor writes a default of several values as the text "[a, b]".
		return value.asString("").replaceAll("^\\[|]$", "").replace(", ", ",");
	}

	private static String sections(List<Property> properties) {
		Map<String, List<Property>> groups = properties.stream()
			.collect(Collectors.groupingBy(Property::group, TreeMap::new, Collectors.toList()));
		StringBuilder text = new StringBuilder();
		groups.forEach((group, members) -> {
			text.append("\n## ").append(group).append("\n\n");
			Map<String, String> overrides = new TreeMap<>();
			for (Property member : members) {
				Matcher override = OVERRIDES.matcher(member.description());
				if (override.matches()) {
					overrides.merge(override.group(1).replaceFirst("\\..*", ""), member.key(), (a, b) -> a + ", " + b);
				}
				else {
					text.append(member.line());
				}
			}
			overrides.forEach((general, keys) -> text.append("- " + keys + ": Override those of `" + general + "`.\n"));
		});
		return text.toString();
	}

	private record Property(String name, boolean isMap, String defaultValue, String description) {

		String group() {
			return this.name.substring(0, this.name.lastIndexOf('.'));
		}

		String key() {
			return "`" + this.name.substring(group().length() + 1) + (this.isMap ? ".KEY`" : "`");
		}

		String line() {
			String shownDefault = this.defaultValue.isEmpty() ? "" : " (`" + this.defaultValue + "`)";
			return "- " + key() + shownDefault + ": " + this.description + "\n";
		}

	}

}
