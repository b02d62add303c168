package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.core.io.Resource;
import org.springframework.core.io.support.PathMatchingResourcePatternResolver;

import static org.assertj.core.api.Assertions.assertThat;

/** Keeps the docs true to the code. */
class DocumentationTests {

	private static final Pattern JAVA_BLOCK = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);

	private static List<Path> pages() throws IOException {
		try (Stream<Path> docs = Files.list(Path.of("../../docs"))) {
			return Stream
				.concat(Stream.of(Path.of("../../README.md")), docs.filter(page -> page.toString().endsWith(".md")))
				.toList();
		}
	}

	/**
	 * The tutorial's blocks are whole files, which .ci/check_tutorial.py builds and runs.
	 */
	private static Stream<Path> pagesWithExcerpts() throws IOException {
		return pages().stream().filter(page -> !page.endsWith("tutorial.md"));
	}

	@ParameterizedTest
	@MethodSource("pagesWithExcerpts")
	void everyJavaBlockIsCodeThatATestRuns(Path page) throws IOException {
		StringBuilder sources = new StringBuilder();
		for (String test : List.of("ExampleTests", "KafkaWiringTests", "PicturesExampleTests", "RepositoryTest",
				"UnknownValuesTests", "ModelAccessTests")) {
			sources.append(Files.readString(Path.of("src/test/java/io/tensorflux/acceptance", test + ".java")));
		}
		sources.append(
				Files.readString(Path.of("../../connectors/spark/src/test/java/io/tensorflux/spark/SparkJob.java")));
		sources.append(Files
			.readString(Path.of("../../reactive/src/test/java/io/tensorflux/reactive/DocumentedExamplesTests.java")));
		sources.append(
				Files.readString(Path.of("../../reactive/src/test/java/io/tensorflux/reactive/ExplanationTests.java")));
		String examples = sources.toString().replace("static class", "class").replaceAll("\\s", "");
		assertThat(JAVA_BLOCK.matcher(Files.readString(page)).results().map(block -> block.group(1)))
			.allMatch(code -> examples.contains(code.replaceAll("\\s", "")));
	}

	@ParameterizedTest
	@MethodSource("pages")
	void linksLeadSomewhere(Path page) throws IOException {
		assertThat(Pattern.compile("]\\((?!http)([^)#]+)")
			.matcher(Files.readString(page))
			.results()
			.map(link -> page.resolveSibling(link.group(1)))).allMatch(Files::exists);
	}

	@ParameterizedTest
	@MethodSource("pages")
	void linksToSectionsFindTheirHeadings(Path page) throws IOException {
		for (MatchResult link : Pattern.compile("]\\((?!http)([^)#]*)#([^)]+)")
			.matcher(Files.readString(page))
			.results()
			.toList()) {
			assertThat(Files.readAllLines(link.group(1).isEmpty() ? page : page.resolveSibling(link.group(1)))
				.stream()
				.filter(line -> line.startsWith("#"))
				.map(heading -> heading.toLowerCase(Locale.ROOT).replaceAll("^#+ |[^\\w -]", "").replace(' ', '-')))
				.contains(link.group(2));
		}
	}

	@Test
	void everyPropertyHasMetadataAndIsDocumented() throws IOException {
		String page = Files.readString(Path.of("../../docs/properties.md"));
		List<JsonNode> properties = new ArrayList<>();
		for (Resource metadata : new PathMatchingResourcePatternResolver()
			.getResources("classpath*:META-INF/spring-configuration-metadata.json")) {
			JsonMapper.shared()
				.readTree(metadata.getContentAsByteArray())
				.path("properties")
				.valueStream()
				.filter(property -> property.get("name").asString().startsWith("tensorflux."))
				.forEach(properties::add);
		}
		assertThat(properties).isNotEmpty().allSatisfy(property -> {
			assertThat(property.has("description")).isTrue();
			assertThat(page).contains("`" + property.get("name").asString().substring("tensorflux.".length()));
		});
	}

	@Test
	void everyQuotedMessageIsInTheSource() throws IOException {
		StringBuilder source = new StringBuilder();
		try (Stream<Path> files = Files.walk(Path.of("../.."))) {
			for (Path file : files.filter(path -> path.toString().matches(".*src.main.*\\.java")).toList()) {
				source.append(Files.readString(file));
			}
		}
		String page = Files.readString(Path.of("../../docs/errors.md"));
		assertThat(Pattern.compile("(?m)^\\| `([^`]+)`")
			.matcher(page.substring(0, page.indexOf("## The process ends")))
			.results()
			.map(quote -> quote.group(1))).isNotEmpty().allMatch(quote -> source.indexOf(quote) >= 0);
	}

}
