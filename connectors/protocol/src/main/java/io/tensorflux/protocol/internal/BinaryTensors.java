package io.tensorflux.protocol.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.LongConsumer;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.JsonBody;

/**
 * Tensors as the Open Inference Protocol packs them: little-endian, each string after its
 * length.
 */
public final class BinaryTensors {

	private BinaryTensors() {
	}

	/** Returns the protocol's name for a type. */
	public static String datatype(DType type) {
		return switch (type) {
			case STRING -> "BYTES";
			case BFLOAT16 -> "BF16";
			default -> type.name().replace("FLOAT", "FP");
		};
	}

	/** Reads a block that must hold exactly the {@link #count} of elements. */
	public static Tensor read(TensorSpec spec, long[] dims, double count, ByteBuffer block, LongConsumer allocating) {
		DType type = Objects.requireNonNull(spec.type());
		if ((type == DType.STRING) ? count * Integer.BYTES > block.remaining()
				: count * type.byteSize() != block.remaining()) {
			throw mistake(spec, "has the shape " + Arrays.toString(dims) + ", which does not agree with its "
					+ block.remaining() + " bytes of " + datatype(type));
		}
		if (type != DType.STRING) {
			allocating.accept(block.remaining());
			return Tensor.of(type, block, dims);
		}
		allocating.accept(2L * block.remaining() + JsonBody.STRING_OVERHEAD * (long) count);
		block.order(ByteOrder.LITTLE_ENDIAN);
		byte[][] strings = new byte[(int) count][];
		for (int i = 0; i < strings.length; i++) {
			int length = (block.remaining() >= Integer.BYTES) ? block.getInt() : -1;
			if (length < 0 || length > block.remaining()) {
				throw mistake(spec,
						"ends inside its element " + i + "; each is a 4-byte length and then that many bytes");
			}
			strings[i] = new byte[length];
			block.get(strings[i]);
		}
		if (block.hasRemaining()) {
			throw mistake(spec, "has " + block.remaining() + " bytes after the last element of its shape");
		}
		return Tensor.ofByteStrings(strings).reshape(dims);
	}

	/** Counts the elements of a declared shape, as a double since a long may overflow. */
	public static double count(long[] dims, LongConsumer allocating) {
		double extent = Arrays.stream(dims).filter(dim -> dim > 0).asDoubleStream().reduce(1, (a, b) -> a * b);
		double count = Arrays.stream(dims).anyMatch(dim -> dim == 0) ? 0 : extent;
		if (count == 0) {
			// An empty tensor costs nothing to send, but each of its rows gets an answer.
			allocating.accept((long) Math.min(extent * Long.BYTES, 0x1p61));
		}
		return count;
	}

	/**
	 * Reads bytes that came without a shape, which is derived from their length. If the
	 * batch axis is not the only open one, it is 1. For a string input, they are one
	 * element.
	 */
	public static Tensor readRaw(TensorSpec spec, ByteBuffer bytes) {
		DType type = Objects.requireNonNull(spec.type());
		long[] dims = Objects.requireNonNullElse(spec.shape().asArray(), new long[] { -1 }).clone();
		if (Arrays.stream(dims).filter(dim -> dim < 0).count() > 1 && dims[0] < 0) {
			dims[0] = 1;
		}
		try {
			if (type == DType.STRING) {
				byte[] string = new byte[bytes.remaining()];
				bytes.get(string);
				return Tensor.ofByteStrings(new byte[][] { string }).reshape(dims);
			}
			return Tensor.of(type, bytes, bytes.remaining() / type.byteSize()).reshape(dims);
		}
		catch (InvalidInputException unfit) {
			throw mistake(spec, "is " + spec + ", and no one such shape fits the body's length. "
					+ unfit.problem().replaceFirst("\\.$", ""));
		}
	}

	public static ByteBuffer write(Tensor tensor) {
		if (tensor.type() != DType.STRING) {
			return tensor.toBuffer();
		}
		ByteBuffer block = ByteBuffer
			.allocate(Math.toIntExact(tensor.byteSize() + (long) Integer.BYTES * tensor.size()))
			.order(ByteOrder.LITTLE_ENDIAN);
		for (byte[] string : tensor.toByteStrings()) {
			block.putInt(string.length).put(string);
		}
		return block.flip();
	}

	public static InvalidInputException mistake(TensorSpec spec, String problem) {
		return new InvalidInputException("The input '" + spec.name() + "' " + problem + ".", "");
	}

}
