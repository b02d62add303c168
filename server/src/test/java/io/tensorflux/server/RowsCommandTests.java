package io.tensorflux.server;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import io.tensorflux.monitoring.spi.DriftBaseline;

import static org.assertj.core.api.Assertions.assertThat;

/** What {@code score} and {@code baseline} read and write. */
class RowsCommandTests {

	private static final String ECHO = "../testdata/models/echo_f64";

	@TempDir
	Path scratch;

	private Path file(String name, String text) throws IOException {
		return Files.writeString(this.scratch.resolve(name), text);
	}

	@Test
	void theLastShardOfAPatternIsNoOutput() throws IOException {
		Path first = file("part-0.csv", "x\n1\n");
		Path second = file("part-1.csv", "x\n2\n");
		assertThat(CommandRun.of("score", ECHO, first, second).endsWith(1).errors()).contains("--overwrite");
		assertThat(CommandRun.of("baseline", ECHO, first, second).endsWith(1).errors()).contains("--overwrite");
		Path output = this.scratch.resolve("out.csv");
		CommandRun.of("score", ECHO, first, second, output).endsWith(0);
		assertThat(output).hasContent("x,y\n1,1.0\n2,2.0\n");
	}

	@Test
	void standardOutputGetsNothingButRows() {
		InputStream in = System.in;
		PrintStream out = System.out;
		ByteArrayOutputStream written = new ByteArrayOutputStream();
		try {
			System.setIn(new ByteArrayInputStream("id,x\né,1\n".getBytes(StandardCharsets.ISO_8859_1)));
			System.setOut(new PrintStream(written));
			CommandRun run = CommandRun.of("score", ECHO, "-", "-", "--format=csv", "--encoding=latin1").endsWith(0);
			assertThat(run.out()).isEmpty();
			assertThat(run.errors()).contains("Scored 1 rows");
		}
		finally {
			System.setIn(in);
			System.setOut(out);
		}
		assertThat(written.toString(StandardCharsets.UTF_8)).endsWith("id,x,y\né,1,1.0\n");
	}

	@Test
	void aBaselineIsMadeFromAnyTableAndReplacesOnlyABaseline() throws IOException {
		Path output = this.scratch.resolve("baseline.json");
		CommandRun.of("baseline", ECHO, file("rows.jsonl", "[1.5]\n[2.5]\n"), output).endsWith(0);
		assertThat(DriftBaseline.isStoredIn(output)).isTrue();
		assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(output))).isEqualTo("rw-------");
		String expected = Files.readString(output);
		Path copy = file("copy.json", expected + "\n");
		Path table = file("rows.txt", "id;amount\n1;1,5\n2;oops\n3;2,5\n");
		assertThat(CommandRun.of("baseline", ECHO, table, copy, "--format=csv", "--column=x=amount").endsWith(3).out())
			.contains("baseline of 2 rows", "line 3");
		assertThat(Files.readString(copy)).isEqualTo(expected);
		assertThat(CommandRun.of("baseline", ECHO, file("none.csv", "x\n"), output).endsWith(1).errors())
			.contains("No row was scored");
		assertThat(output).hasContent(expected);
	}

	@Test
	void aBaselineTakesARequestLogAndNeverReplacesItsInput() throws IOException {
		Path log = Files.copy(Path.of("../testdata/stored-0.1.0/echo_f32-requests.jsonl"),
				this.scratch.resolve("log.jsonl"));
		String model = "../testdata/models/echo_f32";
		for (Path input : List.of(log, file("rows.jsonl", "[1]\n"))) {
			assertThat(CommandRun.of("baseline", model, input, input, "--overwrite").endsWith(1).errors())
				.contains("would be written over");
		}
		assertThat(CommandRun.of("baseline", model, log, this.scratch.resolve("b.json")).endsWith(0).out())
			.contains("baseline of 3 rows");
	}

}
