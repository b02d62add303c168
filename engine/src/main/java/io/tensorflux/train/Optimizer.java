package io.tensorflux.train;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;

import io.tensorflux.Autodiff;
import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.Initializer;
import io.tensorflux.Tensor;
import io.tensorflux.TfOperands;
import io.tensorflux.TfVariable;
import io.tensorflux.TraceException;
import io.tensorflux.internal.state.DefaultVariable;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.internal.trace.Resource;
import io.tensorflux.internal.trace.SourceLines;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt64;

/**
 * Updates variables from gradients, with Keras's formulas. Its state is in variables of
 * the same context, named after those that it trains, so checkpoints hold it. Two
 * optimisers of one kind thus share the state of a variable that both train. Adam counts
 * the steps of each variable apart, so one can join later. Safe to share between
 * functions and threads.
 */
public final class Optimizer {

	private final List<DefaultVariable<?>> variables;

	private final Rule rule;

	private final double clipValue;

	private final double clipNorm;

	private Optimizer(List<DefaultVariable<?>> variables, Rule rule, double clipValue, double clipNorm) {
		this.variables = variables;
		this.rule = rule;
		this.clipValue = clipValue;
		this.clipNorm = clipNorm;
	}

	/** Makes plain gradient descent for the trainable ones among these variables. */
	public static Optimizer sgd(List<? extends TfVariable<?>> variables, double rate) {
		positive("learning rate", rate);
		return new Optimizer(trainable(variables),
				(tf, variable, gradient) -> variable.start(tf, "ResourceApplyGradientDescent")
					.inputs(number(tf, rate, variable), gradient),
				0, 0);
	}

	/** Makes gradient descent with momentum, often 0.9. */
	public static Optimizer momentum(List<? extends TfVariable<?>> variables, double rate, double momentum) {
		positive("learning rate", rate);
		fraction("momentum", momentum);
		List<DefaultVariable<?>> trained = trainable(variables);
		Map<DefaultVariable<?>, Resource> velocities = slots(trained, "momentum/velocity");
		return new Optimizer(trained,
				(tf, variable, gradient) -> variable.start(tf, "ResourceApplyKerasMomentum")
					.inputs(slot(tf, velocities, variable), number(tf, rate, variable), gradient,
							number(tf, momentum, variable)),
				0, 0);
	}

	/** Makes Adam with the decays 0.9 and 0.999 and an epsilon of 1e-7. */
	public static Optimizer adam(List<? extends TfVariable<?>> variables, double rate) {
		return adam(variables, rate, 0.9, 0.999, 1e-7);
	}

	/** Makes Adam. */
	public static Optimizer adam(List<? extends TfVariable<?>> variables, double rate, double beta1, double beta2,
			double epsilon) {
		positive("learning rate", rate);
		positive("epsilon", epsilon);
		fraction("beta1", beta1);
		fraction("beta2", beta2);
		List<DefaultVariable<?>> trained = trainable(variables);
		Map<DefaultVariable<?>, Resource> means = slots(trained, "adam/m");
		Map<DefaultVariable<?>, Resource> squares = slots(trained, "adam/v");
		Map<DefaultVariable<?>, TfVariable<TInt64>> counts = trained.stream()
			.collect(Collectors.toMap(variable -> variable, variable -> variable.owner()
				.<TInt64>declare(variable.name() + "/adam/steps", DType.INT64, Initializer.zeros(), false)));
		return new Optimizer(trained, (tf, variable, gradient) -> {
			TfVariable<TInt64> steps = Objects.requireNonNull(counts.get(variable));
			steps.assignAdd(tf, tf.constant(1L));
			Operand<TFloat64> step = tf.dtypes.cast(steps.read(tf), TFloat64.class);
			Operand<?> power1 = tf.math.pow(tf.constant(beta1), step);
			Operand<?> power2 = tf.math.pow(tf.constant(beta2), step);
			return variable.start(tf, "ResourceApplyAdam")
				.inputs(slot(tf, means, variable), slot(tf, squares, variable), cast(tf, power1, variable.type()),
						cast(tf, power2, variable.type()), number(tf, rate, variable), number(tf, beta1, variable),
						number(tf, beta2, variable), number(tf, epsilon, variable), gradient);
		}, 0, 0);
	}

	/**
	 * Returns an optimiser with the same state that first limits each element of each
	 * gradient to plus or minus this.
	 */
	public Optimizer withClipValue(double limit) {
		return new Optimizer(this.variables, this.rule, positive("clipping limit", limit), this.clipNorm);
	}

