package io.tensorflux;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.IntNdArray;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.types.TFloat32;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class TensorTests {

	@Test
	void copiesWhatItIsGivenAndWhatItGives() {
		float[] values = { 1, 2 };
		Tensor tensor = Tensor.of(values);
		values[0] = 9;
		tensor.toFloatArray()[1] = 9;
		assertThat(tensor.toFloatArray()).containsExactly(1, 2);
		assertThat(tensor.toBuffer().isReadOnly()).isTrue();
	}

	@Test
	void convertsNestedArrays() {
		long[][][] nested = { { { 1, 2 }, { 3, 4 } }, { { 5, 6 }, { 7, 8 } } };
		assertThat(Tensor.of(nested)).isEqualTo(Tensor.of(LongStream.rangeClosed(1, 8).toArray(), 2, -1, 2));
		assertThat(Tensor.of(nested).toArray(long[][][].class)).isDeepEqualTo(nested);
		assertThat(Tensor.of(new String[][] { { "é" }, { "" } }).toArray(String[][].class))
			.isDeepEqualTo(new String[][] { { "é" }, { "" } });
		assertThat(Tensor.of(new float[0][]).shape()).isEqualTo(Shape.of(0, 0));
		assertThatThrownBy(() -> Tensor.of(new int[][] { { 1 }, { 2, 3 } })).hasMessageContainingAll("ragged", "[1]");
		assertThatThrownBy(() -> Tensor.of(new Integer[] { 1 })).hasMessageContaining("java.lang.Integer");
	}

	@Test
	void convertsBuffers() {
		ByteBuffer bytes = ByteBuffer.wrap(new byte[] { 9, 1, 0, -1, -1 }).position(1);
		Tensor tensor = Tensor.of(DType.UINT16, bytes, 2);
		assertThat(tensor.toIntArray()).containsExactly(1, 65535);
		assertThat(tensor.toBuffer()).isEqualTo(bytes);
		assertThatThrownBy(() -> Tensor.of(DType.INT32, bytes, 2)).hasMessageContaining("takes 8 bytes");
	}

	@Test
	void convertsNdArrays() {
		for (Tensor tensor : List.of(Tensor.of(new float[] { 1, 2, 3, 4 }, 2, 2), Tensor.scalar(2.0),
				Tensor.scalar("x"), Tensor.of(new long[0]), Tensor.of(new String[] { "a", "é" }),
				Tensor.of(new boolean[] { true, false }), Tensor.of(new byte[] { -1 }), Tensor.of(new short[] { 3 }),
				Tensor.scalar(7))) {
			assertThat(Tensor.of((NdArray<?>) tensor.toNdArray(NdArray.class))).isEqualTo(tensor);
		}
		assertThat(Tensor.of(new int[] { 1, 2, 3, 4 }, 2, 2).toNdArray(IntNdArray.class).getInt(1, 0)).isEqualTo(3);
		TFloat32 theirs = TFloat32.vectorOf(1, 2);
		assertThat(Tensor.of(theirs).toFloatArray()).containsExactly(1, 2);
		theirs.close();
		assertThatIllegalStateException().isThrownBy(() -> Tensor.of(theirs));
	}

	@Test
	void neverLosesAValueSilently() {
		assertThatThrownBy(() -> Tensor.scalar(1.0).toFloatArray()).hasMessageContaining("cast(DType.FLOAT32)");
		assertThatThrownBy(() -> Tensor.of(new int[] { 1, 256 }).cast(DType.UINT8))
			.hasMessageContaining("Element 1 is 256");
		for (Tensor tensor : List.of(Tensor.scalar(-1L), Tensor.scalar(0.5), Tensor.scalar(Float.NaN),
				Tensor.scalar(0x1p64))) {
			assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> tensor.cast(DType.UINT64));
		}
		assertThatExceptionOfType(InvalidInputException.class)
			.isThrownBy(() -> Tensor.scalar(0x1p63).cast(DType.INT64));
		assertThat(Tensor.scalar(0x1p63).cast(DType.UINT64)).hasToString("uint64[] 9223372036854775808");
	}

	@Test
	void refusesShapesThatWouldAbortTensorFlow() {
		for (long[] shape : new long[][] { { -2 }, { 1L << 62, 1L << 62, 0 }, { 1 << 30 }, new long[300] }) {
			assertThatExceptionOfType(InvalidInputException.class).isThrownBy(() -> Tensor.zeros(DType.FLOAT32, shape));
		}
		assertThatThrownBy(() -> Tensor.of(new float[5], 2, -1))
			.hasMessageContaining("5 elements do not fit the shape [2, -1]");
	}

	@Test
	void stacksAndCutsRows() {
		Tensor both = Tensor.stack(List.of(Tensor.of(new String[] { "a", "b" }), Tensor.of(new String[] { "c", "d" })));
		assertThat(both.row(1).toStringArray()).containsExactly("c", "d");
		assertThat(Tensor.concat(List.of(both.rows(0, 1), both.rows(1, 1), both.rows(1, 2)))).isEqualTo(both);
		assertThatThrownBy(() -> Tensor.stack(List.of(Tensor.scalar(1), Tensor.scalar(1L))))
			.hasMessageContaining("int32[] and int64[]");
	}

	@Test
	void printsReadably() {
		assertThat(Tensor.of(new float[][] { { 1, 2.5f }, { 0.1f, 4 } }))
			.hasToString("float32[2, 2] [[1.0, 2.5], [0.1, 4.0]]");
		assertThat(Tensor.of(IntStream.range(0, 100).toArray())).hasToString("int32[100] [0, 1, 2, ..., 97, 98, 99]");
		assertThat(Tensor.ofByteStrings(new byte[][] { "é\n".getBytes(StandardCharsets.UTF_8), { -1 } }))
			.hasToString("string[2] [\"é\\n\", \"\\377\"]");
		assertThat(Tensor.zeros(DType.BOOL, 9, 9, 9, 9, 9, 9).toString()).hasSizeLessThan(2200);
	}

}
