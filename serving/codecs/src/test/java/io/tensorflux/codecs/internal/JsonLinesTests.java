package io.tensorflux.codecs.internal;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongConsumer;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.codecs.spi.JsonLines;
import io.tensorflux.spi.InputSpecs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class JsonLinesTests {

	private static final InputSpecs NUMBER = InputSpecs.of(List.of(TensorSpec.of("x", DType.INT32, -1)));

	private static final String TEXT = "\uFEFF\r\n1\r\n \t\n\uFEFF\"é\"\r3\n\n 4";

	private static JsonLines lines(String text, int maxLength, int bytesPerRead) {
		return JsonLines.of(new ByteArrayInputStream(text.getBytes(StandardCharsets.UTF_8)) {
			@Override
			public synchronized int read(byte[] buffer, int offset, int length) {
				return super.read(buffer, offset, Math.min(length, bytesPerRead));
			}
		}, JsonLimits.DEFAULTS, maxLength, () -> new InvalidInputException("Too long.", ""));
	}

	private static List<String> numbered(JsonLines lines) throws IOException {
		List<String> all = new ArrayList<>();
		for (JsonLines.Line line = lines.next(); line != null; line = lines.next()) {
			try {
				all.add(line.number() + ":" + line.json().toText());
			}
			catch (InvalidInputException refused) {
				all.add(line.number() + ":" + refused.problem());
			}
		}
		return all;
	}

	@ParameterizedTest
	@ValueSource(ints = { 1, 2, 3, 100 })
	void linesAreTheSameHoweverTheBytesArrive(int bytesPerRead) throws IOException {
		assertThat(numbered(lines(TEXT, 100, bytesPerRead))).containsExactly("2:1\r", "4:\"é\"\r3", "6: 4");
		assertThat(numbered(lines("1234\n123456789\r\n5\n123456", 4, bytesPerRead))).containsExactly("1:1234",
				"2:Too long.", "3:5", "4:Too long.");
	}

	@ParameterizedTest
	@ValueSource(strings = { "UTF-8", "UTF-16LE", "UTF-16BE" })
	void aFileMayBeUtf16WithAMark(Charset charset) throws IOException {
		assertThat(numbered(JsonLines.ofFile(new ByteArrayInputStream(TEXT.getBytes(charset)), 100)))
			.containsExactly("2:1", "4:\"é\"", "5:3", "7: 4");
	}

	@Test
	void anInputThatRowsShareGetsNoBatchAxis() throws IOException {
		InputSpecs ranker = InputSpecs
			.of(List.of(TensorSpec.of("user", DType.FLOAT32, 2), TensorSpec.of("item", DType.FLOAT32, -1, 2)));
		Tensors row = lines("{\"user\":[1,2],\"item\":[3,4]}", 99, 99).next().json().readRow(ranker);
		assertThat(row.get("user")).isEqualTo(Tensor.of(new float[] { 1, 2 }));
		assertThat(row.get("item")).isEqualTo(Tensor.of(new float[] { 3, 4 }, 1, 2));
	}

	@Test
	void aLoneReturnInAStreamIsWhiteSpace() throws IOException {
		InputSpecs pair = InputSpecs.of(List.of(TensorSpec.of("x", DType.INT32, -1, 2)));
		assertThat(lines("[1,\r2]\r\n", 9, 9).next().json().readRow(pair).single().toIntArray()).containsExactly(1, 2);
	}

	@Test
	void otherEncodingsAreRefused() {
		assertThatThrownBy(
				() -> JsonLines.ofFile(new ByteArrayInputStream("\"é\"".getBytes(StandardCharsets.ISO_8859_1)), 9)
					.next()
					.json()
					.toText())
			.isInstanceOf(CharacterCodingException.class);
		assertThatThrownBy(() -> JsonBody.of("23".getBytes(StandardCharsets.UTF_16BE)).readRow(NUMBER))
			.hasMessageContaining("not in UTF-8");
	}

	@Test
	void aRowMayStartWithAMark() throws IOException {
		assertThat(lines("\uFEFF7", 9, 9).next().json().readRow(NUMBER).single().toIntArray()).containsExactly(7);
	}

	@Test
	void onlyALineThatIsReturnedWholeStaysCharged() throws IOException {
		JsonLines lines = lines("    \n123456789\n12", 100, 4);
		AtomicLong charged = new AtomicLong();
		LongConsumer budget = bytes -> {
			if (charged.get() + bytes > 8) {
				throw new IllegalStateException("No room");
			}
			charged.addAndGet(bytes);
		};
		assertThatThrownBy(lines.next(budget)::json).hasMessage("No room");
		assertThat(charged).hasValue(0);
		assertThat(lines.next(budget).json().toText()).isEqualTo("12");
		assertThat(charged).hasValue(2);
	}

}
