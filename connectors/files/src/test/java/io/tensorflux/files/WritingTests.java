package io.tensorflux.files;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.tensorflow.types.TInt64;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.TfVariable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

class WritingTests extends FilesTest {

	private String scored(FileScoring scoring, Path input, String output) throws IOException {
		scoring.score(input, this.scratch.resolve(output)).block();
		return Files.readString(this.scratch.resolve(output));
	}

	private List<String> files() throws IOException {
		try (Stream<Path> all = Files.list(this.scratch)) {
			return all.map(file -> file.getFileName().toString()).toList();
		}
	}

	static Stream<String[]> eachFormatCanBeWrittenFromEachOther() {
		return Stream.of("german.csv", "clean.jsonl", "types.parquet", "clean.tfrecord.gz")
			.flatMap(input -> Stream.of("a.csv", "a.tsv.gz", "a.jsonl.gz", "a.parquet", "a.parquet.gz")
				.map(output -> new String[] { input, output }));
	}

	@ParameterizedTest
	@MethodSource
	void eachFormatCanBeWrittenFromEachOther(String input, String output) {
		Path source = TABLES.resolve(input);
		Path copy = this.scratch.resolve(output);
		// A row's last bits depend on its place in a block, and the blocks of two
		// runs may differ. So the file is held to the answers of the run that wrote it.
		List<Object> answers = new ArrayList<>();
		ScoringProgress summary = payments.read(source)
			.transform(payments.score())
			.doOnNext(row -> answers.add(row.answer().get("probability")))
			.as(payments.write(copy))
			.block();
		assertThat(summary.scored()).isEqualTo(40);
		List<FileRow> again = rows(payments, copy);
		assertPythonsAnswers(again);
		assertThat(again.get(0).columns()).endsWith("flagged", "probability");
		assertThat(again).extracting(row -> Float.valueOf(row.get("probability").toString())).isEqualTo(answers);
		assertThat(paymentInputs(copy)).isEqualTo(paymentInputs(source));
	}

	/** Returns exactly what each row of the file would give the payments model. */
	private static List<Map<String, Object>> paymentInputs(Path file) {
		GraphFunction inputs = context.define("inputs" + context.functions().size())
			.input("amount", DType.FLOAT32, -1)
			.input("country", DType.STRING, -1)
			.input("card_age_days", DType.INT64, -1)
			.input("history", DType.FLOAT32, -1, 16)
			.input("online", DType.BOOL, -1)
			.body((tf, in) -> List.of(in.get(0), in.get(1), in.get(2), in.get(3), in.get(4)));
		List<Map<String, Object>> rows = rows(FileScoring.of(inputs), file).stream().map(FileRow::answer).toList();
		assertThat(rows).hasSize(40).allSatisfy(row -> assertThat(row).hasSize(5));
		return rows;
	}

	@Test
	void parquetKeepsItsTypes() throws IOException {
		Path copy = this.scratch.resolve("a.parquet");
		payments.score(TABLES.resolve("types.parquet"), copy).block();
		assertThat(scored(payments, copy, "a.jsonl").lines().findFirst().orElseThrow()).contains(
				"""
						"at":"2024-03-05T10:30:00.123456Z","local":"2024-03-05T10:30:00.123456","day":"2024-03-05","fee":-1.50,"big":18446744073709551615,\
						"raw":{"b64":"/wA="},"shop":{"name":"Zoë","tags":["a",null]},"counts":{"a":1},"flagged":""",
				"\"probability_answer\":");
	}

	@Test
	void parquetRoundsNoNumberThatPassesThrough() throws IOException {
		Path copy = this.scratch.resolve("a.parquet");
		echo.score(
				file("in.jsonl",
						"""
								{"x":1,"small":2,"id":9007199254740993,"ids":[9007199254740993],"only":9007199254740993,"huge":1e999,"inf":-Infinity}
								{"x":2,"small":0.5,"id":0.5,"ids":[0.5],"only":1,"huge":1,"inf":1}
								"""),
				copy)
			.block();
		assertThat(scored(echo, copy, "a.jsonl").lines().findFirst().orElseThrow()).startsWith(
				"""
						{"x":1,"small":2.0,"id":"9007199254740993","ids":"[9007199254740993]","only":9007199254740993,"huge":"1e999","inf":-Infinity,""");
	}

