package io.tensorflux.files;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.within;

class ReadingTests extends FilesTest {

	@ParameterizedTest
	@ValueSource(strings = { "clean.csv", "clean.tsv.gz", "german.csv", "lists.csv", "arrays.csv", "clean.jsonl",
			"types.parquet", "pages.parquet", "inner.parquet.gzip", "clean.tfrecord.gz" })
	void whatPythonSavesGetsPythonsAnswers(String name) {
		List<FileRow> rows = rows(payments, TABLES.resolve(name));
		assertPythonsAnswers(rows);
		assertThat(rows.get(7).get("id")).isEqualTo("007");
	}

	static Stream<UnaryOperator<String>> asPeopleSaveIt() {
		return Stream.of(text -> "\uFEFF" + text.replace("\n", "\r\n"), text -> text.replace('\n', '\r'),
				text -> text.replace(',', ';').replace('.', ','),
				text -> "Payments, March\n\nExported by \"the\" shop\n" + text,
				text -> "sep=;\n" + text.replace(',', ';'), text -> text.replace("\n", "\n \n,,,\n"),
				text -> text.replace("\n", ",\n"), text -> text.replace(",", ", "), text -> text.replace(',', '|'),
				text -> text.replace("card_age_days", "Card Age Days ")
					.replace("history_", "HISTORY ")
					.replace("True", "WAHR")
					.replace("False", "0"),
				text -> text.replaceAll("[^,\n]+", " \"$0\""),
				text -> text.replaceAll("(?m)^(\\d+),(\\d)(\\d{3}\\.\\d+)", "$1,\"$2,$3\""),
				text -> text.lines().map(line -> {
					List<String> cells = new ArrayList<>(List.of(line.split(",")));
					Collections.reverse(cells);
					return String.join(",", cells);
				}).collect(Collectors.joining("\n")));
	}

	@ParameterizedTest
	@MethodSource
	void asPeopleSaveIt(UnaryOperator<String> change) throws IOException {
		assertPythonsAnswers(
				rows(payments, file("Payments.CSV", change.apply(Files.readString(TABLES.resolve("clean.csv"))))));
	}

	@Test
	void utf16IsReadAndOtherEncodingsAreNamed() throws IOException {
		String text = Files.readString(TABLES.resolve("clean.csv"));
		assertPythonsAnswers(
				rows(payments, Files.writeString(this.scratch.resolve("a.csv"), text, StandardCharsets.UTF_16)));
		Path latin = Files.writeString(this.scratch.resolve("b.csv"), text.replace("XX", "É"),
				StandardCharsets.ISO_8859_1);
		assertThatThrownBy(() -> rows(payments, latin)).hasMessageContaining("not UTF-8");
	}

	@Test
	void aMarkThatCouldBeEitherIsSettledByItsNeighboursOrNamed() throws IOException {
		assertThat(results(echo, "a.csv", "id;x\na;1.234\nb;2,5\nc;1.234,5\nd;1\u00A0234\n")).containsExactly(1234.0,
				2.5, 1234.5, 1234.0);
		assertThat(results(echo, "a.csv", "id;x\na;1.234\nb;0.5\n")).containsExactly(1.234, 0.5);
		assertThat(results(echo, "a.csv", "id,x\na,1.234\n")).containsExactly(1.234);
		assertThat(results(echo, "a.csv", "id;x\na;7\nb;1.234\n").get(1)).asString()
			.startsWith("3: In column 2 ('x'): '1.234' could have decimals or thousands");
		assertThat(results(echo, "a.csv", "id,x\na,\"1,234\"\n").get(0)).asString()
			.contains("could have decimals or thousands");
		assertThat(results(echo.withDecimalMark(','), "a.csv", "id;x\nb;1.234\n")).containsExactly(1234.0);
	}

	@ParameterizedTest
	@ValueSource(strings = { "12d", "0x1p3", "1e999", "(5)", "5-", "1.2.3", "5 EUR", "#DIV/0!", "-", ".", "1e", "true",
			"１２" })
	void whatIsNoNumberIsNeverGuessed(String cell) throws IOException {
		assertThat(results(echo, "a.csv", "id,x\na," + cell + "\n").get(0)).asString()
			.startsWith("2: In column 2 ('x'): '" + cell + "' is ");
	}

	@Test
	void floatsAreRoundedAsJavaRoundsThem() {
		Random random = new Random(22);
		for (int round = 0; round < 100_000; round++) {
			String text = BigDecimal.valueOf(random.nextInt() >> random.nextInt(31), random.nextInt(9)).toPlainString();
			assertThat(CellParser.forInput(text, TensorSpec.of("x", DType.FLOAT32), DecimalMark.POINT))
				.isEqualTo(Float.valueOf(text));
		}
	}

