package io.tensorflux.grpc.internal;

import java.nio.ByteBuffer;
import java.util.List;

import com.google.protobuf.ByteString;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.Example;
import org.tensorflow.proto.TensorProto;
import org.tensorflow.proto.TensorShapeProto;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.grpc.internal.serving.Input;
import io.tensorflux.protocol.internal.BinaryTensors;
import io.tensorflux.support.ErrorText;
import io.tensorflux.support.Shapes;
import io.tensorflux.support.TensorProtos;

/** Tensors as TF Serving's protocol carries them. */
final class ServingTensors {

	/** What a string costs on the heap beside its bytes. */
	private static final int STRING_OVERHEAD = 24;

	private ServingTensors() {
	}

	/**
	 * As in TF Serving, a typed list that is too short repeats its last value, but only
	 * up to the size of the largest message.
	 */
	static Tensor read(String name, TensorProto proto, TensorLimits limits) {
		DType type = DType.find(proto.getDtype()).orElse(null);
		TensorSpec spec = new TensorSpec(ErrorText.shorten(name), type, Shape.unknown());
		if (type == null || proto.getTensorShape().getUnknownRank()) {
			throw BinaryTensors.mistake(spec, "needs a shape, and a dtype of numbers, booleans or strings");
		}
		double count = limits.count(spec,
				proto.getTensorShape().getDimList().stream().mapToLong(TensorShapeProto.Dim::getSize).toArray());
		int packed = proto.getTensorContent().size();
		if (packed > 0 && (type == DType.STRING || packed != count * type.byteSize())) {
			throw BinaryTensors.mistake(spec, (type == DType.STRING) ? "has strings, which belong in string_val"
					: "has a shape that does not agree with its " + packed + " bytes of tensor_content");
		}
		int given = proto.getStringValCount();
		double filled = Math.max(0, count - given)
				* (STRING_OVERHEAD + ((given > 0) ? proto.getStringVal(given - 1).size() : 0));
		limits.reserve("The input '" + spec.name() + "'", (type == DType.STRING) ? filled : count * type.byteSize());
		limits.memory()
			.charge(proto.getStringValList().stream().mapToLong(text -> STRING_OVERHEAD + (long) text.size()).sum());
		if (packed == 0 && type.isInteger() && type.byteSize() < Integer.BYTES) {
			// Narrow integers travel as 32 bits, and TensorFlow would drop the excess.
			try {
				proto.getIntValList().forEach(ElementBuffer.of(type, Missing.REFUSED, limits.memory()::charge)::add);
			}
			catch (InvalidInputException unfit) {
				throw misfit(spec, unfit);
			}
		}
		return TensorProtos.fromProto(proto);
	}

	static InvalidInputException misfit(TensorSpec input, InvalidInputException reason) {
		return new InvalidInputException("The input '" + input.name() + "' does not fit. " + reason.problem(),
				reason.fix());
	}

	/** Writes typed lists, as TF Serving does, since its clients read those directly. */
	static TensorProto write(Tensor tensor) {
		if (tensor.type() == DType.STRING) {
			return TensorProtos.toProto(tensor);
		}
		TensorProto.Builder proto = TensorProto.newBuilder()
			.setDtype(tensor.type().dataType())
			.setTensorShape(Shapes.toProto(tensor.shape()));
		for (ByteBuffer values = tensor.toBuffer(); values.hasRemaining();) {
			switch (tensor.type()) {
				case FLOAT32 -> proto.addFloatVal(values.getFloat());
				case FLOAT64 -> proto.addDoubleVal(values.getDouble());
				case COMPLEX64 -> proto.addScomplexVal(values.getFloat());
				case COMPLEX128 -> proto.addDcomplexVal(values.getDouble());
				case FLOAT16, BFLOAT16 -> proto.addHalfVal(Short.toUnsignedInt(values.getShort()));
				case BOOL -> proto.addBoolVal(values.get() != 0);
				case INT8 -> proto.addIntVal(values.get());
				case UINT8 -> proto.addIntVal(Byte.toUnsignedInt(values.get()));
				case INT16 -> proto.addIntVal(values.getShort());
				case UINT16 -> proto.addIntVal(Short.toUnsignedInt(values.getShort()));
				case UINT32 -> proto.addUint32Val(values.getInt());
				case INT64 -> proto.addInt64Val(values.getLong());
				case UINT64 -> proto.addUint64Val(values.getLong());
				default -> proto.addIntVal(values.getInt());
			}
		}
		return proto.build();
	}

	/**
	 * Joining two serialised examples merges them, which is how the context gets into
	 * each.
	 */
	static Tensor examples(Input input, TensorLimits limits) {
		List<Example> examples = input.hasExampleList() ? input.getExampleList().getExamplesList()
				: input.getExampleListWithContext().getExamplesList();
		if (examples.isEmpty()) {
			throw new InvalidInputException("The request's input has no examples.", "Send at least one.");
		}
		ByteString context = input.getExampleListWithContext().getContext().toByteString();
		limits.reserve("The context, repeated for each example,", (double) context.size() * examples.size());
		limits.memory().charge(input.getSerializedSize() + (long) STRING_OVERHEAD * examples.size());
		return Tensor.ofByteStrings(examples.stream()
			.map(example -> context.concat(example.toByteString()).toByteArray())
			.toArray(byte[][]::new));
	}

}
