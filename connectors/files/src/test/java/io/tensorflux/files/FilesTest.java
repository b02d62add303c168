package io.tensorflux.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.TfContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/**
 * Gives a test the payments model, Python's answers for the tables in {@code testdata},
 * and a folder.
 */
abstract class FilesTest {

	static final Path TABLES = Path.of("../../testdata/tables");

	static final JsonNode PYTHON = JsonMapper.shared().readTree(TABLES.resolve("answers.json"));

	static TfContext context;

	static FileScoring payments;

	/** Gives back its input {@code x}, a float64 scalar, as {@code y}. */
	static FileScoring echo;

	@TempDir
	Path scratch;

	@BeforeAll
	static void load() {
		context = TfContext.create();
		payments = FileScoring.of(context.load(Path.of("../../testdata/models/payment_risk")).function());
		echo = echo("echo", DType.FLOAT64, -1);
	}

	@AfterAll
	static void close() {
		context.close();
	}

	static FileScoring echo(String name, DType type, long... shape) {
		return FileScoring
			.of(context.define(name).input("x", type, shape).body((tf, in) -> Map.of("y", tf.identity(in.get(0)))));
	}

	static FileScoring graph(String model, String signature) {
		return FileScoring.of(context.load(Path.of("../../testdata/graphs", model)).function(signature));
	}

	static List<FileRow> rows(FileScoring scoring, Path input) {
		return scoring.read(input).transform(scoring.score()).collectList().block();
	}

	static void assertPythonsAnswers(List<FileRow> rows) {
		assertThat(rows).hasSize(PYTHON.get("probability").size());
		for (int row = 0; row < rows.size(); row++) {
			assertThat(rows.get(row).error()).isEmpty();
			assertThat((Float) rows.get(row).answer().get("probability"))
				.isCloseTo(PYTHON.get("probability").get(row).floatValue(), within(1e-6f));
			assertThat(rows.get(row).answer().get("flagged")).isEqualTo(PYTHON.get("flagged").get(row).booleanValue());
		}
	}

	Path file(String name, String text) throws IOException {
		return Files.writeString(this.scratch.resolve(name), text);
	}

	/** Returns each row's first output, or else its line and error. */
	List<Object> results(FileScoring scoring, String name, String text) throws IOException {
		return results(scoring, file(name, text));
	}

	static List<Object> results(FileScoring scoring, Path input) {
		return rows(scoring, input).stream()
			.map(row -> row.error()
				.<Object>map(error -> row.line() + ": " + error)
				.orElseGet(() -> row.answer().values().iterator().next()))
			.toList();
	}

}
