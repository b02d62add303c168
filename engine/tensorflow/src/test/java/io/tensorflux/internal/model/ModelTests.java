package io.tensorflux.internal.model;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

import org.bytedeco.javacpp.PointerScope;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.UnsupportedSignatureException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class ModelTests extends RuntimeTest {

	@ParameterizedTest
	@EnumSource(DType.class)
	void everyTypeGoesInAndOutInAnyShape(DType type) {
		GraphFunction echo = this.runtime.load(model("edge_cases")).function("echo_" + type);
		Random random = new Random(1);
		for (long[] shape : new long[][] { {}, { 0 }, { 2, 0, 3 }, { 50 }, { 2, 3, 4 } }) {
			Tensor zeros = Tensor.zeros(type, shape);
			byte[][] strings = IntStream.range(0, zeros.size())
				.mapToObj(length -> bytes(random, length))
				.toArray(byte[][]::new);
			Tensor tensor = (type == DType.STRING) ? Tensor.ofByteStrings(strings).reshape(shape)
					: Tensor.of(type, ByteBuffer.wrap(bytes(random, (int) zeros.byteSize())), shape);
			assertThat(echo.call(tensor).single()).isEqualTo(tensor);
		}
	}

	@Test
	void roundsToHalfPrecisionAsTensorFlowDoes() {
		Random random = new Random(2);
		float[] values = Arrays.copyOf(new float[] { -0f, 65504, 65520, 1e-8f, 6e-8f, 2049, 2051, 257, Float.MAX_VALUE,
				Float.NEGATIVE_INFINITY }, 5000);
		IntStream.range(10, values.length)
			.forEach(i -> values[i] = (float) (random.nextGaussian() * Math.pow(2, random.nextInt(60) - 35)));
		Tensors theirs = this.runtime.load(model("edge_cases")).function("to_half").call(Tensor.of(values));
		assertThat(Tensor.of(values).cast(DType.FLOAT16)).isEqualTo(theirs.get("half"));
		assertThat(Tensor.of(values).cast(DType.BFLOAT16)).isEqualTo(theirs.get("brain"));
		assertThat(theirs.get("half").cast(DType.FLOAT32).cast(DType.FLOAT16)).isEqualTo(theirs.get("half"));
		assertThat(theirs.get("half").toFloatArray()).startsWith(-0f, 65504, Float.POSITIVE_INFINITY, 0, 0x1p-24f, 2048,
				2052);
	}

	@Test
	void refusesASignatureWhoseTensorsTheGraphLacks() {
		ModelVersion model = this.runtime.load(model("edge_cases"));
		assertThatExceptionOfType(UnsupportedSignatureException.class).isThrownBy(() -> model.function("ragged"))
			.withMessageContainingAll("'ragged'", "has no 'RaggedConstant/values'");
		assertThat(model.function("echo_int64").call(Tensor.scalar(1L)).single().toLong()).isOne();
	}

	@Test
	void mistakesSayWhatWasExpected() {
		ModelVersion model = this.runtime.load(model("two_in_two_out"));
		GraphFunction function = model.function();
		Tensors good = Tensors.of("b", Tensor.of(new int[] { 3 }), "a", Tensor.of(new float[] { 1, 2 }, 1, 2));
		assertThat(function.call(good).get("sum").toFloat()).isEqualTo(6);
		assertFails(() -> model.function("serving"), StatusCode.NOT_FOUND, "'serving'", "serving_default");
		assertFails(() -> function.call(good.with("c", vector(1))), StatusCode.INVALID_ARGUMENT, "'c'",
				"a: float32[-1, 2]", "b: int32[-1]");
		assertFails(() -> function.call(Map.of("a", good.get("a"))), StatusCode.INVALID_ARGUMENT, "'b'", "missing");
		assertFails(() -> function.call(good.with("b", vector(1))), StatusCode.INVALID_ARGUMENT, "int32[-1]",
				"float32[1]", "cast(DType.INT32)");
		assertFails(() -> function.call(good.with("a", vector(1, 2))), StatusCode.INVALID_ARGUMENT, "batch axis");
		assertFails(() -> function.call(good.get("a"), good.get("b")), StatusCode.INVALID_ARGUMENT, "by name");
		assertFails(() -> function.call(good).get("total"), StatusCode.NOT_FOUND, "doubled, sum");
		assertFails(() -> this.runtime.load(model("fashion_png")).function().call(Tensor.of(new String[] { "text" })),
				StatusCode.INVALID_ARGUMENT, "fashion_png", "image file format");
	}

	@Test
	void saysWhyAModelDoesNotLoad(@TempDir Path folder) throws IOException {
		assertFails(() -> this.runtime.load(folder.resolve("absent")), StatusCode.NOT_FOUND, "does not exist");
		assertFails(() -> this.runtime.load(folder), StatusCode.NOT_FOUND, "no saved_model.pb");
		Path keras = Files.createFile(folder.resolve("net.keras"));
		assertFails(() -> this.runtime.load(keras), StatusCode.INVALID_ARGUMENT, "Keras file", ".export(");
		assertFails(() -> this.runtime.load(folder), StatusCode.INVALID_ARGUMENT, "net.keras");
		Files.write(folder.resolve("saved_model.pb"),
				Arrays.copyOf(Files.readAllBytes(model("echo_f32/1/saved_model.pb")), 1000));
		assertThatExceptionOfType(ModelLoadException.class).isThrownBy(() -> this.runtime.load(folder))
			.withMessageContaining("whole folder");
	}

	@Test
	void xlaKeepsEachConstantInputApart() {
		GraphFunction count = this.runtime.load(model("xla_range")).function();
		for (int i = 0; i < 600; i++) {
			assertThat(count.call(Tensor.scalar(i % 60 + 1)).single().toIntArray())
				.isEqualTo(IntStream.rangeClosed(0, i % 60).toArray());
		}
	}

	@Test
	void threadsGetTheirOwnAnswersEvenInsideAPointerScope() {
		GraphFunction echo = this.runtime.load(model("echo_str")).function();
		assertThat(together(16, thread -> IntStream.range(0, 300).allMatch(i -> {
			try (PointerScope ignored = new PointerScope()) {
				Tensor text = Tensor.of(new String[] { ("t" + thread).repeat(i % 20) });
				return echo.call(text).single().equals(text);
			}
		}))).containsOnly(true);
	}

	private static byte[] bytes(Random random, int length) {
		byte[] bytes = new byte[length];
		random.nextBytes(bytes);
		return bytes;
	}

}
