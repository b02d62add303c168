package io.tensorflux.files;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.zip.GZIPOutputStream;

import de.siegmar.fastcsv.writer.CsvWriter;
import org.apache.arrow.flatbuf.Message;
import org.apache.arrow.flatbuf.Schema;
import org.apache.arrow.flatbuf.Timestamp;
import org.apache.parquet.io.api.Binary;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.DType;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** What is inside a file, as pandas, Spark and spreadsheets write it. */
class CellTests extends FilesTest {

	private static final Path CELLS = TABLES.resolve("cells");

	private static FileScoring texts;

	private static FileScoring lists;

	private static FileScoring longs;

	@BeforeAll
	static void define() {
		texts = echo("texts", DType.STRING, -1).withColumns("x", "text");
		lists = echo("lists", DType.FLOAT32, -1, -1);
		longs = echo("longs", DType.INT64, -1);
	}

	@Test
	void anyColumnOfNumbersShowsTheMark() throws IOException {
		assertThat(results(echo, "mark_in_other_column.tsv")).containsExactly(1250.0, 12000.0, 850.0);
		assertThat(results(longs, "thousands_for_integer.csv")).containsExactly(1234L, 12500L, 850L);
		assertThat(results(echo, "a.tsv", "price\tx\n12,50 €\t1.250\nNA\t7\nask\t8\n3,99 €\t9\n")).startsWith(1250.0);
		assertThat(results(echo, "a.tsv", "price\tx\n12,50 EUR\t1.250\n")).containsExactly(1250.0);
		assertThat(results(echo, "a.tsv", "total\tx\n1.234.567\t1.250\n")).containsExactly(1250.0);
		for (String name : List.of("conversion_rate", "lap time", "cross_section")) {
			assertThat(results(echo, "a.tsv", name + "\tx\n0,25\t1.250\n")).containsExactly(1250.0);
		}
		assertThat(results(echo, "a.csv", "price;x\n12.50;1.250\n")).containsExactly(1.25);
		assertThat(results(echo, "a.tsv", "n\tx\n" + "1\t7\n".repeat(3000) + "2\t2,5\n3\t1.250\n")).endsWith(2.5,
				1250.0);
	}

	@ParameterizedTest
	@ValueSource(strings = { "when 01.02.2024 3.4.2024 5.6.2024", "when 10.11 01.02 12.12", "app 1.2 1.2.3 2.0",
			"app_version 1.2 3.10 2.0", "host 192.168.100.200 172.116.100.201 10.100.100.100", "userId 1.5 2.5 3.5",
			"remark ok 1.5 fine", "time 10.30 11.45 12.00", "rank 1. 2. 3." })
	void whatOnlyLooksLikeANumberShowsNoMark(String column) throws IOException {
		Object[] cells = column.split(" ");
		assertThat(results(echo, "a.csv", "%s;x\n%s;1.250\n%s;2,5\n%s;3\n".formatted(cells))).containsExactly(1250.0,
				2.5, 3.0);
		assertThat(results(echo, "a.csv", "%s;x\n%s;1.250\n%s;2\n%s;3\n".formatted(cells)).get(0)).asString()
			.contains("could have decimals or thousands");
	}

	@Test
	void aContradictionNamesBothLines() {
		assertThatThrownBy(() -> results(echo, "one_stray_comma.csv")).hasMessageContainingAll("line 501 has '1,5'",
				"line 2 has '1.001'", "--decimal=point");
		assertThatThrownBy(() -> results(echo, "late_contradiction.tsv")).hasMessageContainingAll("line 2 has '1.250'",
				"line 1032 has '1.250,75'");
		assertThatThrownBy(() -> results(echo, "a.csv", "price;x\n" + "0,5;1\n".repeat(5000) + "0.5;1\n"))
			.hasMessageContainingAll("line 2 has '0,5' in the column 'price'", "line 5002 has '0.5'");
		assertThatThrownBy(() -> results(echo, "a.csv", "n;x\n" + "1;1,001\n".repeat(9) + "1.5;2\n"))
			.hasMessageContainingAll("line 11 has '1.5'", "line 2 has '1,001'");
	}

