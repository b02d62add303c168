package io.tensorflux.test;

import java.util.Arrays;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.assertj.core.api.AbstractObjectAssert;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;

/**
 * AssertJ assertions for a {@link Tensor}. Import {@link #assertThat} statically, beside
 * AssertJ's own.
 */
public final class TensorAssert extends AbstractObjectAssert<TensorAssert, Tensor> {

	private static final int MAX_SHOWN = 5;

	private TensorAssert(Tensor actual) {
		super(actual, TensorAssert.class);
	}

	/** Starts assertions on a tensor. */
	public static TensorAssert assertThat(Tensor actual) {
		return new TensorAssert(actual);
	}

	/** Checks the element type. */
	public TensorAssert hasType(DType type) {
		isNotNull();
		if (this.actual.type() != type) {
			throw failure("Expected the type %s, but the tensor is %s", type, this.actual);
		}
		return this;
	}

	/** Checks the shape, in which -1 stands for any length. */
	public TensorAssert hasShape(long... shape) {
		isNotNull();
		if (!new TensorSpec("", null, Shape.of(shape)).accepts(this.actual)) {
			throw failure("Expected the shape %s, but the tensor is %s", Arrays.toString(shape), this.actual);
		}
		return this;
	}

	/**
	 * Checks type and shape, and that no element is further than the tolerance from the
	 * expected one. NaN equals NaN, and elements that are not floating-point must be
	 * equal. A failure shows where they differ.
	 */
	public TensorAssert isCloseTo(Tensor expected, double tolerance) {
		hasType(expected.type()).hasShape(expected.shape().asArray());
		Tensor found = this.actual.reshape(-1);
		Tensor wanted = expected.reshape(-1);
		int[] differing = IntStream.range(0, found.size())
			.filter(i -> !close(found.row(i), wanted.row(i), tolerance))
			.toArray();
		if (differing.length > 0) {
			throw failure("%s of %s elements differ by more than %s:%s", differing.length, found.size(), tolerance,
					Arrays.stream(differing)
						.limit(MAX_SHOWN)
						.mapToObj(i -> "\n  at " + position(i) + ": " + text(found.row(i)) + ", expected "
								+ text(wanted.row(i)))
						.collect(Collectors.joining()));
		}
		return this;
	}

	private static boolean close(Tensor a, Tensor b, double tolerance) {
		return a.type().isFloating()
				? Double.compare(a.toDouble(), b.toDouble()) == 0 || Math.abs(a.toDouble() - b.toDouble()) <= tolerance
				: a.equals(b);
	}

	private static String text(Tensor scalar) {
		return scalar.toString().substring(scalar.toString().indexOf(' ') + 1);
	}

	private String position(int index) {
		int[] position = new int[this.actual.rank()];
		for (int axis = position.length - 1, rest = index; axis >= 0; rest /= this.actual.dim(axis--)) {
			position[axis] = rest % this.actual.dim(axis);
		}
		return Arrays.toString(position);
	}

}
