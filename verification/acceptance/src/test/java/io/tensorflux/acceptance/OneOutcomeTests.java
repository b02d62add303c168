package io.tensorflux.acceptance;

import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.TfModel;
import io.tensorflux.files.FileRow;
import io.tensorflux.files.FileScoring;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfMissingAsNaN;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/**
 * Sends each value of {@code testdata/values.csv} through the front ends of an
 * application. gRPC, Kafka and Spark test that table in their own modules.
 */
class OneOutcomeTests {

	private static final Pattern ANSWER = Pattern.compile("\"(?:predictions?|outputs|data)\":\\[?([-+.\\w]+)");

	@TempDir
	static Path scratch;

	private static App app;

	@BeforeAll
	static void start() {
		app = new App("reactive", "tensorflux.repository.path=../../testdata/values",
				"tensorflux.repository.quiet-period=0",
				"tensorflux.models.texts.location=../../testdata/models/echo_str",
				"tensorflux.models.decoders.location=../../testdata/tables/cells/decoders");
	}

	@AfterAll
	static void stop() {
		app.close();
	}

	@ParameterizedTest
	@CsvFileSource(files = "../../testdata/values.csv", numLinesToSkip = 1)
	void aValueHasOneOutcome(String type, String value, String outcome, String refusal) throws IOException {
		Map<String, String> results = throughAll(type, value, false);
		Number boxed = boxed(value);
		if (boxed instanceof Long number) {
			results.put("long", attempt(() -> text(TfClients.create(Longs.class, model(type)).of(number))));
		}
		if (boxed instanceof Double number && isFloat(type)) {
			results.put("double", attempt(() -> text(TfClients.create(Doubles.class, model(type)).of(number))));
		}
		if (isFloat(type) && !value.matches("NaN|-?Infinity")) {
			results.put("BigDecimal",
					attempt(() -> text(TfClients.create(Decimals.class, model(type)).of(new BigDecimal(value)))));
		}
		assertThat(results).allSatisfy((frontEnd, result) -> {
			if (refusal != null) {
				assertThat(result).as(frontEnd).contains(refusal);
			}
			else {
				assertThat(canonical(type, result)).as(frontEnd).isEqualTo(canonical(type, outcome));
			}
		});
	}

	@Test
	void aNullIsRefusedWithTheWayToDeclareIt() throws IOException {
		Map<String, String> ways = Map.of("csv", "--missing=nan", "jsonl", "--missing=nan", "client",
				"@TfMissingAsNaN");
		assertThat(throughAll("float32", "null", false)).allSatisfy((frontEnd,
				result) -> assertThat(result).as(frontEnd).contains(ways.getOrDefault(frontEnd, "?missing=nan")));
		app.http.post("/v1/models/float32:predict?missing=0", "{\"instances\":[1]}").is(400, "?missing=nan");
	}

	@Test
	void aDeclaredNullIsNaNForEveryFloatAndForNoInteger() throws IOException {
		for (String type : List.of("float16", "bfloat16", "float32", "float64")) {
			assertThat(throughAll(type, "null", true).values()).containsOnly("NaN");
		}
		assertThat(throughAll("int32", "null", true).values())
			.allSatisfy(result -> assertThat(result).containsAnyOf("is missing", "is null").doesNotContain("NaN"));
	}

	@Test
	void aStringThatIsNotUtf8ComesBackAsItWentOrIsRefused() throws IOException {
		String binary = "{\"b64\":\"/wA=\"}";
		app.http.post("/v1/models/texts:predict", "{\"instances\":[\"a\"," + binary + "]}")
			.is(200, "[\"a\"," + binary + "]");
		app.http.post("/v1/models/texts:stream", binary).is(200, "\"prediction\":" + binary);
		Path rows = Files.writeString(scratch.resolve("binary.jsonl"), "{\"x\":" + binary + "}\n");
		FileScoring scoring = FileScoring.of(model("texts").function());
		scoring.score(rows, scratch.resolve("out.jsonl")).block();
		assertThat(scratch.resolve("out.jsonl")).content().contains("\"y\":" + binary);
		assertThat(scoring.score(rows, scratch.resolve("out.parquet")).block().rejected()).isOne();
		assertThatThrownBy(() -> TfClients.create(Texts.class, model("texts")).of(new byte[] { -1 }))
			.hasMessageContainingAll("not UTF-8", "byte[]");
	}

