package io.tensorflux.internal.support;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.spi.ManagedFunction;

/** Makes up one row of inputs: zeros, and strings that the graph may accept. */
public final class MadeUpInputs {

	/** A PNG of one black pixel, which all image decoders take. */
	private static final String IMAGE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYGAAAAAEAAH2FzhVAAAAAElFTkSuQmCC";

	/** A PNG of three by three pixels in different colours. */
	private static final String COLOURED_IMAGE = "iVBORw0KGgoAAAANSUhEUgAAAAMAAAADCAIAAADZSiLoAAAAJ0lEQVR4nGP4ujFVySti+8QbDAZ2iWeP7G47LMBgY+Lj2PlaX64OAMvqDKDhc0RIAAAAAElFTkSuQmCC";

	private MadeUpInputs() {
	}

	public static Tensors of(GraphFunction function) {
		return (function instanceof ManagedFunction managed) ? of(managed.inputSpecs().required(), managed.opTypes())
				: of(function.signature().inputs(), Set.of());
	}

	/** Makes those inputs for a graph that has ops of those types. */
	public static Tensors of(List<TensorSpec> specs, Set<String> ops) {
		return Tensors.of(specs.stream().map(TensorSpec::name).toList(),
				specs.stream().map(spec -> tensor(spec, ops)).toList());
	}

	private static Tensor tensor(TensorSpec spec, Set<String> ops) {
		long[] dims = spec.shape().isUnknown() ? new long[] { 1 }
				: Arrays.stream(spec.shape().asArray()).map(Math::abs).toArray();
		Tensor zeros = Tensor.zeros(Objects.requireNonNull(spec.type()), dims);
		return (zeros.type() == DType.STRING) ? filled(zeros, strings(ops).get(0), 0) : zeros;
	}

	/**
	 * Keeps only the names, types and shapes. Strings become that text, and numbers 1.
	 */
	public static Tensors shapedLike(Tensors inputs, byte[] text) {
		return inputs.map(input -> filled(input, text, 1));
	}

	/**
	 * Returns a tensor of the same type and shape, with the text or the number
	 * throughout. A ragged axis gets the length one.
	 */
	public static Tensor filled(Tensor like, byte[] text, long number) {
		long[] dims = Arrays.stream(like.shape().asArray()).map(Math::abs).toArray();
		Tensor zeros = Tensor.zeros(like.type(), dims);
		if (like.type() == DType.STRING) {
			byte[][] strings = new byte[zeros.size()][];
			Arrays.fill(strings, text);
			return Tensor.ofByteStrings(strings).reshape(dims);
		}
		long[] numbers = new long[zeros.size()];
		Arrays.fill(numbers, number);
		return (like.type().isFloating() || like.type().isInteger())
				? Tensor.of(numbers).cast(like.type()).reshape(dims) : zeros;
	}

	/** Returns strings that a graph with those ops may accept, the plainest first. */
	public static List<byte[]> strings(Set<String> ops) {
		if (ops.stream().anyMatch(op -> op.startsWith("ParseExample"))) {
			// An empty string is a valid tf.Example.
			return List.of(new byte[0]);
		}
		if (ops.stream().anyMatch(op -> op.matches("Decode(Image|Png|Jpeg)"))) {
			return Stream.of(IMAGE, COLOURED_IMAGE).map(Base64.getDecoder()::decode).toList();
		}
		return Stream.of("text", "the quick brown fox", "1", "Not bad, and a good price!")
			.map(text -> text.getBytes(StandardCharsets.UTF_8))
			.toList();
	}

}