	@Test
	void integersAreExactOrRefused() throws IOException {
		List<Object> longs = results(echo("longs", DType.INT64, -1), "a.csv",
				"x\n400.0\n4e2\n9223372036854775807\n9223372036854775808\n1.5\n9007199254740999.0\n");
		assertThat(longs).startsWith(400L, 400L, Long.MAX_VALUE);
		assertThat(longs.toString()).containsSubsequence("out of range", "not a whole number", "may have been rounded");
		assertThat(results(echo("bytes", DType.UINT8, -1), "a.csv", "x\n255\n256\n1.5\n")).containsExactly(255,
				"3: In column 1 ('x'): '256' is out of range for uint8.",
				"4: In column 1 ('x'): '1.5' is not a whole number.");
	}

	@Test
	void aMissingNumberMayBeDeclaredToMeanNaN() throws IOException {
		assertThat(results(echo.withMissingAsNaN(), "a.csv", "x,n\n1.5,a\n,b\n,\n\n3,c\n")).containsExactly(1.5,
				Double.NaN, Double.NaN, 3.0);
		FileScoring pairs = echo("pairs", DType.FLOAT32, -1, 2).withMissingAsNaN();
		assertThat(results(pairs, "b.csv", "x_0,x_1\n1,\n")).containsExactly(List.of(1f, Float.NaN));
		assertThat(results(pairs, "c.jsonl", "{\"x\":[null,2]}\n{\"x\":null}\n"))
			.containsExactly(List.of(Float.NaN, 2f), "2: In column 1 ('x'): The value is missing.");
		for (String output : List.of("out.parquet", "out.jsonl")) {
			assertThat(echo.withMissingAsNaN()
				.score(this.scratch.resolve("a.csv"), this.scratch.resolve(output))
				.block()
				.scored()).isEqualTo(4);
		}
	}

	@Test
	void textKeepsItsSpacesOnlyInQuotes() throws IOException {
		assertThat(results(echo("texts", DType.STRING, -1), "a.csv", "x\n a \n\" b \"\n\"\"\n\"c\nd\"\nx\n"))
			.containsExactly("a", " b ", "", "c\nd", "x");
	}

	@Test
	void columnsAreMappedAndGathered() throws IOException {
		FileScoring triples = echo("triples", DType.INT32, -1, 3);
		String text = "jan,feb,mar,p10,p9,p11\n1,2,3,4,5,6\n";
		assertThat(results(triples.withColumns("x", "Jan..Mar"), "a.csv", text)).containsExactly(List.of(1, 2, 3));
		assertThat(results(triples.withColumns("x", "p*"), "a.csv", text)).containsExactly(List.of(5, 4, 6));
		assertThat(results(triples.withColumns("x", "mar", "jan", "p9"), "a.csv", text))
			.containsExactly(List.of(3, 1, 5));
		assertThatThrownBy(() -> results(triples, "a.csv", text)).hasMessageContainingAll("No column gives the input x",
				"jan, feb");
		assertThatThrownBy(() -> results(triples.withColumns("z", "jan"), "a.csv", text))
			.hasMessageContaining("'z', which is no input");
		assertThatThrownBy(() -> results(triples, "a.csv", "x_0,x_1,x_3\n1,2,3\n"))
			.hasMessageContaining("go from 'x_1' to 'x_3'");
		assertThatThrownBy(() -> results(echo, "a.csv", "X,X \n1,2\n"))
			.hasMessageContaining("columns 1 and 2 are both named like 'x'");
	}

	@Test
	void rowsThatAModelWouldMixGetTheirAnswersAlone() throws IOException {
		assertThat(results(graph("idioms", "mixed_centred"), "a.jsonl", "[1,2]\n[3,8]\n".repeat(30))).hasSize(60)
			.containsOnly(List.of(0f, 0f));
	}

	@Test
	void aRowThatTheModelRefusesLeavesItsNeighboursAnswered() throws IOException {
		List<Object> results = results(graph("idioms", "proven_assertion"), "a.jsonl",
				"[1,2]\n[500,1]\n{\"x\":[3,4]}\n{oops\n[1]\n");
		assertThat(List.of(results.get(0), results.get(2))).containsExactly(List.of(2f, 3f), List.of(4f, 5f));
		assertThat(results.toString()).containsSubsequence("2: ", "refused", "4: This is not valid JSON at column 2",
				"5: ", "has the shape [1]");
	}

	@Test
	void aLineOfJsonHoldsOneValueAndEachKeyOnce() throws IOException {
		List<Object> results = results(echo, "a.jsonl",
				"{'x':NaN}\n{\"x\":1,\"x\":2}\n1 2\nnull\n" + "[".repeat(65) + "\n");
		assertThat(results).hasSize(5).startsWith(Double.NaN);
		assertThat(results.toString()).containsSubsequence("2: ", "Duplicate", "3: There is more after", "4: ",
				"missing", "5: ", "nesting depth");
	}