	@Test
	void pointsBesideTheModelsCommasMatterOnlyIfANumberIsInDoubt() throws IOException {
		assertThat(results(echo, "a.csv", "os;x\n10.15;2,5\n14.2;3\n")).containsExactly(2.5, 3.0);
		assertThatThrownBy(() -> results(echo, "a.csv", "os;x\n10.15;2,5\n14.2;1.250\n"))
			.hasMessageContainingAll("line 2 has '10.15'", "line 2 has '2,5'");
	}

	@Test
	void aNamedMarkIsStrict() throws IOException {
		List<Object> points = results(echo.withDecimalMark('.'), "one_stray_comma.csv");
		assertThat(points).startsWith(1.001, 1.002)
			.endsWith("501: In column 2 ('x'): '1,5' is not a number where the decimal mark is a point.");
		assertThat(results(echo.withDecimalMark(','), "late_contradiction.tsv")).containsOnly(1250.0, 1250.75);
		assertThat(results(echo.withDecimalMark(','), "a.tsv", "n\tx\n1\t0.5\n1\t1.234e5\n1\t1,234.5\n"))
			.allSatisfy(result -> assertThat(result).asString().contains("where the decimal mark is a comma"));
	}

	@Test
	void nothingIsGuessedForAnIntegerOrForTextInJson() throws IOException {
		assertThat(results(longs, "a.tsv", "n\tx\n1\t12.000\n").get(0)).asString().contains("decimals or thousands");
		String json = "{\"x\":\"1.250\"}\n{\"x\":\"2,5\"}\n{\"x\":1.250}\n";
		assertThat(results(echo, "a.jsonl", json).get(1)).asString().contains("--decimal=comma");
		assertThat(results(echo.withDecimalMark(','), "a.jsonl", json)).containsExactly(1250.0, 2.5, 1.25);
	}

	@Test
	void aListWithoutBracketsIsNeverOneNumber() throws IOException {
		List<Object> bare = new ArrayList<>(results(lists, "token_ids.csv"));
		bare.addAll(results(lists, "a.csv", "n,x\n0.5,\"101,202,303\"\n0.5,\"1,5\"\n"));
		bare.addAll(results(lists, "a.jsonl", "{\"x\":\"101 202\"}\n"));
		assertThat(bare).hasSize(5).allSatisfy(result -> assertThat(result).asString().contains("list in brackets"));
		assertThat(results(lists, "a.csv", "x_0;x_1\n1 234,5;2\n")).containsExactly(List.of(1234.5f, 2f));
	}

	@Test
	void bareQuotesMergeNoRows() throws IOException {
		assertThat(results(texts, "bare_quotes.tsv")).containsExactly("\"the film was good", "bad film",
				"very good film\"", "not bad");
		assertThat(results(texts, "a.tsv", "id\ttext\n1\t\"Hi\" he said\n2\t\"open\n3\t5\" wide\n"))
			.containsExactly("\"Hi\" he said", "\"open", "5\" wide");
		assertThatThrownBy(() -> results(texts, "a.tsv", "text\tlabel\n\"so\tgood\nso-so\"\tbad\n"))
			.hasMessageContaining("A quote in line 2 closes in line 3");
		assertThatThrownBy(() -> results(texts, "a.csv", "id,text\n1,\"good\n2,bad\n3,fine\"\n"))
			.hasMessageContaining("A quote in line 2 closes in line 4");
		assertThat(results(texts, "a.csv", "id,text\n1,\"Apt 4\n12 Main St, Springfield\"\n2,\"I paid\n1,000\"\n"))
			.containsExactly("Apt 4\n12 Main St, Springfield", "I paid\n1,000");
	}

