package io.tensorflux.internal.capi;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;

import org.bytedeco.javacpp.BytePointer;
import org.bytedeco.javacpp.Pointer;
import org.tensorflow.internal.c_api.TFE_Context;
import org.tensorflow.internal.c_api.TF_TString;
import org.tensorflow.internal.c_api.TF_Tensor;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

import static org.tensorflow.internal.c_api.global.tensorflow.TFE_AllocateHostTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_AllocateTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_Dim;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NumDims;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_STRING;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_StringGetDataPointer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_StringGetSize;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TString_ResizeUninitialized;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorData;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorType;

/** Copies tensors into and out of native memory. */
public final class NativeTensors {

	/**
	 * A string element is a cell of 24 bytes. A short one holds its size times four, then
	 * its bytes.
	 */
	private static final int CELL = 24;

	private static final int SHORT_STRING = 22;

	private static final long MAX_HEAP = Runtime.getRuntime().maxMemory();

	/**
	 * Up to this many bytes, one more copy is cheaper than making a direct buffer through
	 * JNI.
	 */
	static final int SMALL = 4096;

	private NativeTensors() {
	}

	/** The caller deletes the result. */
	static TF_Tensor copyIn(Tensor tensor, TFE_Context context, NativeStatus status) {
		return copyIn(List.of(tensor), context, status);
	}

	/** Joins the parts, which differ at most in their first axis, as it copies them. */
	static TF_Tensor copyIn(List<Tensor> parts, TFE_Context context, NativeStatus status) {
		Tensor tensor = parts.get(0);
		if (tensor.isRagged()) {
			throw new InvalidInputException("A ragged tensor was given where a rectangular one is needed.",
					"Pad its rows to one length.");
		}
		long[] dims = tensor.shape().asArray();
		boolean strings = tensor.type() == DType.STRING;
		long size = tensor.size();
		for (int i = 1; i < parts.size(); i++) {
			dims[0] += parts.get(i).dim(0);
			size += parts.get(i).size();
		}
		long bytes = size * (strings ? CELL : tensor.type().byteSize());
		if (bytes > Integer.MAX_VALUE) {
			throw tooLarge(bytes);
		}
		byte[][] values = strings
				? parts.stream().flatMap(part -> Arrays.stream(part.toByteStrings())).toArray(byte[][]::new) : null;
		// Strings need a host tensor of the context, because no other kind frees them
		// when TensorFlow holds the last reference.
		TF_Tensor result = strings
				? status.check(TFE_AllocateHostTensor(context, TF_STRING, dims, dims.length, status.pointer))
				: TF_AllocateTensor(tensor.type().dataType().getNumber(), dims, dims.length, bytes);
		if (result == null) {
			throw NativeBytes.outOfMemory(bytes);
		}
		if (bytes > 0) {
			Pointer data = TF_TensorData(result);
			if (data == null) {
				TF_DeleteTensor(result);
				throw NativeBytes.outOfMemory(bytes);
			}
			if (values != null) {
				writeStrings(values, data);
			}
			else {
				write(parts, (int) bytes, data);
			}
		}
		return result;
	}

	/** Lets the control refuse the tensor by its size, before the heap is touched. */
	static Tensor copyOut(TF_Tensor tensor, CallControl control) {
		DataType dataType = dataType(TF_TensorType(tensor));
		DType type = DType.find(dataType)
			.orElseThrow(() -> new UnsupportedSignatureException(
					"A result of type " + dataType + " cannot leave TensorFlow.",
					"Return numbers, booleans or strings."));
		long[] dims = new long[TF_NumDims(tensor)];
		long count = 1;
		for (int axis = 0; axis < dims.length; axis++) {
			dims[axis] = TF_Dim(tensor, axis);
			count *= dims[axis];
		}
		if (count == 0) {
			return Tensor.zeros(type, dims);
		}
		Pointer data = TF_TensorData(tensor);
		long bytes = count * ((type == DType.STRING) ? CELL : type.byteSize());
		OutputSize size = (type == DType.STRING) ? sizeOfStrings(data, count) : new OutputSize(bytes, bytes);
		return copyToHeap(size, bytes, control,
				() -> (type == DType.STRING)
						? Tensor.ofByteStrings(readStrings(data, (int) (bytes / CELL))).reshape(dims)
						: Tensor.of(type, read(data, (int) bytes), dims));
	}