	@Test
	void bytesThatADecoderFindsDamagedAreTheCallersFault() {
		String predict = "/v1/models/decoders:predict";
		String body = "{\"signature_name\":\"unzips_input\",\"instances\":[%s]}";
		app.http.post(predict, body.formatted("\"plain\"")).is(400, "incorrect header check");
		app.http.post(predict, body.formatted("{\"b64\":\"H4sIAAAAAAAAA8tIzcnJBwCGphA2BQAAAA==\"}")).is(200, "[5]");
	}

	/** Returns each front end's answer as text, or its reason for a refusal. */
	private static Map<String, String> throughAll(String type, String value, boolean declared) throws IOException {
		Map<String, String> results = new TreeMap<>();
		String model = "/v1/models/" + type;
		String query = declared ? "?missing=nan" : "";
		results.put("instances", post(model + ":predict" + query, "{\"instances\":[" + value + "]}"));
		results.put("inputs", post(model + ":predict" + query, "{\"inputs\":{\"x\":[" + value + "]}}"));
		results.put("stream", post(model + ":stream" + query, value));
		results
			.put("infer",
					post("/v2/models/" + type + "/infer" + query,
							"{\"inputs\":[{\"data\":[%s],\"name\":\"x\",\"shape\":[1],\"datatype\":\"%s\"}]}".formatted(
									value,
									type.replace("bfloat", "bf").replace("float", "fp").toUpperCase(Locale.ROOT))));
		FileScoring scoring = FileScoring.of(model(type).function());
		scoring = declared ? scoring.withMissingAsNaN() : scoring;
		results.put("csv", score(scoring, "in.csv", "id,x\n1," + value.replace("null", "") + "\n"));
		results.put("jsonl", score(scoring, "in.jsonl", "{\"x\":" + value + "}\n"));
		Class<? extends Maps> client = declared ? MapsWithNaN.class : Maps.class;
		results.put("client", attempt(() -> text(TfClients.create(client, model(type))
			.of(Collections.singletonMap("x", value.equals("null") ? null : boxed(value))))));
		return results;
	}

	private static String post(String path, String body) {
		String reply = app.http.post(path, body).text();
		Matcher answer = ANSWER.matcher(reply);
		return (!reply.contains("\"error\"") && answer.find()) ? answer.group(1) : reply;
	}

	private static String score(FileScoring scoring, String name, String content) throws IOException {
		FileRow row = scoring.read(Files.writeString(scratch.resolve(name), content))
			.transform(scoring.score())
			.single()
			.block();
		return row.error().orElseGet(() -> row.answer().get("y").toString());
	}

	private static String attempt(Supplier<String> call) {
		try {
			return call.get();
		}
		catch (InvalidInputException refused) {
			return refused.getMessage();
		}
	}

	/** Returns the value as a JSON library would give it to a Java program. */
	private static Number boxed(String value) {
		if (value.matches("-?\\d+")) {
			BigInteger whole = new BigInteger(value);
			return (whole.bitLength() < Long.SIZE) ? (Number) whole.longValue() : whole;
		}
		double number = Double.parseDouble(value);
		return (Double.isInfinite(number) && !value.endsWith("Infinity")) ? new BigDecimal(value) : (Number) number;
	}

	private static String text(Tensor scalar) {
		return scalar.toString().split(" ", 2)[1];
	}

	private static String canonical(String type, String number) {
		return type.equals("float64") ? Double.valueOf(number).toString()
				: (isFloat(type) ? Float.valueOf(number).toString() : number);
	}

	private static boolean isFloat(String type) {
		return type.contains("float");
	}

	private static TfModel model(String name) {
		return app.bean(ModelRepository.class).model(name);
	}

	interface Maps {

		Tensor of(Map<String, Number> row);

	}

	@TfMissingAsNaN
	interface MapsWithNaN extends Maps {

	}

	interface Longs {

		Tensor of(long x);

	}

	interface Doubles {

		Tensor of(double x);

	}

	interface Decimals {

		Tensor of(BigDecimal x);

	}

	interface Texts {

		String of(byte[] x);

	}

}
