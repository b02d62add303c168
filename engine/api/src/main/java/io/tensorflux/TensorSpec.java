package io.tensorflux;

import java.util.Arrays;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/**
 * What one input or output of a function looks like.
 *
 * @param name the name that callers use
 * @param type the element type, or null where a traced function takes any
 * @param shape the shape, with -1 for a dimension of any length, or
 * {@link Shape#unknown()} for any rank
 */
public record TensorSpec(String name, @Nullable DType type, Shape shape) {

	/** Describes a tensor of known rank. No dimensions means a scalar. */
	public static TensorSpec of(String name, DType type, long... shape) {
		return new TensorSpec(name, type, Shape.of(shape.clone()));
	}

	/** Tells whether the tensor has this type and a shape that fits. */
	public boolean accepts(Tensor tensor) {
		if (this.type != null && this.type != tensor.type()) {
			return false;
		}
		if (this.shape.isUnknown()) {
			return true;
		}
		boolean fits = this.shape.numDimensions() == tensor.rank();
		for (int axis = 0; fits && axis < tensor.rank(); axis++) {
			long length = this.shape.get(axis);
			fits = length < 0 || length == tensor.dim(axis);
		}
		return fits;
	}

	/** Unlike {@link Shape#equals}, takes two unknown dimensions as equal. */
	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof TensorSpec that && this.name.equals(that.name) && this.type == that.type
				&& Arrays.equals(this.shape.asArray(), that.shape.asArray());
	}

	@Override
	public int hashCode() {
		return Objects.hash(this.name, this.type, Arrays.hashCode(this.shape.asArray()));
	}

	/** Prints as {@code pixels: float32[-1, 784]}; an unknown rank is {@code [...]}. */
	@Override
	public String toString() {
		return this.name + ": " + Objects.toString(this.type, "any")
				+ (this.shape.isUnknown() ? "[...]" : Arrays.toString(this.shape.asArray()));
	}
}
