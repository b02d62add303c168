package io.tensorflux.train;

import java.util.function.BiFunction;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.family.TNumber;

/**
 * How the learning rate changes over the steps, as a factor on the optimiser's rate. The
 * first step has the number 0.
 *
 * @see Optimizer#withSchedule
 */
public final class Schedule {

	private final BiFunction<Ops, Operand<TFloat64>, Operand<TFloat64>> formula;

	private Schedule(BiFunction<Ops, Operand<TFloat64>, Operand<TFloat64>> formula) {
		this.formula = formula;
	}

	/** Keeps the rate as it is. Use it for a warm-up alone. */
	public static Schedule constant() {
		return new Schedule((tf, step) -> tf.constant(1.0));
	}

	/** Lowers the rate smoothly, by that factor in each stretch of that many steps. */
	public static Schedule exponentialDecay(int steps, double factor) {
		NumberChecks.count("number of steps", steps);
		NumberChecks.positive("factor", factor);
		return new Schedule(
				(tf, step) -> tf.math.pow(tf.constant(factor), tf.math.div(step, tf.constant((double) steps))));
	}

	/** Multiplies the rate by that factor after each stretch of that many steps. */
	public static Schedule stepDecay(int steps, double factor) {
		Schedule smooth = exponentialDecay(steps, factor);
		return new Schedule((tf, step) -> smooth.formula.apply(tf,
				tf.math.sub(step, tf.math.floorMod(step, tf.constant((double) steps)))));
	}

	/** Lowers the rate to zero in that many steps, along half a cosine wave. */
	public static Schedule cosineDecay(int steps) {
		NumberChecks.count("number of steps", steps);
		return new Schedule((tf, step) -> {
			Operand<TFloat64> angle = tf.math.mul(tf.math.minimum(step, tf.constant((double) steps)),
					tf.constant(Math.PI / steps));
			return tf.math.mul(tf.constant(0.5), tf.math.add(tf.constant(1.0), tf.math.cos(angle)));
		});
	}

	/**
	 * Returns a schedule that rises evenly from zero for that many steps, and then starts
	 * on this one.
	 */
	public Schedule afterWarmUp(int steps) {
		NumberChecks.count("number of steps", steps);
		return new Schedule((tf, step) -> {
			Operand<TFloat64> length = tf.constant((double) steps);
			Operand<TFloat64> later = this.formula.apply(tf,
					tf.math.maximum(tf.math.sub(step, length), tf.constant(0.0)));
			return tf.math.mul(later, tf.math.div(tf.math.minimum(step, length), length));
		});
	}

	/** Returns the factor for a step. */
	Operand<TFloat64> factor(Ops tf, Operand<? extends TNumber> step) {
		return this.formula.apply(tf, tf.dtypes.cast(step, TFloat64.class));
	}

}
