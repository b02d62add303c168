package io.tensorflux.internal.support;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.LongStream;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnsafeByteOperations;
import org.tensorflow.proto.TensorProto;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;

/** Converts between tensors and {@link TensorProto}s. */
public final class TensorProtos {

	private TensorProtos() {
	}

	public static TensorProto toProto(Tensor tensor) {
		TensorProto.Builder proto = TensorProto.newBuilder()
			.setDtype(tensor.type().dataType())
			.setTensorShape(Shapes.toProto(tensor.shape()));
		if (tensor.type() == DType.STRING) {
			Arrays.stream(tensor.toByteStrings()).map(UnsafeByteOperations::unsafeWrap).forEach(proto::addStringVal);
		}
		else {
			proto.setTensorContent(ByteString.copyFrom(tensor.toBuffer()));
		}
		return proto.build();
	}

	/**
	 * Reads packed bytes or a typed list. As in TensorFlow, a short list repeats its last
	 * value.
	 */
	public static Tensor fromProto(TensorProto proto) {
		DType type = DType.find(proto.getDtype())
			.orElseThrow(() -> new InvalidInputException("A Tensor cannot hold " + Shapes.text(proto.getDtype()) + ".",
					"Use numbers, booleans or strings."));
		long[] dims = Objects.requireNonNullElse(Shapes.fromProto(proto.getTensorShape()).asArray(), new long[] { -1 });
		if (!proto.getTensorContent().isEmpty()) {
			return Tensor.of(type, proto.getTensorContent().asReadOnlyByteBuffer(), dims);
		}
		Tensor zeros = Tensor.zeros(type, dims);
		if (type == DType.STRING) {
			byte[][] strings = zeros.toByteStrings();
			for (int i = 0; i < strings.length && proto.getStringValCount() > 0; i++) {
				strings[i] = (i < proto.getStringValCount()) ? proto.getStringVal(i).toByteArray() : strings[i - 1];
			}
			return Tensor.ofByteStrings(strings).reshape(dims);
		}
		boolean complex = type == DType.COMPLEX64 || type == DType.COMPLEX128;
		int parts = complex ? 2 : 1;
		long[] bits = bits(type, proto).toArray();
		ByteBuffer data = ByteBuffer.allocate((int) zeros.byteSize());
		for (int i = 0; data.hasRemaining() && bits.length >= parts; i++) {
			long value = bits[(i < bits.length) ? i : bits.length - parts + i % parts];
			for (int shift = 0; shift < type.byteSize() / parts * Byte.SIZE; shift += Byte.SIZE) {
				data.put((byte) (value >> shift));
			}
		}
		return Tensor.of(type, data.clear(), dims);
	}

	private static LongStream bits(DType type, TensorProto proto) {
		return switch (type) {
			case FLOAT32 -> proto.getFloatValList().stream().mapToLong(Float::floatToRawIntBits);
			case COMPLEX64 -> proto.getScomplexValList().stream().mapToLong(Float::floatToRawIntBits);
			case FLOAT64 -> proto.getDoubleValList().stream().mapToLong(Double::doubleToRawLongBits);
			case COMPLEX128 -> proto.getDcomplexValList().stream().mapToLong(Double::doubleToRawLongBits);
			case FLOAT16, BFLOAT16 -> proto.getHalfValList().stream().mapToLong(Number::longValue);
			case INT64 -> proto.getInt64ValList().stream().mapToLong(Number::longValue);
			case UINT32 -> proto.getUint32ValList().stream().mapToLong(Number::longValue);
			case UINT64 -> proto.getUint64ValList().stream().mapToLong(Number::longValue);
			case BOOL -> proto.getBoolValList().stream().mapToLong(flag -> flag ? 1 : 0);
			default -> proto.getIntValList().stream().mapToLong(Number::longValue);
		};
	}

}
