package io.tensorflux.internal.ort;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtUtil;
import ai.onnxruntime.TensorInfo;
import org.apache.commons.lang3.StringUtils;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.NativeTensors;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

/** Moves tensors into and out of ONNX Runtime. */
final class OrtTensors {

	private static final Map<TensorInfo.OnnxTensorType, DType> OTHER_TYPES = new ConcurrentHashMap<>();

	private OrtTensors() {
	}

	/** Returns a tensor that reads that native memory. The caller closes it. */
	static OnnxTensor wrap(ByteBuffer memory, DType type, long[] dims) {
		try {
			return OnnxTensor.createTensor(SharedEnvironment.get(), memory.duplicate(), dims, javaType(type));
		}
		catch (OrtException failure) {
			throw OrtGraph.explain(failure);
		}
	}

	/** Joins tensors of strings, which must be UTF-8. The caller closes the result. */
	static OnnxTensor ofStrings(List<Tensor> parts, long[] dims) {
		String[] texts = parts.stream().flatMap(part -> Arrays.stream(part.toStringArray())).toArray(String[]::new);
		try {
			return OnnxTensor.createTensor(SharedEnvironment.get(), texts, dims);
		}
		catch (OrtException failure) {
			throw OrtGraph.explain(failure);
		}
	}

	/** Lets the control refuse the tensor by its size, before the heap is touched. */
	static Tensor copyOut(OnnxTensor tensor, CallControl control) {
		TensorInfo info = tensor.getInfo();
		DType type = ourType(info);
		if (info.getNumElements() == 0) {
			return Tensor.zeros(type, info.getShape());
		}
		if (type == DType.STRING) {
			return copyStrings(tensor, control);
		}
		long bytes = info.getNumElements() * type.byteSize();
		return NativeTensors.copyToHeap(new OutputSize(bytes, bytes), bytes, control,
				() -> Tensor.of(type, tensor.getByteBuffer(), info.getShape()));
	}

	/** Only their number is known beforehand, so their bytes are counted afterwards. */
	private static Tensor copyStrings(OnnxTensor tensor, CallControl control) {
		TensorInfo info = tensor.getInfo();
		OutputSize least = OutputSize.ofStrings(info.getNumElements(), 0);
		Tensor copy = NativeTensors.copyToHeap(least, least.bytes(), control, () -> {
			try {
				Object value = tensor.getValue();
				return (value instanceof String text) ? Tensor.scalar(text)
						: Tensor.of(OrtUtil.flattenString(value), info.getShape());
			}
			catch (OrtException failure) {
				throw OrtGraph.explain(failure);
			}
		});
		control.beforeCopy(OutputSize.ofStrings(0, copy.byteSize()));
		return copy;
	}

	/**
	 * The Java API makes no unsigned tensors that are wider than a byte. A graph takes
	 * those as the signed type with the same bits.
	 */
	private static OnnxJavaType javaType(DType type) {
		return switch (type) {
			case FLOAT32 -> OnnxJavaType.FLOAT;
			case FLOAT64 -> OnnxJavaType.DOUBLE;
			case FLOAT16 -> OnnxJavaType.FLOAT16;
			case BFLOAT16 -> OnnxJavaType.BFLOAT16;
			case INT8 -> OnnxJavaType.INT8;
			case UINT8 -> OnnxJavaType.UINT8;
			case INT16, UINT16 -> OnnxJavaType.INT16;
			case INT32, UINT32 -> OnnxJavaType.INT32;
			case INT64, UINT64 -> OnnxJavaType.INT64;
			case BOOL -> OnnxJavaType.BOOL;
			case STRING, COMPLEX64, COMPLEX128 -> throw new IllegalArgumentException("No buffer holds " + type);
		};
	}

	static DType ourType(TensorInfo info) {
		return switch (info.onnxType) {
			case ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT -> DType.FLOAT32;
			case ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE -> DType.FLOAT64;
			// All other types have the same names on both sides.
			default -> OTHER_TYPES.computeIfAbsent(info.onnxType,
					type -> DType.valueOf(StringUtils.substringAfterLast(type.name(), "_")));
		};
	}

}
