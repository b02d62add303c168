package io.tensorflux.codecs.internal;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.DoubleStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.ndarray.Shape;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.spi.InputSpecs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

class PredictJsonTests {

	private static Tensor read(DType type, String body) {
		return JsonBody.of(body.getBytes(StandardCharsets.UTF_8))
			.readPredict(name -> InputSpecs.of(List.of(new TensorSpec("x", type, Shape.unknown()))))
			.inputs()
			.single();
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			FLOAT32 | [[0.1,NaN],[-Infinity,1.0E-40]]
			FLOAT64 | 1.0E300
			FLOAT16 | [0.5,65504.0]
			INT8    | [-128,127]
			UINT32  | [4294967295]
			INT64   | [-9223372036854775808,9007199254740993]
			UINT64  | [18446744073709551615]
			BOOL    | [[],[]]
			STRING  | ["é\\n",""]
			""")
	void valuesReadBackExactly(DType type, String values) {
		assertThat(JsonBody.toBytes(
				json -> PredictJson.write(json, Tensors.of("y", read(type, "{\"inputs\":" + values + "}")), false)))
			.asString(StandardCharsets.UTF_8)
			.isEqualTo("{\"outputs\":" + values + "}");
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			INT8    | {"instances":[1,128]}           | in row 1 expects int8 values. '128' is out of range
			UINT64  | {"instances":[-1]}              | out of range
			INT32   | {"instances":[1.5]}             | is not a whole number
			INT32   | {"instances":[Inf]}             | is out of range for int32
			INT8    | {"instances":[400.0]}           | out of range
			INT64   | {"instances":[1e17]}            | may have been rounded
			INT64   | {"instances":[1e999999999]}     | may have been rounded
			INT64   | {"instances":[1e-999999999]}    | is not a whole number
			INT64   | {"instances":[1e9999999999]}    | too large an exponent
			STRING  | {"instances":[null]}            | is missing
			FLOAT32 | {"instances":[[1],[[2]]]}       | ragged
			FLOAT32 | {"inputs":[[],[1]]}             | ragged
			FLOAT32 | {"instances":[{"x":1},2]}       | mixes
			FLOAT32 | {"instances":[{"x":1,"x":2}]}   | twice
			FLOAT32 | {"instances":[1]}{}             | goes on
			FLOAT32 | {"instances":[1,]}              | not valid JSON at line 1
			STRING  | {"instances":[{"b64":"?"}]}     | base64
			""")
	void mistakesAreNamed(DType type, String body, String mention) {
		assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> read(type, body))
			.withMessageContaining(mention);
	}

	@Test
	void aStringThatIsNotUtf8IsWrittenInBase64AndItsNeighboursAsText() {
		String values = "[\"é\",{\"b64\":\"/wA=\"}]";
		assertThat(JsonBody.toBytes(json -> PredictJson.write(json,
				Tensors.of("y", read(DType.STRING, "{\"inputs\":" + values + "}")), true)))
			.asString(StandardCharsets.UTF_8)
			.isEqualTo("{\"predictions\":" + values + "}");
	}

	@Test
	void aNumberBeyondAFloatIsRefused() {
		assertThatThrownBy(() -> read(DType.FLOAT32, "{\"instances\":[1e39]}")).hasMessageContaining("out of range");
	}

	@Test
	void aSignatureWithoutInputsCanBeCalled() {
		for (String body : List.of("{}", "{\"inputs\":{}}")) {
			assertThat(JsonBody.of(body.getBytes(StandardCharsets.UTF_8))
				.readPredict(name -> InputSpecs.of(List.of()))
				.inputs()
				.size()).isZero();
		}
	}

	@Test
	void anyMapperWritesTensorsWithBareNaN() {
		JsonBody.Part inputs = json -> PredictJson.writeInputs(json,
				Tensors.of("x", Tensor.of(new float[] { Float.NaN, 1 })));
		assertThat(JsonMapper.shared().writeValueAsString(List.of(inputs))).isEqualTo("[{\"x\":[NaN,1.0]}]");
	}

	@Test
	void theFeaturesOfExamplesFollowTheSameRules() {
		Function<String, JsonBody> body = value -> JsonBody
			.of(("{\"examples\":[{\"x\":" + value + "}]}").getBytes(StandardCharsets.UTF_8));
		for (String tooLarge : List.of("1e39", "9223372036854775808")) {
			assertThatThrownBy(() -> body.apply(tooLarge).readExamples()).hasMessageContainingAll("'x' of example 0",
					"out of range");
		}
		assertThatThrownBy(() -> body.apply("null").readExamples()).hasMessageContaining("missing");
		Tensor example = body.apply("[1e-50, null]")
			.withMissing(new Missing(true, ""))
			.readExamples()
			.inputs()
			.single();
		assertThat(Examples.decode(example.toByteStrings()[0]).single())
			.isEqualTo(Tensor.of(new float[] { 0, Float.NaN }));
	}

	@Test
	void wholeNumbersMayHaveAPoint() {
		assertThat(read(DType.INT64, "{\"inputs\":[400.0, -0.0, 4e2, 9007199254740992.0]}").toLongArray())
			.containsExactly(400, 0, 400, 1L << 53);
	}

	@Test
	void numbersThatAreNotFiniteMayBeSpeltAsForTfServing() {
		assertThat(read(DType.FLOAT64, "{\"inputs\":[Inf,-Inf, Infinity,-NaN,NaN,Inf]}"))
			.isEqualTo(Tensor.of(DoubleStream.of(1, -1, 1, Double.NaN, Double.NaN, 1)
				.map(sign -> Double.isNaN(sign) ? sign : sign / 0)
				.toArray()));
		assertThat(read(DType.STRING, "{\"inputs\":[\"\\\"Inf -NaN\"]}").toText()).isEqualTo("\"Inf -NaN");
	}

	@Test
	void aByteOrderMarkAndWrappedBase64AreFine() {
		assertThat(read(DType.STRING, "\uFEFF{\r\n\"instances\": [{\"b64\": \"aGVs\\nbG8=\\n\"}]}\r\n").toText())
			.isEqualTo("hello");
	}

	@Test
	void damagedBodiesGiveAnAnswerOrAClearError() {
		byte[] clean = "{\"instances\":[{\"x\":[[1,2e3],[-3,4]]},{\"x\":[[5,6],[7,8]]}],\"signature_name\":\"s\"}"
			.getBytes(StandardCharsets.UTF_8);
		Random random = new Random(3);
		for (int round = 0; round < 5000; round++) {
			byte[] body = Arrays.copyOf(clean,
					clean.length - ((round % 5 == 0) ? random.nextInt(clean.length - 1) : 0));
			body[random.nextInt(body.length)] = clean[random.nextInt(clean.length)];
			DType type = DType.values()[round % DType.values().length];
			Throwable failure = catchThrowable(() -> read(type, new String(body, StandardCharsets.UTF_8)));
			assertThat(failure == null || failure instanceof InvalidInputException).as("%s", failure).isTrue();
		}
	}

}