	@Test
	void sparksQuotesAreReadWhereverTheFirstOneComes() throws IOException {
		assertThat(results(texts, "backslash_quotes.csv")).containsExactly("a \"good\" film", "bad film", "plain");
		assertThat(results(texts, "spark_quotes.csv")).containsExactly("5\"", "a, \"b\" C:\\dir\\", "C:\\dir\n\"");
		assertThat(results(texts, "a.csv", "id,text\n" + "1,\"a,b\"\n".repeat(5000) + "2,\"\\\"c\\\"\"\n"))
			.hasSize(5001)
			.endsWith("\"c\"");
		assertThat(results(texts, "a.csv", "text,id\n\"C:\\dir\\\",1\n\"b\",2\n")).containsExactly("C:\\dir\\", "b");
	}

	@Test
	void twoBackslashesAreOneOnlyIfTheFileHasSparksQuotes() throws IOException {
		String start = "id,text\n1,\"C:\\\\dir, x\"\n" + "2,b\n".repeat(3000);
		assertThat(results(texts, "a.csv", start + "3,\"a \\\"b\\\"\"\n")).startsWith("C:\\dir, x").endsWith("a \"b\"");
		assertThat(results(texts, "a.csv", start + "3,\"a \"\"b\"\"\"\n")).startsWith("C:\\\\dir, x")
			.endsWith("a \"b\"");
		assertThat(results(texts, "a.csv", start)).startsWith("C:\\\\dir, x");
	}

	@ParameterizedTest
	@ValueSource(chars = { ',', '\t' })
	void whatALibraryWritesIsReadBack(char separator) throws IOException {
		Random random = new Random(31);
		List<String> written = new ArrayList<>(List.of("a,\tb", "long\n\"".repeat(30_000)));
		IntStream.range(0, 5000)
			.mapToObj(row -> random.ints(random.nextInt(8), 0, 9)
				.collect(StringBuilder::new, (text, i) -> text.append("a1é \"\\,\t\n".charAt(i)),
						StringBuilder::append))
			.forEach(text -> written.add(text.toString()));
		Path file = this.scratch.resolve("a.csv");
		try (CsvWriter csv = CsvWriter.builder().fieldSeparator(separator).build(file)) {
			csv.writeRecord("id", "text");
			written.forEach(text -> csv.writeRecord("1", text));
		}
		assertThat(texts.read(file).map(row -> row.get("text")).collectList().block()).isEqualTo(written);
	}

	@Test
	void missingValuesAreRejectedOrDeclaredButNeverLost() throws IOException {
		for (String name : List.of("empty_cell.csv", "row_of_missing.csv")) {
			assertThat(results(echo.withMissingAsNaN(), name)).containsExactly(1.5, Double.NaN, 3.0);
			assertThat(results(echo, name)).hasSize(3)
				.element(1)
				.asString()
				.startsWith("3: ")
				.contains("--missing=nan");
		}
		String markers = "x\nNA\n\\N\nnull\nNULL\nN/A\n#N/A\n<NA>\nNone\n";
		assertThat(results(echo.withMissingAsNaN(), "a.csv", markers)).hasSize(8).containsOnly(Double.NaN);
		assertThat(results(echo, "a.csv", markers)).allMatch(result -> result.toString().contains("--missing=nan"));
		assertThat(results(texts, "a.csv", "text\nNA\n\\N\n")).containsExactly("NA", "\\N");
		assertThat(results(lists.withMissingAsNaN(), "a.csv", "x\n\"[1.0, nan, None]\"\n[ 1. nan -inf]\n"))
			.containsExactly(List.of(1f, Float.NaN, Float.NaN), List.of(1f, Float.NaN, Float.NEGATIVE_INFINITY));
		assertThat(echo.score(file("a.csv", "x\n1\n\n2\n"), this.scratch.resolve("b.csv")).block().notes())
			.containsExactly("Blank lines were passed over, 1 in all.");
	}

	@Test
	void aKeyThatSparkLeavesOutIsAMissingNumber() {
		FileScoring amounts = echo.withColumns("x", "amount");
		assertThat(results(amounts.withMissingAsNaN(), "spark_vectors.json")).containsExactly(1.5, Double.NaN, 3.0);
		assertThat(results(amounts, "spark_vectors.json").get(1)).asString().contains("--missing=nan");
		assertThatThrownBy(() -> results(echo.withColumns("x", "amuont").withMissingAsNaN(), "spark_vectors.json"))
			.hasMessageContaining("No row has the keys [amuont]");
	}