	@Test
	void defaultsAndRowsOfAnyLengthWork() throws IOException {
		assertThat(results(graph("tf1", "serving_default"), "a.csv", "x,scale\n\"[1,2]\",\n\"[1,2]\",10\n"))
			.containsExactly(List.of(3f, 6f), List.of(10f, 20f));
		assertThat(results(graph("tf2", "words"), "a.csv", "x\na b\nc\n")).containsExactly(List.of("a", "b"),
				List.of("c"));
		assertThat(results(graph("tf2", "running_sum"), "a.jsonl", "[1,2]\n[5]\n")).containsExactly(List.of(1f, 3f),
				List.of(5f));
	}

	@Test
	void aModelThatParsesExamplesGetsTheRecords() {
		assertThat(rows(graph("idioms", "proven_examples"), TABLES.resolve("clean.tfrecord.gz"))).hasSize(40)
			.allMatch(row -> row.answer().equals(Map.of("y", 0f)));
	}

	@Test
	void picturesAreDecodedAsPythonDecodesThem() throws IOException {
		Path folder = Files.createDirectories(this.scratch.resolve("all/b"));
		byte[] png = Files.readAllBytes(TABLES.resolve("pictures/noise.png"));
		Files.write(folder.resolve("noise.PNG"), png);
		Files.write(folder.resolve("._noise.png"), new byte[1]);
		Files.write(folder.resolveSibling("a.jpg"), new byte[1]);
		FileScoring pixels = FileScoring.of(context.define("pixels")
			.input("x", DType.FLOAT32, -1, 2, 3, 3)
			.body((tf, in) -> Map.of("y", tf.reshape(in.get(0), tf.array(-1, 18)))));
		assertThatThrownBy(() -> rows(pixels, folder)).hasMessageContaining("--pixels=0..1");

		List<FileRow> rows = rows(pixels.withPixelRange(-1, 1), folder.getParent());
		assertThat(rows).extracting(row -> row.get("file") + " " + row.error().isPresent())
			.containsExactly("a.jpg true", "b/noise.PNG false");
		assertThat(JsonMapper.shared().convertValue(rows.get(1).answer().get("y"), float[].class)).containsExactly(
				JsonMapper.shared().readValue(TABLES.resolve("pixels.json"), float[].class), within(1e-5f));
		FileScoring lengths = FileScoring.of(context.define("lengths")
			.input("png", DType.STRING, -1)
			.body((tf, in) -> Map.of("y", tf.strings.stringLength(in.get(0)))));
		assertThat(rows(lengths, folder).get(0).answer()).containsEntry("y", png.length);
	}

	@Test
	void aNameTellsItsFormatByItsLastEnding() {
		assertThat(Stream.of("a.json.CSV", "a.b.tab.gz", "a.tfrecord-00000-of-00004.gz", "a.pq.gzip")
			.map(name -> FileFormat.of(name).orElseThrow()))
			.containsExactly(FileFormat.CSV, FileFormat.TSV, FileFormat.TFRECORD, FileFormat.PARQUET);
		assertThat(FileFormat.of("a.csv.rar")).isEmpty();
	}

	@Test
	void aFileThatCannotBeReadOnSaysWhy() throws IOException {
		assertThatThrownBy(() -> results(echo, "a.csv", "")).hasMessageContaining("It is empty");
		assertThatThrownBy(() -> results(echo, "a.csv", "id,x\na,1\n\"b,2\nc,3\n")).hasMessageContainingAll("line 3",
				"Close each quote");
		assertThatThrownBy(() -> results(echo, "a.ods", "")).hasMessageContaining("tells no format");
		assertThatThrownBy(() -> results(echo, "a.jsonl", "{\"a\":1}\n{\"a\":2}\n"))
			.hasMessageContaining("None of the first rows");
		assertThatThrownBy(() -> results(echo, "a.jsonl", "1".repeat(Table.MAX_ROW + 1)))
			.hasMessageContaining("one row on each line");
	}

	/** A damaged file may give errors, but only ours, and it must end. */
	@ParameterizedTest
	@ValueSource(strings = { "german.csv", "clean.jsonl", "pages.parquet", "types.parquet", "clean.tfrecord.gz" })
	void damageIsAnErrorOrABadRow(String name) throws IOException {
		Random random = new Random(22);
		byte[] whole = Files.readAllBytes(TABLES.resolve(name));
		for (int round = 0; round < 40; round++) {
			byte[] damaged = Arrays.copyOf(whole, (round % 4 == 0) ? 1 + random.nextInt(whole.length) : whole.length);
			damaged[random.nextInt(damaged.length)] = (byte) random.nextInt();
			Path file = Files.write(this.scratch.resolve(name), damaged);
			assertThat(catchThrowable(() -> rows(payments, file))).satisfiesAnyOf(none -> assertThat(none).isNull(),
					ours -> assertThat(ours).isInstanceOf(TfException.class));
		}
	}

}
