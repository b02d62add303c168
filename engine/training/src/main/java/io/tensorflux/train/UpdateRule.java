package io.tensorflux.train;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt64;

import io.tensorflux.DType;
import io.tensorflux.Initializer;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.state.DefaultVariable;

/** The formula of an optimiser, with the variables that hold its state. */
interface UpdateRule {

	void apply(Update update);

	private static Function<DefaultVariable<?>, DefaultVariable<?>> slots(List<DefaultVariable<?>> variables,
			String suffix) {
		Map<DefaultVariable<?>, DefaultVariable<?>> slots = new HashMap<>();
		variables.forEach(variable -> slots.put(variable,
				variable.owner()
					.declare(variable.name() + "/" + suffix, variable.type(),
							Initializer.zeros(variable.shape().asArray()), false)));
		return variable -> Objects.requireNonNull(slots.get(variable));
	}

	/** Plain gradient descent. */
	final class Sgd implements UpdateRule {

		@Override
		public void apply(Update update) {
			if (update.rows() == null) {
				update.applyKernel("ResourceApplyGradientDescent", update.rate(), update.gradient());
			}
			else {
				update.subtract(update.variable(), update.op("Mul", update.rate(), update.gradient()));
			}
		}

	}

	/** Gradient descent with momentum. */
	final class Momentum implements UpdateRule {

		private final Function<DefaultVariable<?>, DefaultVariable<?>> velocities;

		private final double momentum;

		Momentum(List<DefaultVariable<?>> variables, double momentum) {
			this.velocities = slots(variables, "momentum/velocity");
			this.momentum = momentum;
		}

		@Override
		public void apply(Update update) {
			Operand<?> velocity = update.handle(this.velocities.apply(update.variable()));
			Operand<?> rows = update.rows();
			if (rows == null) {
				update.applyKernel("ResourceApplyKerasMomentum", velocity, update.rate(), update.gradient(),
						update.number(this.momentum));
			}
			else {
				update.applyKernel("ResourceSparseApplyKerasMomentum", velocity, update.rate(), update.gradient(), rows,
						update.number(this.momentum));
			}
		}

	}

	/** Adam. It counts the steps of each variable apart. */
	final class Adam implements UpdateRule {

		private final Function<DefaultVariable<?>, DefaultVariable<?>> means;

		private final Function<DefaultVariable<?>, DefaultVariable<?>> squares;

		private final Map<DefaultVariable<?>, TfVariable<TInt64>> counts = new HashMap<>();

		private final double beta1;

		private final double beta2;

		private final double epsilon;

		Adam(List<DefaultVariable<?>> variables, double beta1, double beta2, double epsilon) {
			this.means = slots(variables, "adam/m");
			this.squares = slots(variables, "adam/v");
			variables.forEach(variable -> this.counts.put(variable, variable.owner()
				.declare(variable.name() + "/adam/steps", DType.INT64, Initializer.zeros(), false)));
			this.beta1 = beta1;
			this.beta2 = beta2;
			this.epsilon = epsilon;
		}

		@Override
		public void apply(Update update) {
			Ops tf = update.tf();
			TfVariable<TInt64> steps = Objects.requireNonNull(this.counts.get(update.variable()));
			steps.assignAdd(tf, tf.constant(1L));
			Operand<TFloat64> step = tf.dtypes.cast(steps.read(tf), TFloat64.class);
			Operand<?> power1 = update.cast(tf.math.pow(tf.constant(this.beta1), step));
			Operand<?> power2 = update.cast(tf.math.pow(tf.constant(this.beta2), step));
			DefaultVariable<?> mean = this.means.apply(update.variable());
			DefaultVariable<?> square = this.squares.apply(update.variable());
			if (update.rows() == null) {
				update.applyKernel("ResourceApplyAdam", update.handle(mean), update.handle(square), power1, power2,
						update.rate(), update.number(this.beta1), update.number(this.beta2),
						update.number(this.epsilon), update.gradient());
				return;
			}
			// TensorFlow has no kernel for some rows only, so this is the same formula in
			// plain ops.
			Operand<?> one = update.number(1);
			Operand<?> rate = update.op("RealDiv",
					update.op("Mul", update.rate(), update.op("Sqrt", update.op("Sub", one, power2))),
					update.op("Sub", one, power1));
			Operand<?> direction = moveTowards(update, mean, update.gradient(), this.beta1);
			Operand<?> size = update.op("Sqrt",
					moveTowards(update, square, update.op("Square", update.gradient()), this.beta2));
			update.subtract(update.variable(), update.op("RealDiv", update.op("Mul", rate, direction),
					update.op("AddV2", size, update.number(this.epsilon))));
		}

		/** Updates a moving average, and returns its new value. */
		private static Operand<?> moveTowards(Update update, DefaultVariable<?> average, Operand<?> value,
				double decay) {
			Operand<?> old = update.read(average);
			Operand<?> change = update.op("Mul", update.op("Sub", old, value), update.number(1 - decay));
			update.subtract(average, change);
			return update.op("Sub", old, change);
		}

	}

}
