package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import io.tensorflux.kafka.JavaProcess;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * The server jar's {@code score} command. {@code -Dscore.rows=10000000 -Dscore.heap=256m}
 * is the long form.
 */
class ScoreIT {

	@TempDir
	Path scratch;

	private JavaProcess score(String... arguments) throws IOException {
		return new JavaProcess(this.scratch.resolve("log"), Map.of(), Stream
			.concat(Stream.of("-Xmx" + System.getProperty("score.heap", "128m"), "-jar", "target/tensorflux-server.jar",
					"score", "../testdata/models/payment_risk"), Stream.of(arguments))
			.toList());
	}

	private Path payments(int rows) throws IOException {
		List<String> lines = Files.readAllLines(Path.of("../testdata/tables/clean.csv"));
		Stream<String> all = Stream.concat(Stream.of(lines.get(0).replace("country", "land"), "no payment"),
				IntStream.range(0, rows).mapToObj(row -> lines.get(1 + row % (lines.size() - 1))));
		return Files.write(this.scratch.resolve("in.csv"), (Iterable<String>) all::iterator);
	}

	@Test
	void scoresMoreThanItsHeapHoldsAndReportsBadRowsInItsExitStatus() throws Exception {
		int rows = Integer.getInteger("score.rows", 400_000);
		Path parquet = this.scratch.resolve("out.parquet");
		try (JavaProcess first = score(payments(rows).toString(), parquet.toString(), "--column=country=land")) {
			assertThat(first.exitStatus()).as(first.output()).isEqualTo(3);
			assertThat(first.output()).contains(" s left", String.format(Locale.ROOT, "Scored %,d rows", rows),
					"Rejected 1.");
		}
		try (JavaProcess second = score(parquet.toString(), "--column=country=land",
				this.scratch.resolve("out.tsv").toString())) {
			assertThat(second.exitStatus()).as(second.output()).isZero();
		}
		try (Stream<String> lines = Files.lines(this.scratch.resolve("out.tsv"))) {
			assertThat(lines.skip(1)
				.map(line -> line.split("\t"))
				.filter(cells -> Math.abs(Float.parseFloat(cells[22]) - Float.parseFloat(cells[24])) < 1e-6)
				.count()).isEqualTo(rows);
		}
	}

	@Test
	void aJobThatIsStoppedLeavesNothing() throws Exception {
		Path folder = this.scratch.resolve("results");
		String input = payments(1_000_000).toString();
		try (JavaProcess job = score(input, folder.resolve("out.csv.gz").toString(), "--column=country=land")) {
			await().atMost(Duration.ofMinutes(1)).until(() -> job.output().contains(" left"));
			job.terminate();
			assertThat(job.exitStatus()).isNotZero();
		}
		assertThat(folder).isEmptyDirectory();
	}

}