	/** Makes the copy of an output, unless the control or the heap has no room for it. */
	public static Tensor copyToHeap(OutputSize size, long nativeBytes, CallControl control, Supplier<Tensor> copy) {
		control.beforeCopy(size);
		if (nativeBytes > Integer.MAX_VALUE) {
			throw tooLarge(nativeBytes);
		}
		if (size.heapBytes() > MAX_HEAP) {
			throw noHeap(size);
		}
		try {
			return copy.get();
		}
		catch (OutOfMemoryError full) {
			throw noHeap(size);
		}
	}

	static DataType dataType(int number) {
		return Objects.requireNonNullElse(DataType.forNumber(number), DataType.UNRECOGNIZED);
	}

	/**
	 * If there are too many strings for a tensor, their count alone gets them refused.
	 */
	private static OutputSize sizeOfStrings(Pointer data, long count) {
		long content = 0;
		if (count * CELL <= Integer.MAX_VALUE) {
			TF_TString strings = new TF_TString(data);
			ByteBuffer cells = data.capacity(count * CELL).asByteBuffer();
			for (int i = 0; i < count && content <= MAX_HEAP; i++) {
				content += stringLength(strings, cells, i);
			}
		}
		return OutputSize.ofStrings(count, content);
	}

	private static long stringLength(TF_TString strings, ByteBuffer cells, int index) {
		return isInCell(cells, index) ? Byte.toUnsignedInt(cells.get(index * CELL)) >> 2
				: TF_StringGetSize(strings.position(index));
	}

	private static boolean isInCell(ByteBuffer cells, int index) {
		return (cells.get(index * CELL) & 3) == 0;
	}

	private static void write(List<Tensor> parts, int length, Pointer data) {
		ByteBuffer target = (length > SMALL) ? data.capacity(length).asByteBuffer() : ByteBuffer.allocate(length);
		parts.forEach(part -> target.put(part.toBuffer()));
		if (!target.isDirect()) {
			new BytePointer(data).put(target.array());
		}
	}

	private static ByteBuffer read(Pointer data, int length) {
		if (length > SMALL) {
			return data.capacity(length).asByteBuffer();
		}
		byte[] bytes = new byte[length];
		new BytePointer(data).get(bytes);
		return ByteBuffer.wrap(bytes);
	}

	private static void writeStrings(byte[][] values, Pointer data) {
		TF_TString strings = new TF_TString(data);
		ByteBuffer cells = data.capacity((long) values.length * CELL).asByteBuffer();
		for (int i = 0; i < values.length; i++) {
			byte[] value = values[i];
			if (value.length <= SHORT_STRING) {
				cells.put(i * CELL, (byte) (value.length << 2))
					.put(i * CELL + 1, value)
					.put(i * CELL + 1 + value.length, (byte) 0);
			}
			else {
				TF_TString_ResizeUninitialized(strings.position(i), value.length).put(value);
			}
		}
	}

	private static byte[][] readStrings(Pointer data, int count) {
		TF_TString strings = new TF_TString(data);
		ByteBuffer cells = data.capacity((long) count * CELL).asByteBuffer();
		byte[][] values = new byte[count][];
		for (int i = 0; i < count; i++) {
			long size = stringLength(strings, cells, i);
			if (size > Integer.MAX_VALUE) {
				throw tooLarge(size);
			}
			values[i] = new byte[(int) size];
			if (isInCell(cells, i)) {
				cells.get(i * CELL + 1, values[i]);
			}
			else if (size > 0) {
				TF_StringGetDataPointer(strings).get(values[i]);
			}
		}
		return values;
	}

	private static TfException noHeap(OutputSize size) {
		return new TfException(StatusCode.RESOURCE_EXHAUSTED,
				"An output needs at least " + size.heapBytes() + " bytes of heap, and there is no room for it.",
				"Ask for less at once, or raise the heap.");
	}

	public static TfException tooLarge(long bytes) {
		return new TfException(StatusCode.RESOURCE_EXHAUSTED,
				"A tensor of " + bytes + " bytes is past the limit of 2 GiB.", "Work in smaller batches.");
	}

}
