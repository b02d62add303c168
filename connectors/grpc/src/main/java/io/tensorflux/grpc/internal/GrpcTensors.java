package io.tensorflux.grpc.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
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
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.support.TensorProtos;
import io.tensorflux.protocol.internal.BinaryTensors;
import io.tensorflux.protocol.internal.RequestMemory;

/** Checks, reads and writes tensors as gRPC's messages carry them. */
final class GrpcTensors {

	/** What a string costs on the heap beside its bytes. */
	private static final int STRING_OVERHEAD = 24;

	private GrpcTensors() {
	}

	/**
	 * As in TF Serving, a typed list that is too short repeats its last value, but only
	 * up to the size of the largest message.
	 */
	static Tensor read(String name, TensorProto proto, RequestMemory memory) {
		DType type = DType.find(proto.getDtype()).orElse(null);
		TensorSpec spec = new TensorSpec(ErrorText.shorten(name), type, Shape.unknown());
		if (type == null || proto.getTensorShape().getUnknownRank()) {
			throw BinaryTensors.mistake(spec, "needs a shape, and a dtype of numbers, booleans or strings");
		}
		long[] dims = proto.getTensorShape().getDimList().stream().mapToLong(TensorShapeProto.Dim::getSize).toArray();
		double count = count(memory, spec, dims);
		int packed = proto.getTensorContent().size();
		if (packed > 0 && type == DType.STRING) {
			return Tensor.ofByteStrings(packedStrings(spec, proto.getTensorContent(), count, memory)).reshape(dims);
		}
		if (packed > 0 && packed != count * type.byteSize()) {
			throw BinaryTensors.mistake(spec,
					"has a shape that does not agree with its " + packed + " bytes of tensor_content");
		}
		int given = proto.getStringValCount();
		double filled = Math.max(0, count - given)
				* (STRING_OVERHEAD + ((given > 0) ? proto.getStringVal(given - 1).size() : 0));
		reserve(memory, "The input '" + spec.name() + "'", (type == DType.STRING) ? filled : count * type.byteSize());
		memory.charge(proto.getStringValList().stream().mapToLong(text -> STRING_OVERHEAD + (long) text.size()).sum());
		if (packed == 0 && type.isInteger() && type.byteSize() < Integer.BYTES) {
			// Narrow integers travel as 32 bits, and TensorFlow would drop the excess.
			convert(spec, proto.getIntValList(), ElementBuffer.of(type, Missing.REFUSED, memory::charge)::add);
		}
		return TensorProtos.fromProto(proto);
	}

	/**
	 * TensorFlow packs strings as all their lengths, in varints, and then all their
	 * bytes.
	 */
	private static byte[][] packedStrings(TensorSpec spec, ByteString content, double count, RequestMemory memory) {
		Supplier<InvalidInputException> malformed = () -> BinaryTensors.mistake(spec,
				"has a tensor_content that is not the length of each string of its shape, as a varint, and then their bytes");
		if (count > content.size()) {
			throw malformed.get();
		}
		memory.charge(content.size() + (long) (count * STRING_OVERHEAD));
		int[] lengths = new int[(int) count];
		byte[][] strings = new byte[lengths.length][];
		CodedInputStream in = content.newCodedInput();
		try {
			long total = 0;
			for (int i = 0; i < lengths.length; i++) {
				lengths[i] = in.readRawVarint32();
				total += Integer.toUnsignedLong(lengths[i]);
			}
			if (total != content.size() - in.getTotalBytesRead()) {
				throw malformed.get();
			}
			for (int i = 0; i < lengths.length; i++) {
				strings[i] = in.readRawBytes(lengths[i]);
			}
			return strings;
		}
		catch (IOException cutShort) {
			throw malformed.get();
		}
	}

	/**
	 * Checks a declared shape before anything is allocated for it, and counts its
	 * elements. The count is a double, since a shape may overflow anything else.
	 */
	static double count(RequestMemory memory, TensorSpec spec, long[] dims) {
		int maxRank = memory.options.json().maxRank();
		if (dims.length > maxRank) {
			throw BinaryTensors.mistake(spec, "has more than " + maxRank + " dimensions, which is the limit");
		}
		if (Arrays.stream(dims).anyMatch(dim -> dim < 0)) {
			throw BinaryTensors.mistake(spec, "has a negative length in its shape " + Arrays.toString(dims));
		}
		return BinaryTensors.count(dims, memory::charge);
	}

	/** A tensor that is filled by repeating values may be no larger than a message. */
	private static void reserve(RequestMemory memory, String what, double bytes) {
		memory.requireBodySize(what, (long) bytes);
		memory.charge((long) bytes);
	}

	/** Passes on each value, and names the input if one of them is refused. */
	static <T> void convert(TensorSpec input, List<T> values, Consumer<T> converter) {
		try {
			values.forEach(converter);
		}
		catch (InvalidInputException unfit) {
			throw new InvalidInputException("The input '" + input.name() + "' does not fit. " + unfit.problem(),
					unfit.fix());
		}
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
	 * Puts the context into each example. Protobuf merges two messages whose bytes are
	 * joined.
	 */
	static Tensor examples(Input input, RequestMemory memory) {
		List<Example> examples = input.hasExampleList() ? input.getExampleList().getExamplesList()
				: input.getExampleListWithContext().getExamplesList();
		if (examples.isEmpty()) {
			throw new InvalidInputException("The request's input has no examples.", "Send at least one.");
		}
		ByteString context = input.getExampleListWithContext().getContext().toByteString();
		reserve(memory, "The context, repeated for each example,", (double) context.size() * examples.size());
		memory.charge(input.getSerializedSize() + (long) STRING_OVERHEAD * examples.size());
		return Tensor.ofByteStrings(examples.stream()
			.map(example -> context.concat(example.toByteString()).toByteArray())
			.toArray(byte[][]::new));
	}

}
