package io.tensorflux;

import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.BooleanNdArray;
import org.tensorflow.ndarray.ByteNdArray;
import org.tensorflow.ndarray.DoubleNdArray;
import org.tensorflow.ndarray.FloatNdArray;
import org.tensorflow.ndarray.IntNdArray;
import org.tensorflow.ndarray.LongNdArray;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.ShortNdArray;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.types.TString;
import org.tensorflow.types.family.TType;

/** Copies between tensors and TF Java's {@link NdArray}s. */
final class NdArrayCopies {

	private NdArrayCopies() {
	}

	static Tensor toTensor(NdArray<?> array) {
		long[] dims = array.shape().asArray();
		if (array instanceof TType tensor && !tensor.isSparse()) {
			// Throws if it was closed. Reading the elements first would kill the JVM.
			long bytes = tensor.numBytes();
			DType type = DType.find(tensor.dataType()).orElseThrow();
			if (type != DType.STRING) {
				byte[] data = new byte[Dims.byteCount(type, dims)];
				if (bytes > 0) {
					tensor.asRawTensor().data().read(data);
				}
				return Tensor.of(type, ByteBuffer.wrap(data), dims);
			}
		}
		return flat(array, Dims.elementCount(dims)).reshape(dims);
	}

	private static Tensor flat(NdArray<?> array, int count) {
		if (array instanceof FloatNdArray floats) {
			return Tensor.of(read(floats, new float[count], values -> DataBuffers.of(values, false, false)));
		}
		if (array instanceof DoubleNdArray doubles) {
			return Tensor.of(read(doubles, new double[count], values -> DataBuffers.of(values, false, false)));
		}
		if (array instanceof ShortNdArray shorts) {
			return Tensor.of(read(shorts, new short[count], values -> DataBuffers.of(values, false, false)));
		}
		if (array instanceof IntNdArray ints) {
			return Tensor.of(read(ints, new int[count], values -> DataBuffers.of(values, false, false)));
		}
		if (array instanceof LongNdArray longs) {
			return Tensor.of(read(longs, new long[count], values -> DataBuffers.of(values, false, false)));
		}
		if (array instanceof ByteNdArray bytes) {
			return Tensor.of(read(bytes, new byte[count], values -> DataBuffers.of(values, false, false)));
		}
		if (array instanceof BooleanNdArray booleans) {
			return Tensor.of(read(booleans, new boolean[count], values -> DataBuffers.of(values, false, false)));
		}
		NdArray<?> objects = (array instanceof TString strings) ? strings.asBytes() : array;
		List<byte[]> strings = new ArrayList<>();
		if (count > 0) {
			(objects.rank() == 0 ? List.of(objects) : objects.scalars())
				.forEach(scalar -> strings.add(bytes(scalar.getObject())));
		}
		return Tensor.ofByteStrings(strings.toArray(byte[][]::new));
	}

	private static <T, A> A read(NdArray<T> array, A values, Function<A, DataBuffer<T>> wrap) {
		if (array.size() > 0) {
			array.copyTo(wrap.apply(values));
		}
		return values;
	}

	private static byte[] bytes(@Nullable Object element) {
		if (element instanceof String text) {
			return text.getBytes(StandardCharsets.UTF_8);
		}
		if (element instanceof byte[] bytes) {
			return bytes;
		}
		throw new InvalidInputException(
				"A tensor cannot hold " + ((element != null) ? "a " + element.getClass().getName() : "null") + ".",
				"Use an array of primitives, String or byte[].");
	}

	static <A extends NdArray<?>> A fromTensor(Tensor tensor, Class<A> arrayType) {
		Shape shape = tensor.shape();
		NdArray<?> array = switch (tensor.type()) {
			case FLOAT32, FLOAT16, BFLOAT16 ->
				NdArrays.wrap(shape, DataBuffers.of(tensor.toFloatArray(), false, false));
			case FLOAT64 -> NdArrays.wrap(shape, DataBuffers.of(tensor.toDoubleArray(), false, false));
			case INT8, UINT8 -> NdArrays.wrap(shape, DataBuffers.of(tensor.toByteArray(), false, false));
			case INT16 -> NdArrays.wrap(shape, DataBuffers.of(tensor.toShortArray(), false, false));
			case INT32, UINT16 -> NdArrays.wrap(shape, DataBuffers.of(tensor.toIntArray(), false, false));
			case INT64, UINT32, UINT64 -> NdArrays.wrap(shape, DataBuffers.of(tensor.toLongArray(), false, false));
			case BOOL -> NdArrays.wrap(shape, DataBuffers.of(tensor.toBooleanArray(), false, false));
			case STRING -> NdArrays.wrap(shape, DataBuffers.of(tensor.toStringArray(), false, false));
			case COMPLEX64, COMPLEX128 -> throw new InvalidInputException("TF Java has no complex arrays.",
					"Use toFloatArray(), toDoubleArray() or toBuffer().");
		};
		if (!arrayType.isInstance(array)) {
			throw new InvalidInputException(
					"Cannot read %s as %s.".formatted(tensor.describe(), arrayType.getSimpleName()),
					"Ask for the array that matches its type, or cast the tensor first.");
		}
		return arrayType.cast(array);
	}

}
