package io.tensorflux.codecs.internal;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.spi.InputSpecs;

import static org.assertj.core.api.Assertions.assertThat;

class FloatArraysTests {

	private static final List<TensorSpec> INPUTS = List.of(new TensorSpec("x", DType.FLOAT32, Shape.unknown()));

	private static JsonBytes body(String text) {
		return (JsonBytes) JsonBody.of(text.getBytes(StandardCharsets.UTF_8));
	}

	/** Only Jackson reads a body that starts with a space. */
	private static boolean agrees(String array) {
		String request = "{\"instances\":" + array + "}";
		Function<String, InputSpecs> signatures = name -> InputSpecs.of(INPUTS);
		PredictJson.Request fast = FloatArrays.request(body(request), signatures);
		if (fast != null) {
			assertThat(fast).as(array).isEqualTo(body(" " + request).readPredict(signatures));
			assertThat(FloatArrays.row(body(array), INPUTS).single()).isEqualTo(Tensor.stack(fast.inputs().values()));
		}
		return fast != null;
	}

	@Test
	void numbersAgreeWithJacksonBitForBit() {
		Random random = new Random(7);
		for (int round = 0; round < Integer.getInteger("fuzz.rounds", 20_000); round++) {
			float any = Float.intBitsToFloat(random.nextInt(0x7F7FFFFF)) * (random.nextBoolean() ? 1 : -1);
			float usual = (float) (random.nextGaussian() * Math.pow(10, random.nextInt(12) - 6));
			BigDecimal halfway = new BigDecimal((usual + (double) Math.nextUp(usual)) / 2);
			assertThat(agrees(List
				.of(any, (double) any, usual, (double) usual, random.nextLong() >> random.nextInt(5, 64),
						halfway.round(new MathContext(random.nextInt(8, 19))))
				.toString())).isTrue();
		}
		assertThat(agrees("[0, -0.0, 1e+5, 1E-46, 3.4028235e38, 16777217, 0.000000000000000000000000000001]")).isTrue();
		assertThat(List.of(agrees("[3.4028236e38]"), agrees("[-1e39]"))).as("overflow is left to Jackson")
			.containsOnly(false);
	}

	@Test
	void shortDecimalsAgreeWithJacksonBitForBit() {
		Random random = new Random(9);
		for (int round = 0; round < Integer.getInteger("fuzz.rounds", 2_000); round++) {
			String array = Stream
				.generate(() -> BigDecimal.valueOf(random.nextGaussian() * 4)
					.setScale(random.nextInt(1, 9), RoundingMode.DOWN)
					.toPlainString())
				.limit(random.nextInt(1, 60))
				.collect(Collectors.joining(random.nextBoolean() ? "," : ", ", "[", "]"));
			assertThat(agrees(array)).isTrue();
			int at = random.nextInt(array.length());
			agrees(array.substring(0, at) + "-.,e 0".charAt(random.nextInt(6))
					+ array.substring(at + random.nextInt(2)));
		}
	}

	@Test
	void whatItAcceptsJacksonAcceptsAlike() {
		Random random = new Random(8);
		String alphabet = "[],-+.e 019\0";
		int accepted = 0;
		for (int round = 0; round < Integer.getInteger("fuzz.rounds", 50_000); round++) {
			StringBuilder text = new StringBuilder("[[[1.5,-20],[3e1, 0]],[[0.25,6],[7,8]]]");
			for (int edits = random.nextInt(1, 4); edits > 0; edits--) {
				int at = random.nextInt(text.length());
				text.replace(at, at + random.nextInt(3),
						random.nextBoolean() ? "" : "" + alphabet.charAt(random.nextInt(alphabet.length())));
			}
			accepted += agrees(text.toString()) ? 1 : 0;
		}
		assertThat(accepted).isGreaterThan(1000);
	}

}
