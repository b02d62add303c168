package io.tensorflux.benchmarks;

import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.kafka.JavaProcess;

/** A million payments from CSV to CSV, from the start of the process to its end. */
final class FileJob {

	private static final int ROWS = 1_000_000;

	private static final String MODEL = "testdata/models/payment_risk/1";

	private FileJob() {
	}

	static void run() throws Exception {
		try (Scratch scratch = new Scratch()) {
			Path input = scratch.folder.resolve("payments.csv");
			Path output = scratch.folder.resolve("scored.csv");
			write(input);
			double[] medians = Turns.medians(0, 3,
					List.of(() -> micros(output, JavaProcess.JAVA, "-Xmx256m", "-jar",
							"server/target/tensorflux-server.jar", "score", MODEL, input.toString(), output.toString()),
							() -> micros(output, Scratch.python(), "verification/benchmarks/peer_pandas.py", MODEL,
									input.toString(), output.toString())));
			Figures.report("a CSV file, each row", medians[0], "pandas and TensorFlow", medians[1], 2);
		}
	}

	private static void write(Path file) throws IOException {
		Random random = new Random(22);
		List<String> countries = List.of("DE", "JP", "US", "XX");
		try (Writer out = Files.newBufferedWriter(file)) {
			out.write("id,amount,country,card_age_days,online"
					+ IntStream.range(0, 16).mapToObj(i -> ",history_" + i).collect(Collectors.joining()) + "\n");
			for (int row = 0; row < ROWS; row++) {
				out.write(row + "," + random.nextInt(300_000) / 100.0 + ","
						+ countries.get(random.nextInt(countries.size())) + "," + random.nextInt(3000) + ","
						+ random.nextBoolean());
				for (int i = 0; i < 16; i++) {
					out.write("," + Math.round(1000 * random.nextGaussian()) / 1000.0);
				}
				out.write('\n');
			}
		}
	}

	private static double micros(Path output, String... command) throws IOException, InterruptedException {
		Files.deleteIfExists(output);
		long start = System.nanoTime();
		int status = new ProcessBuilder(command).redirectOutput(ProcessBuilder.Redirect.DISCARD)
			.redirectError(ProcessBuilder.Redirect.DISCARD)
			.start()
			.waitFor();
		double micros = (System.nanoTime() - start) / 1e3 / ROWS;
		try (Stream<String> lines = Files.lines(output)) {
			if (status != 0 || lines.count() != ROWS + 1) {
				throw new IllegalStateException(List.of(command) + " did not score every row.");
			}
		}
		return micros;
	}

}
