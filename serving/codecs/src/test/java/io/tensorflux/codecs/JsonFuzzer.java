package io.tensorflux.codecs;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/** Checks that a parser gives an answer or a clear error for damaged requests. */
public final class JsonFuzzer {

	private static final List<String> PIECES = List.of("null", "[]", "{}", "-1", "1e999", "99999999999999999999",
			"\"\"", "true", "[[", "}", ",", "\"b64\"", "\"\\ud800\"", "4294967296", "0", "\0");

	private JsonFuzzer() {
	}

	public static void fuzz(String clean, BiConsumer<byte[], FunctionSignature> parser) {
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

}
