package io.tensorflux.internal.optimize;

import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.graph.GraphBody;

/** The arguments for which the rewrites hold. Nothing else checks them in a run. */
record DeclaredArguments(List<TensorSpec> specs) {

	private static final int LARGEST_BITS = Float.floatToIntBits((float) GuardPass.CHECKED);

	/**
	 * Floats are checked in an array of this size, where the JVM uses vector
	 * instructions.
	 */
	private static final int CHUNK = 256;

	/** Reads the first inputs of a graph. */
	static DeclaredArguments of(GraphBody body, int count) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		return new DeclaredArguments(body.inputs().subList(0, count).stream().map(name -> {
			NodeDef node = GraphBody.find(nodes, name);
			DType type = DType.find(node.getAttrOrThrow("dtype").getType()).orElse(null);
			return new TensorSpec(name, type, GraphBody.shape(node, 0));
		}).toList());
	}

	/**
	 * Tells whether the values are as declared, none is empty, and no float is huge or
	 * NaN.
	 */
	boolean accept(List<Tensor> values) {
		for (int i = 0; i < values.size(); i++) {
			if (values.get(i).size() == 0 || !this.specs.get(i).accepts(values.get(i))
					|| !hasOrdinaryFloats(values.get(i))) {
				return false;
			}
		}
		return true;
	}

	/** Checking here costs less than the ops that {@link GuardPass} would add. */
	private static boolean hasOrdinaryFloats(Tensor value) {
		if (value.type() != DType.FLOAT32) {
			return true;
		}
		// Without its sign, a float's bits are ordered as its size is, and a NaN's come
		// last. So a difference is negative for just the values that fail.
		IntBuffer bits = value.toBuffer().asIntBuffer();
		int[] chunk = new int[Math.min(bits.remaining(), CHUNK)];
		int[] differences = new int[chunk.length];
		while (bits.hasRemaining()) {
			int count = Math.min(bits.remaining(), chunk.length);
			bits.get(chunk, 0, count);
			for (int i = 0; i < count; i++) {
				differences[i] |= LARGEST_BITS - (chunk[i] & Integer.MAX_VALUE);
			}
		}
		int all = 0;
		for (int difference : differences) {
			all |= difference;
		}
		return all >= 0;
	}

	/** Tells the same of sets of values that will be joined along their first axis. */
	boolean acceptJoined(List<List<Tensor>> parts) {
		for (List<Tensor> part : parts) {
			if (!accept(part)) {
				return false;
			}
		}
		return parts.size() == 1 || this.specs.stream()
			.map(TensorSpec::shape)
			.allMatch(shape -> shape.isUnknown() || (shape.numDimensions() > 0 && shape.get(0) < 0));
	}

	boolean haveOpenLengths() {
		return this.specs.stream()
			.map(TensorSpec::shape)
			.anyMatch(shape -> !shape.isUnknown() && Arrays.stream(shape.asArray()).skip(1).anyMatch(size -> size < 0));
	}

}
