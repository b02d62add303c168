package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

import static org.assertj.core.api.Assertions.assertThat;

/** Keeps the docs true to the code. */
class DocumentationTests {

	private static final Path ROOT = Path.of("../..");

	private static final Path README = ROOT.resolve("README.md");

	private static final Pattern JAVA_BLOCK = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);

	private static List<Path> pages() throws IOException {
		try (Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
			return Stream.concat(Stream.of(README), docs.filter(page -> page.toString().endsWith(".md"))).toList();
		}
	}

	private static Stream<Path> pagesWithLinks() throws IOException {
		return Stream.concat(pages().stream(),
				Stream.of("CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md").map(ROOT::resolve));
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
	@MethodSource("pagesWithLinks")
	void linksLeadSomewhere(Path page) throws IOException {
		assertThat(Pattern.compile("]\\((?!http)([^)#]+)")
			.matcher(Files.readString(page))
			.results()
			.map(link -> page.resolveSibling(link.group(1)))).allMatch(Files::exists);
	}

	@ParameterizedTest
	@MethodSource("pagesWithLinks")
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
	void theReadmeLinksEveryPage() throws IOException {
		assertThat(Files.readString(README)).contains(pagesWithLinks().filter(page -> !page.equals(README))
			.map(page -> "](" + ROOT.relativize(page).toString().replace('\\', '/') + ")")
			.toList());
	}

	/** Words are counted as wc -w does, so code and the bars of tables count too. */
	@Test
	void theManualIsShort() throws IOException {
		long words = 0;
		for (Path page : pages()) {
			words += Pattern.compile("\\S+").matcher(Files.readString(page)).results().count();
		}
		assertThat(words).as("words in README.md and docs").isLessThanOrEqualTo(20_000);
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
