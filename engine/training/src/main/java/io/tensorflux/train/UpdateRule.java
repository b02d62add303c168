package io.tensorflux.train;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt64;

import io.tensorflux.DType;
import io.tensorflux.Initializer;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.state.DefaultVariable;
import io.tensorflux.internal.trace.Recorder;

/** The formula of an optimiser, with the variables that hold its state. */
interface UpdateRule {

	void apply(VariableUpdate update);

	/** Declares a variable of zeros beside each one, and returns the way to find it. */
	private static UnaryOperator<DefaultVariable<?>> slots(List<DefaultVariable<?>> variables, String suffix) {
		Map<DefaultVariable<?>, DefaultVariable<?>> slots = new HashMap<>();
		variables.forEach(variable -> slots.put(variable,
				variable.owner()
					.declare(variable.name() + "/" + suffix, variable.type(),
							Initializer.zeros(variable.shape().asArray()), false)));
		return variable -> Objects.requireNonNull(slots.get(variable));
	}

	static UpdateRule sgd() {
		return update -> {
			if (update.rows() == null) {
				update.applyKernel("ResourceApplyGradientDescent", update.rate(), update.gradient());
			}
			else {
				update.subtract(update.variable(), update.op("Mul", update.rate(), update.gradient()));
			}
		};
	}

	static UpdateRule momentum(List<DefaultVariable<?>> variables, double momentum) {
		UnaryOperator<DefaultVariable<?>> velocities = slots(variables, "momentum/velocity");
		return update -> {
			Operand<?> velocity = Recorder.of(update.tf()).resource(velocities.apply(update.variable()));
			Operand<?> rows = update.rows();
			if (rows == null) {
				update.applyKernel("ResourceApplyKerasMomentum", velocity, update.rate(), update.gradient(),
						update.number(momentum));
			}
			else {
				update.applyKernel("ResourceSparseApplyKerasMomentum", velocity, update.rate(), update.gradient(), rows,
						update.number(momentum));
			}
		};
	}

	/** Adam, which counts the steps of each variable apart. */
	static UpdateRule adam(List<DefaultVariable<?>> variables, double beta1, double beta2, double epsilon) {
		UnaryOperator<DefaultVariable<?>> means = slots(variables, "adam/m");
		UnaryOperator<DefaultVariable<?>> squares = slots(variables, "adam/v");
		Map<DefaultVariable<?>, TfVariable<TInt64>> counts = new HashMap<>();
		variables.forEach(variable -> counts.put(variable, stepCounter(variable, "adam")));
		return update -> {
			Ops tf = update.tf();
			TfVariable<TInt64> steps = Objects.requireNonNull(counts.get(update.variable()));
			steps.assignAdd(tf, tf.constant(1L));
			Operand<TFloat64> step = tf.dtypes.cast(steps.read(tf), TFloat64.class);
			Operand<?> power1 = update.cast(tf.math.pow(tf.constant(beta1), step));
			Operand<?> power2 = update.cast(tf.math.pow(tf.constant(beta2), step));
			DefaultVariable<?> mean = means.apply(update.variable());
			DefaultVariable<?> square = squares.apply(update.variable());
			if (update.rows() == null) {
				update.applyKernel("ResourceApplyAdam", Recorder.of(tf).resource(mean),
						Recorder.of(tf).resource(square), power1, power2, update.rate(), update.number(beta1),
						update.number(beta2), update.number(epsilon), update.gradient());
				return;
			}
			// TensorFlow has no kernel for some rows only, so this is the same formula in
			// plain ops.
			Operand<?> one = update.number(1);
			Operand<?> rate = update.op("RealDiv",
					update.op("Mul", update.rate(), update.op("Sqrt", update.op("Sub", one, power2))),
					update.op("Sub", one, power1));
			Operand<?> direction = moveTowards(update, mean, update.gradient(), beta1);
			Operand<?> size = update.op("Sqrt",
					moveTowards(update, square, update.op("Square", update.gradient()), beta2));
			update.subtract(update.variable(), update.op("RealDiv", update.op("Mul", rate, direction),
					update.op("AddV2", size, update.number(epsilon))));
		};
	}

	/** Declares a count of steps that is named after a variable. */
	static TfVariable<TInt64> stepCounter(DefaultVariable<?> variable, String purpose) {
		return variable.owner()
			.declare(variable.name() + "/" + purpose + "/steps", DType.INT64, Initializer.zeros(), false);
	}

	/** Updates a moving average, and returns its new value. */
	private static Operand<?> moveTowards(VariableUpdate update, DefaultVariable<?> average, Operand<?> value,
			double decay) {
		Operand<?> old = update.read(average);
		Operand<?> change = update.op("Mul", update.op("Sub", old, value), update.number(1 - decay));
		update.subtract(average, change);
		return update.op("Sub", old, change);
	}

}