	@Test
	void sparksVectorsAreLists() throws IOException {
		for (String name : List.of("spark_vectors.json", "spark_vectors.parquet")) {
			assertThat(results(lists, name)).containsExactly(List.of(1f, 2f, 3f), List.of(0f, 5f, 0f),
					List.of(0f, 0f, 0f));
		}
		assertThat(results(lists, "a.json", """
				{"x":{"type":0,"size":2,"indices":[2],"values":[1]}}
				{"x":{"type":0,"size":2,"indices":[1,1],"values":[1,2]}}
				{"x":{"type":0,"size":2000000000,"indices":[],"values":[]}}
				""")).hasSize(3).allSatisfy(result -> assertThat(result).asString().contains("no vector of Spark's"));
	}

	@Test
	void jsonMayBeAnArrayOrLines() throws IOException {
		assertThat(results(echo, "records.json")).containsExactly(1.5, 2.5);
		for (String text : List.of("\uFEFF[\r\n {\"x\": 1},\r\n {\"x\": 2}\r\n]", "{\"x\":1}\n{\"x\":2}",
				"{\n\"x\":1\n}\n{\n\"x\":2\n}", "[\n1,\n2\n]")) {
			assertThat(results(echo, "a.json", text)).containsExactly(1.0, 2.0);
		}
		assertThat(results(lists, "a.json", "[1,2]\n[3]\n")).containsExactly(List.of(1f, 2f), List.of(3f));
		assertThat(results(lists, "a.json", "[\n[1,2],[3]]")).containsExactly(List.of(1f, 2f), List.of(3f));
		assertThat(results(echo, "a.json", "[]\n")).isEmpty();
		assertThat(results(echo, "a.json", "[1.5, 2.5]")).containsExactly(1.5, 2.5);
		assertThat(results(lists, "a.json", "[[1, 2], [3]]\n")).containsExactly(List.of(1f, 2f), List.of(3f));
		assertThat(results(lists, "a.json", "[1, 2]\n")).containsExactly(List.of(1f, 2f));
		assertThat(results(echo, "a.json", "[1, 2]\n[3, 4]\n")).hasSize(2).allMatch(String.class::isInstance);
		assertThat(results(echo, "a.json", "[{\"x\":1},{\"x\":\"a\"}]").get(1)).asString().startsWith("2: ");
		assertThat(results(echo, "a.json", "{\"x\":{\"0\":1}}").get(0)).asString().contains("orient='records'");
		assertThatThrownBy(() -> results(echo, "a.json", "[{\"x\":1},\n{\"x\":2}")).hasMessageContaining("line 2");
	}

	@Test
	void anArrayIsLimitedByRowAndNotAsAWhole() throws IOException {
		String million = "\"" + "a".repeat(1 << 20) + "\"";
		assertThat(results(echo, "a.json", "[" + ("{\"x\":1,\"a\":" + million + "},").repeat(17) + "{\"x\":1}]"))
			.hasSize(18);
		assertThatThrownBy(() -> results(echo, "a.json", "[{\"x\":[" + (million + ",").repeat(17) + "1]}]"))
			.hasMessageContaining("Row 1 has more than");
	}

	@Test
	void brotliIsRead() {
		assertThat(results(echo, "brotli.parquet")).containsExactly(1.5);
	}

	@Test
	void timesHaveOneForm() throws IOException {
		assertThat(Files.readAllLines(scored(echo, "whole_minutes.parquet", "a.csv")))
			.contains("1.0,2024-03-01T10:00:00.000000,1.0", "2.0,2024-03-01T10:00:07.000000,2.0");
		assertThat(scored(echo, "categories.parquet", "a.jsonl")).content()
			.contains("\"at\":\"2024-02-29T23:30:00.000000Z\",\"clock\":\"10:00:00.000000\"",
					"\"at\":\"2024-02-29T23:30:07.500000Z\"");
	}

