package io.tensorflux.spi;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Set;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;

/**
 * Makes one row of inputs from a signature: zeros, and strings that its ops may accept.
 */
public final class MadeUpInputs {

	/** A PNG of one black pixel, which all image decoders take. */
	private static final String IMAGE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGNgYGAAAAAEAAH2FzhVAAAAAElFTkSuQmCC";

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
		// An empty string is a valid tf.Example.
		if (zeros.type() != DType.STRING || ops.stream().anyMatch(op -> op.startsWith("ParseExample"))) {
			return zeros;
		}
		byte[][] strings = new byte[zeros.size()][];
		Arrays.fill(strings, ops.stream().anyMatch(op -> op.matches("Decode(Image|Png|Jpeg)"))
				? Base64.getDecoder().decode(IMAGE) : "text".getBytes(StandardCharsets.UTF_8));
		return Tensor.ofByteStrings(strings).reshape(dims);
	}

}
