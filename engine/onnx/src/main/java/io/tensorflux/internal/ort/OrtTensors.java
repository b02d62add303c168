package io.tensorflux.internal.ort;

import java.nio.ByteBuffer;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.TensorInfo;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.NativeTensors;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

/** Moves tensors of numbers and booleans into and out of ONNX Runtime. */
final class OrtTensors {

	private static final Map<DType, OnnxJavaType> TYPES = new EnumMap<>(
			Map.of(DType.FLOAT32, OnnxJavaType.FLOAT, DType.INT32, OnnxJavaType.INT32, DType.INT64, OnnxJavaType.INT64,
					DType.BOOL, OnnxJavaType.BOOL, DType.UINT8, OnnxJavaType.UINT8));

	private static final Map<OnnxJavaType, DType> OUR_TYPES = TYPES.keySet()
		.stream()
		.collect(Collectors.toMap(TYPES::get, type -> type));

	private OrtTensors() {
	}

	/** Returns a tensor that reads that native memory. The caller closes it. */
	static OnnxTensor wrap(ByteBuffer memory, DType type, long[] dims) {
		try {
			return OnnxTensor.createTensor(SharedEnvironment.get(), memory.duplicate(), dims,
					Objects.requireNonNull(TYPES.get(type)));
		}
		catch (OrtException failure) {
			throw OrtGraph.explain(failure);
		}
	}

	/** Lets the control refuse the tensor by its size, before the heap is touched. */
	static Tensor copyOut(OnnxTensor tensor, CallControl control) {
		TensorInfo info = tensor.getInfo();
		DType type = Objects.requireNonNull(OUR_TYPES.get(info.type));
		long bytes = info.getNumElements() * type.byteSize();
		return (bytes == 0) ? Tensor.zeros(type, info.getShape())
				: NativeTensors.copyToHeap(new OutputSize(bytes, bytes), bytes, control,
						() -> Tensor.of(type, tensor.getByteBuffer(), info.getShape()));
	}

}