	@Test
	void parquetKeepsWhatPandasAndSparkKnowOfItsColumns() {
		Map<String, String> pandas = notes(scored(echo, "pandas_types.parquet", "a.parquet")).stored();
		assertThat(pandas.get("pandas")).isEqualTo(notes(CELLS.resolve("pandas_types.parquet")).stored().get("pandas"));
		ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(pandas.get("ARROW:schema")));
		Schema arrow = (Schema) Message.getRootAsMessage(bytes.order(ByteOrder.LITTLE_ENDIAN).position(8))
			.header(new Schema());
		assertThat(IntStream.range(0, arrow.fieldsLength()).mapToObj(field -> arrow.fields(field).name()))
			.containsExactly("user_id", "at", "wait", "month", "x", "y");
		assertThat(((Timestamp) arrow.fields(1).type(new Timestamp())).timezone()).isEqualTo("Europe/Berlin");
		assertThat(arrow.fields(3).customMetadataLength()).isEqualTo(2);
		assertThat(arrow.customMetadata(0).value()).isEqualTo(pandas.get("pandas"));

		Path categories = scored(echo, "categories.parquet", "b.parquet");
		assertThat(notes(categories).categories().get("size")).map(Binary::toStringUsingUTF8)
			.containsExactly("small", "unused", "large");
		assertThat(rows(echo, categories)).extracting(row -> row.get("size")).containsExactly("large", null, "small");
		assertThat(notes(scored(lists, "spark_vectors.parquet", "c.parquet")).stored()
			.get("org.apache.spark.sql.parquet.row.metadata"))
			.contains("VectorUDT", "\"name\":\"y\"", "\"elementType\":\"float\"");
	}

	@Test
	void theFormulaGuardSaysWhatItChangedAndCanBeTurnedOff() throws IOException {
		Path input = file("in.csv", "phone,x\n+1-415-555-0100,-1\n@handle,2\n");
		ScoringProgress guarded = echo.score(input, this.scratch.resolve("a.csv")).block();
		assertThat(guarded.notes()).singleElement().asString().startsWith("2 cells gained").contains("--verbatim");
		assertThat(echo.withVerbatimCells().score(input, this.scratch.resolve("b.csv")).block().notes()).isEmpty();
		assertThat(this.scratch.resolve("b.csv")).hasContent("phone,x,y\n+1-415-555-0100,-1,-1.0\n@handle,2,2.0\n");
	}

	@Test
	void damagedBytesAreTheRowsFaultButADamagedFileIsNot() throws IOException {
		ByteArrayOutputStream zipped = new ByteArrayOutputStream();
		try (GZIPOutputStream out = new GZIPOutputStream(zipped)) {
			out.write("hello".getBytes(StandardCharsets.UTF_8));
		}
		String good = JsonCells.text(zipped.toByteArray()) + "\n";
		ModelVersion model = context.load(CELLS.resolve("decoders"));
		assertThat(results(FileScoring.of(model.function("unzips_input")), "a.jsonl", good + "\"plain\"\n" + good))
			.satisfiesExactly(first -> assertThat(first).isEqualTo(5),
					second -> assertThat(second).asString().startsWith("2: ").contains("incorrect header check"),
					third -> assertThat(third).isEqualTo(5));
		String path = "x\n" + file("asset.gz", "damaged") + "\n";
		assertThatThrownBy(() -> results(FileScoring.of(model.function("unzips_file")), "a.csv", path))
			.isInstanceOfSatisfying(TfException.class,
					failure -> assertThat(failure.code()).isEqualTo(StatusCode.DATA_LOSS));
	}

	private static List<Object> results(FileScoring scoring, String name) {
		return results(scoring, CELLS.resolve(name));
	}

	private Path scored(FileScoring scoring, String input, String output) {
		scoring.score(CELLS.resolve(input), this.scratch.resolve(output)).block();
		return this.scratch.resolve(output);
	}

	private static ParquetNotes notes(Path file) {
		return ((ParquetTable) echo.read(file).blockFirst().source.layout().table()).typeNotes;
	}

}