	/**
	 * Returns an optimiser with the same state that first scales all gradients down
	 * together, so that their joint norm is at most this, as Keras's
	 * {@code global_clipnorm} does.
	 */
	public Optimizer withGlobalClipNorm(double limit) {
		return new Optimizer(this.variables, this.rule, this.clipValue, positive("clipping limit", limit));
	}

	/** Returns the variables that it trains. */
	public List<TfVariable<?>> variables() {
		return List.copyOf(this.variables);
	}

	/**
	 * Takes one step against the gradient of a loss, which must depend on all its
	 * variables.
	 */
	public void minimize(Ops tf, Operand<?> loss) {
		apply(tf, Autodiff.gradients(tf, loss, this.variables).toList());
	}

	/** Takes one step with a gradient for each of {@link #variables()}. */
	public void apply(Ops tf, List<? extends Operand<?>> gradients) {
		if (gradients.size() != this.variables.size()) {
			throw new TraceException("The optimiser at %s has %s variables, but got %s gradients."
				.formatted(SourceLines.current(), this.variables.size(), gradients.size()),
					"Pass one for each of variables().");
		}
		List<Operand<?>> clipped = new ArrayList<>();
		for (int i = 0; i < gradients.size(); i++) {
			DefaultVariable<?> variable = this.variables.get(i);
			Operand<?> gradient = variable.checked(gradients.get(i));
			clipped.add(
					(this.clipValue > 0) ? OpRequest
						.of(tf, "ClipByValue", gradient, number(tf, -this.clipValue, variable),
								number(tf, this.clipValue, variable))
						.first() : gradient);
		}
		if (this.clipNorm > 0) {
			Operand<TFloat64> norm = tf.math.sqrt(tf.math.mul(tf.constant(2.0),
					tf.math.addN(clipped.stream()
						.<Operand<TFloat64>>map(gradient -> tf.nn.l2Loss(tf.dtypes.cast(gradient, TFloat64.class)))
						.toList())));
			Operand<TFloat64> scale = tf.math.div(tf.constant(this.clipNorm),
					tf.math.maximum(norm, tf.constant(this.clipNorm)));
			clipped.replaceAll(gradient -> OpRequest
				.of(tf, "Mul", gradient, cast(tf, scale, DType.find(gradient.asOutput().dataType()).orElseThrow()))
				.first());
		}

		for (int i = 0; i < clipped.size(); i++) {
			this.variables.get(i)
				.update(tf, this.rule.update(tf, this.variables.get(i), clipped.get(i)).attr("use_locking", true));
		}
	}

	private static List<DefaultVariable<?>> trainable(List<? extends TfVariable<?>> variables) {
		List<DefaultVariable<?>> trained = variables.stream()
			.filter(TfVariable::isTrainable)
			.<DefaultVariable<?>>map(DefaultVariable::of)
			.distinct()
			.toList();
		if (trained.isEmpty()) {
			throw new ConfigurationException("The optimiser has no trainable variables.",
					"Create the variables first, and pass them to it.");
		}
		return trained;
	}

	private static Map<DefaultVariable<?>, Resource> slots(List<DefaultVariable<?>> variables, String suffix) {
		return variables.stream()
			.collect(Collectors.toMap(variable -> variable,
					variable -> variable.owner()
						.declare(variable.name() + "/" + suffix, variable.type(),
								Initializer.zeros(variable.shape().asArray()), false)));
	}

	private static Operand<?> slot(Ops tf, Map<DefaultVariable<?>, Resource> slots, DefaultVariable<?> variable) {
		return Recorder.of(tf).resource(Objects.requireNonNull(slots.get(variable)));
	}

	private static Operand<?> number(Ops tf, double value, DefaultVariable<?> like) {
		return TfOperands.constant(tf, Tensor.scalar(value).cast(like.type()));
	}

	private static Operand<?> cast(Ops tf, Operand<?> value, DType type) {
		return OpRequest.of(tf, "Cast", value).attr("DstT", type.dataType()).first();
	}

	private static double positive(String name, double value) {
		if (!Double.isFinite(value) || value <= 0) {
			throw new ConfigurationException("The " + name + " is " + value + ".", "Give a number above zero.");
		}
		return value;
	}

	private static void fraction(String name, double value) {
		if (Double.isNaN(value) || value < 0 || value >= 1) {
			throw new ConfigurationException("The " + name + " is " + value + ".",
					"Give a number from 0 up to, but without, 1.");
		}
	}

	/** Describes the op that updates one variable. */
	@FunctionalInterface
	private interface Rule {

		OpRequest update(Ops tf, DefaultVariable<?> variable, Operand<?> gradient);

	}

}
