package io.tensorflux.internal.optimize;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphBody;

/**
 * A tensor that is the same in every call. Exactly one of the last two is present.
 *
 * @param literal a small value on the heap, which the graph itself will hold
 * @param stored a large weight, which stays in native memory and is shared with its model
 */
public record FrozenValue(DataType type, Shape shape, @Nullable Tensor literal, @Nullable StoredWeight stored) {

	/** TensorFlow copies a graph several times, so a literal in it must be this small. */
	private static final long LITERAL_BYTES = 16 << 10;

	/** A vector may be longer, since the passes compute with biases and scales. */
	static final long LITERAL_VECTOR_SIZE = 16 << 10;

	public static FrozenValue of(Tensor value) {
		return new FrozenValue(value.type().dataType(), value.shape(), value, null);
	}

	static FrozenValue inPlace(StoredWeight weight) {
		return new FrozenValue(weight.type(), GraphBody.shape(weight.definition(), 0), null, weight);
	}

	/** Reads a small weight to the heap, and leaves a large one where it is. */
	static FrozenValue of(StoredWeight weight) {
		FrozenValue whole = inPlace(weight);
		boolean small = whole.bytes() < LITERAL_BYTES
				|| (whole.shape.numDimensions() == 1 && whole.shape.size() <= LITERAL_VECTOR_SIZE);
		return (small && DType.find(whole.type).filter(type -> type != DType.STRING).isPresent()) ? of(weight.read())
				: whole;
	}

	public long bytes() {
		return this.shape.size() * DType.find(this.type).map(DType::byteSize).orElse(0);
	}

}
