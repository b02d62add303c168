package io.tensorflux.files;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.DeflaterOutputStream;

import io.airlift.compress.lz4.Lz4HadoopStreams;
import io.airlift.compress.snappy.SnappyHadoopStreams;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.DType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Where rows come from: folders, patterns, archives, workbooks and buckets. */
class SourceTests extends FilesTest {

	private static final Path SOURCES = Path.of("../../testdata/sources");

	private static List<Object> answers(FileScoring scoring, Object... inputs) {
		return scoring.read(Stream.of(inputs).map(String::valueOf).toList())
			.transform(scoring.score())
			.map(row -> row.error().<Object>map(error -> error).orElseGet(() -> row.answer().get("y")))
			.collectList()
			.block();
	}

	private String scored(FileScoring scoring, String output, Object... inputs) throws IOException {
		Path file = this.scratch.resolve(output);
		scoring.read(Stream.of(inputs).map(String::valueOf).toList())
			.transform(scoring.score())
			.as(scoring.write(file))
			.block();
		return Files.readString(file).replace(".000000", "");
	}

	private Path part(String name, String text) throws IOException {
		Path file = this.scratch.resolve(name);
		Files.createDirectories(file.getParent());
		try (OutputStream raw = Files.newOutputStream(file); OutputStream out = switch (Compression.ending(name)) {
			case "deflate" -> new DeflaterOutputStream(raw);
			case "snappy" -> new SnappyHadoopStreams().createOutputStream(raw);
			case "lz4" -> new Lz4HadoopStreams().createOutputStream(raw);
			default -> Compression.pack(raw, name);
		}) {
			out.write(text.getBytes(StandardCharsets.UTF_8));
		}
		return file;
	}

	@Test
	void aFolderFromSparkHasItsPartitionAsAColumnThatAnInputCanTake() throws IOException {
		Path folder = SOURCES.resolve("partitioned");
		assertThat(scored(echo, "out.csv", folder)).isEqualTo("""
				id,x,text,ts,dec,v,country,y
				1,1.5,"a ""good"" film",2024-03-01T10:00:00Z,12.30,"[1.0,2.0]",DE,1.5
				3,3.5,plain,2024-03-01T10:00:00Z,12.30,"[1.0,2.0]",DE,3.5
				2,2.5,bad film,2024-03-01T10:00:00Z,12.30,"[1.0,2.0]",US,2.5
				""");
		assertThat(scored(echo, "star.csv", folder.resolve("_SUCCESS"), folder.resolve("country=DE"),
				folder.resolve("country=US")))
			.isEqualTo(scored(echo, "out.csv", folder));
		assertThat(answers(echo("country", DType.STRING, -1).withColumns("x", "country"), folder)).containsOnly("DE",
				"US");
	}

	@Test
	void aFolderFromPandasKeepsItsValuesAlsoThroughParquet() throws IOException {
		String expected = """
				{"x":1.5,"id":4611686018427387905,"at":"2024-03-05T10:30:01Z","year":2023,"city":"São Paulo/SP","y":1.5
				{"x":3.5,"id":3,"at":"2024-03-05T10:30:01Z","year":2024,"city":null,"y":3.5
				{"x":2.5,"id":2,"at":"2024-03-05T10:30:01Z","year":2024,"city":"a+b 5%","y":2.5
				""";
		assertThat(scored(echo, "a.jsonl", SOURCES.resolve("pandas")).replace("}", "")).isEqualTo(expected);
		Path copy = this.scratch.resolve("copy.parquet");
		echo.score(SOURCES.resolve("pandas"), copy).block();
		assertThat(scored(echo, "b.jsonl", copy).replaceAll(",\"y_answer.*", "")).isEqualTo(expected);
		assertThat(rows(echo, copy).get(0).get("at")).isEqualTo(rows(echo, SOURCES.resolve("pandas")).get(0).get("at"));
	}