	@Test
	void aRowOfALaterFileIsRejectedIfTheFirstFilesTypesWouldChangeIt() throws IOException {
		Path first = file("first.jsonl", "{\"x\":1,\"count\":1,\"share\":0.5}\n");
		Path second = file("second.jsonl", """
				{"x":2,"count":1.5,"share":0.5}
				{"x":3,"count":1,"share":9007199254740993}
				{"x":4,"count":2,"share":1}
				""");
		ScoringProgress summary = echo.read(first)
			.concatWith(echo.read(second))
			.transform(echo.score())
			.as(echo.write(this.scratch.resolve("a.parquet")))
			.block();
		assertThat(summary.scored()).isEqualTo(2);
		assertThat(summary.rejectsFile().orElseThrow()).content()
			.contains("column 'count' has another type", "column 'share' has another type");
	}

	@Test
	void otherColumnsPassThroughUnchangedAndFormulasStayText() throws IOException {
		assertThat(scored(echo, file("in.csv",
				",=h,x\n007, a ,1.50\n1,=1+2,-2\n2,-3.5e2,0\n3,@A1,0\n4,\"-1+cmd|' /C calc'!A0\",0\n5,\"a,\"\"b\",0\n"),
				"out.csv"))
			.isEqualTo(
					",'=h,x,y\n007, a ,1.50,1.5\n1,'=1+2,-2,-2.0\n2,-3.5e2,0,0.0\n3,'@A1,0,0.0\n4,'-1+cmd|' /C calc'!A0,0,0.0\n5,\"a,\"\"b\",0,0.0\n");
		assertThat(scored(echo, file("in.csv", "zip;x\n007;1,5\n"), "out.jsonl"))
			.isEqualTo("{\"zip\":\"007\",\"x\":1.5,\"y\":1.5}\n");
		Path json = file("in.jsonl", "{\"x\":1,\"n\":0.10000000000000000001}\n{\"y\":{\"a\":[null]},\"x\":2}\n");
		assertThat(scored(echo, json, "out.jsonl")).isEqualTo(
				"{\"x\":1,\"n\":0.10000000000000000001,\"y\":1.0}\n{\"y\":{\"a\":[null]},\"x\":2,\"y_answer\":2.0}\n");
		assertThat(scored(echo, json, "out.csv"))
			.isEqualTo("x,n,y,y_answer\n1,0.10000000000000000001,,1.0\n2,,\"{\"\"a\"\":[null]}\",2.0\n");
	}

	@Test
	void badRowsGoToTheRejectsAndAGoodRunRemovesThose() throws IOException {
		Path output = this.scratch.resolve("out.csv");
		ScoringProgress summary = echo.score(file("in.csv", "Title\nid,x\n\"a\nb\",1\n=c,oops\nd\ne,\nf,4\n"), output)
			.block();
		assertThat(List.of(summary.scored(), summary.rejected())).containsExactly(2L, 3L);
		assertThat(summary.notes()).hasSize(2).asString().contains("header is in line 2", "1 cell gained");
		assertThat(summary.rejectsFile().orElseThrow()).hasFileName("out.csv.rejects.csv")
			.hasContent(
					"""
							line,reason,row
							5,In column 2 ('x'): 'oops' is not a number.,"'=c,oops"
							6,"The row has 1 cells, but the header has 2 columns.",d
							7,"In column 2 ('x'): The value is missing. If a missing number means NaN to the model, use --missing=nan or withMissingAsNaN.","e,"
							""");
		assertThat(scored(echo, file("in.csv", "id,x\na,1\n"), "out.csv")).isEqualTo("id,x,y\na,1,1.0\n");
		assertThat(files()).containsExactlyInAnyOrder("in.csv", "out.csv");
	}

