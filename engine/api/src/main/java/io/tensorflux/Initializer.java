package io.tensorflux;

import java.util.Arrays;
import java.util.Random;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/**
 * Makes a variable's first value. The seeded ones give the same numbers on every machine.
 */
@FunctionalInterface
public interface Initializer {

	/**
	 * Returns a value of that type. It is asked again after {@link TfContext#reset()}.
	 */
	Tensor create(DType type);

	/** Gives zeros. */
	static Initializer zeros(long... shape) {
		return type -> Tensor.zeros(type, shape);
	}

	/** Draws evenly from {@code low} up to {@code high}. */
	static Initializer uniform(long seed, double low, double high, long... shape) {
		return random(seed, shape, random -> low + (high - low) * random.nextDouble());
	}

	/** Draws from a normal distribution around zero. */
	static Initializer normal(long seed, double deviation, long... shape) {
		return random(seed, shape, random -> deviation * random.nextGaussian());
	}

	/**
	 * Draws as Keras does for kernels, whose last two dimensions are the inputs and the
	 * outputs.
	 */
	static Initializer glorotUniform(long seed, long... shape) {
		int rank = shape.length;
		double fans = (rank < 2) ? 2.0 * Dims.elementCount(shape)
				: Dims.elementCount(Arrays.copyOf(shape, rank - 2)) * (double) (shape[rank - 2] + shape[rank - 1]);
		double limit = Math.sqrt(6 / fans);
		return uniform(seed, -limit, limit, shape);
	}

	private static Initializer random(long seed, long[] shape, ToDoubleFunction<Random> draw) {
		return type -> {
			Random random = new Random(seed);
			return Tensor
				.of(DoubleStream.generate(() -> draw.applyAsDouble(random)).limit(Dims.elementCount(shape)).toArray())
				.reshape(shape)
				.cast(type);
		};
	}

}