	@Test
	void partsMayBePackedEmptyOrInAnotherOrderAndARejectNamesItsPart() throws IOException {
		part("in/_SUCCESS", "{}");
		part("in/_temporary/0/part-00009.csv", "x\n9\n");
		part("in/at=10%3A30/.part-00000.c000.csv.gz.crc", "crc");
		part("in/at=10%3A30/part-00000.c000.csv.gz", "");
		part("in/at=10%3A30/part-00001.c000.csv.deflate", "id,x\na,1\n");
		part("in/at=10%3A30/part-00002.c000.csv.snappy", "x,id\n2,b\n");
		part("in/at=a.tmp/part-00000.c000.csv.lz4", "id,x\n");
		Path bad = part("in/at=a.tmp/part-00001.c000.csv.zst", "id,x,more\nc,oops,\nd,3,m\n");
		String expected = "id,x,at,more,y\na,1,10:30,,1.0\nb,2,10:30,,2.0\nd,3,a.tmp,m,3.0\n";
		assertThat(scored(echo, "out.csv", this.scratch.resolve("in"))).isEqualTo(expected);
		assertThat(this.scratch.resolve("out.csv.rejects.csv")).content()
			.startsWith("file,line,reason,row\n" + bad + ",2,");
		assertThat(scored(echo, "out.csv", this.scratch + "/in/*/part-*")).isEqualTo(expected);
		assertThat(scored(echo, "out.csv", this.scratch + "/in/at=*")).isEqualTo(expected);
		assertThat(scored(echo, "out.csv", this.scratch + "/in/at=10%3A30/part-00001.c000.csv.deflate", bad))
			.isEqualTo(expected.replace("b,2,10:30,,2.0\n", ""));
	}

	@Test
	void parquetPartsMayDifferInTheirColumnsAndTypes() throws IOException {
		Path folder = this.scratch.resolve("parts");
		echo.score(file("a.jsonl", "{\"x\":1,\"n\":1,\"a\":true}"), folder.resolve("0.parquet")).block();
		echo.score(file("b.jsonl", "{\"n\":\"two\",\"x\":2}"), folder.resolve("1.parquet")).block();
		echo.score(folder, this.scratch.resolve("all.parquet")).block();
		assertThat(rows(echo, this.scratch.resolve("all.parquet")))
			.extracting(row -> Arrays.asList(row.get("x"), row.get("n"), row.get("a")))
			.containsExactly(Arrays.asList(1L, "1", true), Arrays.asList(2L, "two", null));
	}

	@Test
	void partsThatDisagreeOnTheDecimalMarkFail() throws IOException {
		Path folder = part("in/0.tsv", "x\tprice\n1.250\t3\n").getParent();
		part("in/1.tsv", "x\tprice\n2.500\t3,5\n");
		assertThatThrownBy(() -> answers(echo, folder)).hasMessageContainingAll("0.tsv", "1.250", "1.tsv", "3,5");
		assertThat(answers(echo.withDecimalMark(','), folder)).containsExactly(1250.0, 2500.0);
	}

	@Test
	void aPatternMatchesAsInTheShell() throws IOException {
		part("a1.csv", "x\n1\n");
		part("b[1].csv", "x\n2\n");
		part("deep/a2.csv", "x\n3\n");
		assertThat(answers(echo, this.scratch + "/a?.csv")).containsExactly(1.0);
		assertThat(answers(echo, this.scratch + "/b[1].csv")).containsExactly(2.0);
		assertThat(answers(echo, this.scratch + "/**/a*.csv")).containsExactly(1.0, 3.0);
		assertThat(answers(echo, this.scratch + "/b*", this.scratch + "/*.csv")).containsExactly(2.0, 1.0);
		assertThatThrownBy(() -> answers(echo, this.scratch + "/c*")).hasMessageContaining("There is no file");
	}

	@Test
	void shardsOfRecordsNeedNoEnding() throws IOException {
		assertThat(answers(echo, SOURCES.resolve("shards"))).containsExactly(1.5, 2.5, 3.5);
		for (String name : List.of("x.tfrecord-00000-of-00002", "x.tfrecords", "x-00000-of-00002.gz")) {
			assertThat(answers(echo,
					Files.copy(SOURCES.resolve("shards/train-00001-of-00003"), this.scratch.resolve(name))))
				.containsExactly(2.5);
		}
	}