	@Test
	void theOutputAppearsWholeOrNotAtAll() throws IOException {
		Path output = file("out.csv", "earlier");
		Path broken = file("in.csv", "x\n" + "1\n".repeat(20_000) + "\"open");
		assertThatThrownBy(() -> echo.withOverwrite().score(broken, output).block()).hasMessageContaining("line 20002");
		CountDownLatch started = new CountDownLatch(1);
		Disposable job = echo.read(broken)
			.take(5000)
			.concatWith(Flux.never())
			.transform(echo.score())
			.doOnNext(row -> started.countDown())
			.as(echo.withOverwrite().write(output))
			.subscribe();
		await().until(() -> started.getCount() == 0);
		job.dispose();
		assertThatThrownBy(() -> echo.score(output, output).block()).isInstanceOf(TfException.class);
		assertThatThrownBy(() -> echo.score(broken, broken).block()).hasMessageContaining("would be written over");
		assertThat(output).hasContent("earlier");
		await().untilAsserted(() -> assertThat(files()).containsExactlyInAnyOrder("in.csv", "out.csv"));
	}

	@Test
	void whatAKilledJobLeftIsRemovedByTheNext() throws IOException {
		Files.createFile(Files.createDirectory(this.scratch.resolve(".tensorflux-part-1")).resolve("lock"));
		scored(echo, file("in.csv", "x\n1\n"), "out.csv");
		assertThat(files()).containsExactlyInAnyOrder("in.csv", "out.csv");
	}

	@Test
	void manyRowsKeepTheirOrderAlsoForAFunctionWithState() throws IOException {
		String numbers = IntStream.range(0, 30_000)
			.mapToObj(Integer::toString)
			.collect(Collectors.joining("\n", "x\n", "\n"));
		assertThat(results(echo, "in.csv", numbers))
			.isEqualTo(IntStream.range(0, 30_000).mapToObj(Double::valueOf).toList());
		TfVariable<TInt64> total = context.variable("total", TInt64.class, Tensor.scalar(0L));
		FileScoring sums = FileScoring.of(context.define("sums").input("x", DType.INT64).body((tf, in) -> {
			total.assignAdd(tf, in.get(0));
			return Map.of("y", total.read(tf));
		}));
		assertThat(results(sums, "in.csv", numbers.substring(0, numbers.indexOf("\n3000\n"))))
			.isEqualTo(LongStream.range(0, 3000).mapToObj(n -> n * (n + 1) / 2).toList());
	}

	@Test
	void anErrorOfTheJvmEndsTheJob() throws IOException {
		GraphFunction greedy = new GraphFunction() {

			@Override
			public String name() {
				return "greedy";
			}

			@Override
			public FunctionSignature signature() {
				return new FunctionSignature(List.of(TensorSpec.of("x", DType.FLOAT32, -1)),
						List.of(TensorSpec.of("y", DType.FLOAT32, -1)));
			}

			@Override
			public Tensors call(Tensors inputs) {
				throw new OutOfMemoryError();
			}

			@Override
			public Tensors call(Tensor... inputs) {
				return call(Tensors.of("x", inputs[0]));
			}

		};
		Path input = file("in.csv", "x\n1\n");
		assertThatThrownBy(() -> FileScoring.of(greedy).score(input, this.scratch.resolve("out.csv")).block())
			.hasMessageContaining("-Xmx");
	}

	@Test
	void progressTellsTheRateAndTheTimeLeft() {
		ScoringProgress quarter = new ScoringProgress(90, 10, 0.25, Duration.ofSeconds(2), Optional.empty(), List.of());
		assertThat(quarter.rowsPerSecond()).isEqualTo(50);
		assertThat(quarter.timeLeft()).hasSeconds(6);
	}

}
