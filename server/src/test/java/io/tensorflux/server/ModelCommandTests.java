package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.util.FileSystemUtils;

import io.tensorflux.monitoring.spi.RecordedCalls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class ModelCommandTests {

	private static final String PAYMENTS = "../testdata/models/payment_risk";

	private static final Path CLEAN = Path.of("../testdata/tables/clean.csv");

	@TempDir
	Path scratch;

	@ParameterizedTest
	@CsvSource({ "check,--replay=LOG", "generate,--package=NAME", "baseline,ROWS... [OUTPUT]", "score,--pixels=0..1" })
	void eachCommandHasHelpAndNeedsAModel(String command, String mention) {
		assertThat(CommandRun.of(command, "--help").endsWith(0).out()).contains("Usage: " + command, mention);
		assertThat(CommandRun.of(command).endsWith(2).errors()).contains("MODEL");
	}

	@ParameterizedTest
	@CsvSource({ "check m --replai=log,--replay", "generate m --pakage=a,--package", "score m a b --colum=x=y,--column",
			"check m --server.prot=1,--server.port",
			"check " + PAYMENTS + " --tensorflux.repository.tolerence=1,repository.tolerance",
			"score m a b --decimal=dot,POINT", "score m a b --missing=0,NAN", "score m a b --column=x,INPUT=COLUMNS",
			"score m a b --tensorflux.batching.enabled=true,Unknown option", "check m a b c,Unmatched argument",
			"score " + PAYMENTS + " a b --pixels=1,takes a range", "score m a b --independent-rows=,TRUE",
			"score " + PAYMENTS + " a b --rejects=,needs a value",
			"generate " + PAYMENTS + " --package=1a,no Java package" })
	void wrongUsageIsNamed(String line, String mention) {
		String[] words = line.split(" ", 2);
		assertThat(CommandRun.of(words[0], (Object[]) words[1].split(" ")).endsWith(2).errors()).contains(mention);
	}

	@Test
	void checkTakesTheServersPropertiesAndFlags() {
		assertThat(CommandRun.of("check", "../testdata/models/echo_f32", "--tensorflux.repository.require-samples=true")
			.endsWith(1)
			.out()).startsWith("REFUSED: ").contains("samples");
		assertThat(CommandRun
			.of("check", "--enable_batching", "../testdata/graphs/several_tags", "--saved_model_tags=serve,gpu")
			.endsWith(0)
			.out()).contains("ADMITTED");
	}

	@Test
	void checkSaysWhetherRowsAreBatchedAndWhy() {
		assertThat(CommandRun.of("check", "../testdata/graphs/idioms").endsWith(0).out()).contains("batched: proven",
				"unbatched: its op TopKV2", "unbatched: not proven: its op MatrixDeterminant");
	}

	@Test
	void eachCommandTakesAnOnnxModel() throws IOException {
		Path version = this.scratch.resolve("divide/1");
		FileSystemUtils.copyRecursively(Path.of("../testdata/onnx/divide"), version);
		assertThat(CommandRun.of("check", version.resolve("model.onnx")).endsWith(0).out())
			.contains("'divide' version 1", "batched: proven", "ONNX Runtime", "ADMITTED");
		assertThat(CommandRun.of("generate", version.getParent()).endsWith(0).out()).contains("@TfClient(\"divide\")",
				"int a");
		Path output = this.scratch.resolve("out.csv");
		CommandRun
			.of("score", version, Files.writeString(this.scratch.resolve("in.csv"), "a,b\n7,2\n1,0\n9,3\n"), output)
			.endsWith(3);
		assertThat(output).hasContent("a,b,y\n7,2,3\n9,3,3\n");
		CommandRun
			.of("baseline", version,
					Files.writeString(this.scratch.resolve("rows.jsonl"), "{\"a\":7,\"b\":2}\n".repeat(50)))
			.endsWith(0);
		assertThat(version.resolve(RecordedCalls.BASELINE_FILE)).isNotEmptyFile();
	}

	@Test
	void checkRefusesBrokenContents() {
		assertThat(CommandRun.of("check", "../testdata/versions/nan_float32").endsWith(1).out()).startsWith("REFUSED: ")
			.contains("'kernel'", "holds NaN");
	}

	@Test
	void checkRunsTheSamples() throws IOException {
		Path version = this.scratch.resolve("m/1");
		FileSystemUtils.copyRecursively(Path.of("../testdata/models/text_embed/1"), version);
		Files.copy(Path.of("../testdata/golden/text_embed.json"),
				Files.createDirectories(version.resolve("assets.extra")).resolve("samples.json"));
		assertThat(CommandRun.of("check", version.getParent()).endsWith(0).out())
			.contains("serving_default: (text: string[-1])", "ADMITTED: samples reproduced: 1", "rewritten");
		Files.writeString(version.resolve("assets/vocabulary.txt"), "the\n");
		assertThat(CommandRun.of("check", version).endsWith(1).out()).contains("REFUSED", "does not reproduce");
	}

	@Test
	void scoreTakesEachOption() throws IOException {
		Path input = Files.writeString(this.scratch.resolve("in.csv"), "id;a.b\n1;1.234\n2;\n3;oops\n");
		Path output = this.scratch.resolve("out.csv");
		Path rejects = this.scratch.resolve("bad.csv");
		assertThat(CommandRun
			.of("score", "../testdata/values/float32", input, output, "--column=x=a.b", "--decimal=comma",
					"--missing=nan", "--pixels=-1..0.5", "--rejects=" + rejects, "--signature=serving_default",
					"--independent-rows=true", "--saved_model_tags=")
			.endsWith(3)
			.out()).contains("Scored 2 rows", "Rejected 1.");
		assertThat(output).hasContent("id,a.b,y\n1,1.234,1234.0\n2,,NaN\n");
		assertThat(rejects).content().contains("oops");
	}

	@Test
	void scoreWritesNothingIfAColumnIsMissing() throws IOException {
		Path input = Files.writeString(this.scratch.resolve("in.csv"),
				Files.readString(CLEAN).replace("country", "land"));
		Path results = this.scratch.resolve("results");
		assertThat(CommandRun.of("score", PAYMENTS, input, results.resolve("out.csv")).endsWith(1).errors())
			.startsWith("FAILED: ")
			.contains("No column gives the input country");
		await().untilAsserted(() -> assertThat(results).isEmptyDirectory());
	}

}