	@ParameterizedTest
	@ValueSource(strings = { "gz", "bz2", "xz", "zip" })
	void whatPandasPacksIsReadWholeOrNotAtAll(String ending) throws IOException {
		Path file = SOURCES.resolve("packed/rows.csv." + ending);
		assertThat(answers(echo, file)).containsExactly(1.5, 2.5, 3.5);
		byte[] bytes = Files.readAllBytes(file);
		Path cut = Files.write(this.scratch.resolve("cut.csv." + ending), Arrays.copyOf(bytes, bytes.length - 12));
		assertThatThrownBy(() -> answers(echo, cut)).hasMessageContaining("cannot be read");
	}

	@ParameterizedTest
	@ValueSource(strings = { "a.csv.bz2", "a.jsonl.zst", "a.tsv.xz", "a.csv.zip", "a.parquet.zip" })
	void packedOutputsAreReadAgain(String name) throws IOException {
		Path output = this.scratch.resolve(name);
		echo.score(file("in.csv", "x\n1\n"), output).block();
		assertThat(Files.readString(output, StandardCharsets.ISO_8859_1)).matches("(?s)(BZh|\\(\u00b5|\u00fd7z|PK).*");
		assertThat(answers(echo, output)).containsExactly(1.0);
	}

	@Test
	void anArchiveIsAFolder() throws IOException {
		Path archive = this.scratch.resolve("all.zip");
		try (FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", true))) {
			for (String folder : List.of("data/k=1", "data/k=2", "__MACOSX")) {
				Files.writeString(Files.createDirectories(zip.getPath(folder)).resolve("a.jsonl"), "{\"x\":5}\n");
			}
		}
		assertThat(scored(echo, "out.csv", archive)).isEqualTo("x,k,y\n5,1,5.0\n5,2,5.0\n");
	}

	@Test
	void whatIsUnclearIsRefusedUntilItIsNamed() throws IOException {
		Path text = Files.write(this.scratch.resolve("rows.txt"), "name,x\nZoë €,1\n".getBytes("windows-1252"));
		assertThatThrownBy(() -> answers(echo, text)).hasMessageContaining("--format");
		assertThatThrownBy(() -> answers(echo.withFormat("csv"), text)).hasMessageContaining("--encoding");
		assertThat(scored(echo.withFormat("csv").withEncoding(Charset.forName("windows-1252")), "out.jsonl", text))
			.contains("Zoë €");
		Path mixed = part("mixed/a.csv", "x\n1\n").getParent();
		part("mixed/b.jsonl", "{\"x\":2}\n");
		assertThatThrownBy(() -> answers(echo, mixed)).hasMessageContaining("several formats");
		assertThat(answers(echo.withFormat("jsonl"), mixed)).containsExactly(2.0);
		part("mixed/_delta_log/0.json", "{}");
		assertThatThrownBy(() -> answers(echo, mixed)).hasMessageContaining("is a Delta");
	}

	@Test
	void aPartOfSparksJsonMayHaveNothingButMissingNumbers() throws IOException {
		part("in/part-0.json", "{\"id\":1}\n{\"id\":2}\n");
		part("in/part-1.json", "{\"id\":3,\"x\":1.5}\n");
		assertThat(scored(echo.withMissingAsNaN(), "a.csv", this.scratch.resolve("in")))
			.isEqualTo("id,x,y\n1,,NaN\n2,,NaN\n3,1.5,1.5\n");
		assertThatThrownBy(() -> answers(echo.withColumns("x", "z").withMissingAsNaN(), this.scratch.resolve("in")))
			.hasMessageContaining("No row has the keys [z]");
	}

	@Test
	void aFileWithAnUnderscoreIsNotPassedOverInSilence() throws IOException {
		for (String name : List.of("_late.csv", "a.csv", "_SUCCESS", "_temporary/0/b.csv")) {
			part("in/" + name, "x\n1\n");
		}
		assertThat(echo.score(this.scratch.resolve("in"), this.scratch.resolve("a.csv")).block().notes())
			.containsExactly("Files of other kinds were passed over: 1, such as _late.csv.");
	}

	@Test
	void aTableThatKeepsDeletedRowsIsRefused() throws IOException {
		for (String log : List.of("hudi/.hoodie/hoodie.properties", "iceberg/metadata/v1.metadata.json")) {
			String table = log.substring(0, log.indexOf('/'));
			part(log, "{}");
			part(table + "/data/a.csv", "x\n1\n");
			assertThatThrownBy(() -> answers(echo.withFormat("csv"), this.scratch.resolve(table)))
				.hasMessageContaining("also hold deleted rows");
		}
	}

