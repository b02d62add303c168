package io.tensorflux.codecs.internal;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.spi.InputSpecs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * Damaged requests give an answer or a clear error. {@code -Dfuzz.rounds} makes it
 * longer.
 */
class FuzzTests {

	private static final List<String> PIECES = List.of("null", "[]", "{}", "-1", "1e999", "99999999999999999999",
			"\"\"", "true", "[[", "}", ",", "\"b64\"", "\"\\ud800\"", "4294967296", "0", "\0");

	private static void fuzz(String clean, BiConsumer<byte[], FunctionSignature> parser) {
		List<String> tokens = Pattern.compile("\"[^\"]*\"|[\\w.-]+|.")
			.matcher(clean)
			.results()
			.map(MatchResult::group)
			.toList();
		Random random = new Random(clean.length());
		int answered = 0;
		for (int round = 0; round < Integer.getInteger("fuzz.rounds", 4000); round++) {
			List<String> damaged = new ArrayList<>(tokens);
			for (int edits = random.nextInt(3); edits > 0; edits--) {
				List<String> from = random.nextBoolean() ? PIECES : tokens;
				damaged.set(random.nextInt(damaged.size()),
						(random.nextInt(5) == 0) ? "" : from.get(random.nextInt(from.size())));
			}
			byte[] body = String.join("", damaged).getBytes(StandardCharsets.UTF_8);
			byte[] sent = (round % 7 == 0) ? Arrays.copyOf(body, random.nextInt(body.length + 1)) : body;
			DType type = (round % 3 == 0) ? DType.values()[random.nextInt(DType.values().length)] : DType.FLOAT32;
			FunctionSignature signature = new FunctionSignature(
					List.of(TensorSpec.of("x", type, -1, -1), TensorSpec.of("s", DType.STRING, -1)),
					List.of(TensorSpec.of("y", type)));
			Throwable failure = catchThrowable(() -> parser.accept(sent, signature));
			assertThat(failure == null || failure instanceof InvalidInputException)
				.as("%s for %s", failure, new String(sent, StandardCharsets.UTF_8))
				.isTrue();
			answered += (failure == null) ? 1 : 0;
		}
		assertThat(answered).isGreaterThan(100);
	}

	@Test
	void predict() {
		fuzz("{\"inputs\":{\"x\":[[1,2.5],[3,4]],\"s\":[\"a\",{\"b64\":\"YQ==\"}]},\"signature_name\":\"other\"}",
				(body, signature) -> JsonBody.of(body).readPredict(name -> InputSpecs.of(signature.inputs())));
	}

	@Test
	void rows() {
		fuzz("{\"x\":[1,2.5],\"s\":{\"b64\":\"YQ==\"}}",
				(body, signature) -> JsonBody.of(body).readRow(InputSpecs.of(signature.inputs())));
	}

	@Test
	void examples() {
		fuzz("{\"context\":{\"c\":true},\"examples\":[{\"x\":[1.5,2.5],\"s\":[\"a\",{\"b64\":\"YQ==\"}]},{\"n\":7}],\"signature_name\":\"s\"}",
				(body, signature) -> JsonBody.of(body).readExamples());
	}

}