	@Test
	void aWorkbookGivesNumbersAndDates() throws IOException {
		assertThat(scored(echo, "a.csv", SOURCES.resolve("workbook.xlsx"))).isEqualTo("id,x,y\n1,1.5,1.5\n2,2.5,2.5\n");
		Path kinds = SOURCES.resolve("kinds.xlsx");
		assertThat(scored(echo.withDecimalMark(','), "b.jsonl", kinds))
			.startsWith(
					"""
							{"x":1.1,"zip":10115,"day":"2024-03-05","at":"2024-03-05T10:30:01","time":"08:15:02","paid":true,"note":"007","y":1.1}
							{"x":1250.5,"zip":80331,"day":null,""")
			.endsWith("\"y\":2.5}\n");
		assertThat(this.scratch.resolve("b.jsonl.rejects.csv")).content().contains("\n7,", "#DIV/0!");
		echo.score(kinds, this.scratch.resolve("c.parquet")).block();
		FileRow stored = rows(echo, this.scratch.resolve("c.parquet")).get(0);
		assertThat(List.of(stored.get("day"), stored.get("at"))).containsExactly(LocalDate.of(2024, 3, 5),
				LocalDateTime.of(2024, 3, 5, 10, 30, 1));
		assertThat(answers(echo("zip", DType.STRING, -1).withColumns("x", "zip"), kinds)).startsWith("10115", "80331");
	}

	@Test
	void aWorkbookLosesNoRowAndPassesNoFormulaForMissing() throws IOException {
		Path gaps = SOURCES.resolve("gaps.xlsx");
		assertThat(answers(echo.withMissingAsNaN(), gaps)).satisfiesExactly(one -> assertThat(one).isEqualTo(1.0),
				missing -> assertThat(missing).isEqualTo(Double.NaN),
				formula -> assertThat(formula).asString().contains("no saved result"),
				last -> assertThat(last).isEqualTo(4.0));
		Path output = this.scratch.resolve("a.jsonl");
		assertThat(echo.score(gaps, output).block().notes()).containsExactly("Blank rows were passed over, 1 in all.");
		assertThat(output).hasContent("""
				{"x":1,"at":"2024-03-05T10:30:01.000000","note":"plain and bold","y":1.0}
				{"x":4,"at":"2024-03-05","note":"=A2+1","y":4.0}
				""");
	}

	@Test
	void bucketsAreReadAndWrittenAsDisksAre() {
		Map<String, String> objects = MemoryBuckets.OBJECTS;
		objects.putAll(Map.of("s3://b/in/k=1/a.csv", "x\n1\n", "s3://b/in/k=2/a.csv", "x\n2\noops\n",
				"s3://b/in/_SUCCESS", "", "s3://b/in/", "", "s3://b/in2/a.csv", "x\n3\n"));
		assertThat(echo.score("s3://b/in", "gs://c/out.csv").block().notes())
			.anyMatch(note -> note.contains("gs://c/out.csv.rejects.csv"));
		assertThat(objects).containsEntry("gs://c/out.csv", "x,k,y\n1,1,1.0\n2,2,2.0\n");
		assertThat(objects.get("gs://c/out.csv.rejects.csv")).contains("s3://b/in/k=2/a.csv,3,");
		echo.score(Path.of("s3://b/in2/a.csv"), Path.of("gs://c/out.csv")).block();
		assertThat(objects).containsEntry("gs://c/out.csv", "x,y\n3,3.0\n")
			.doesNotContainKey("gs://c/out.csv.rejects.csv");
		assertThat(answers(echo, "s3://b/in*/*.csv", "s3://b/in/*=1")).containsExactly(3.0, 1.0);
		assertThatThrownBy(() -> echo.score("s3://b/in", "s3://b/in2/a.csv").block())
			.hasMessageContaining("--overwrite");
		assertThatThrownBy(() -> echo.withOverwrite().score("s3://b/in2/", "s3://b/in2/a.csv").block())
			.hasMessageContaining("would be written over");
		assertThatThrownBy(() -> echo.score("s3://b/in", "hdfs://b/out.csv")).hasMessageContaining("hdfs://");
	}

}
