package io.tensorflux.train;

import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat64;
import org.tensorflow.types.TInt64;

import io.tensorflux.Autodiff;
import io.tensorflux.ConfigurationException;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.state.DefaultVariable;

/**
 * Updates variables from gradients, with Keras's formulas. Its state is in variables of
 * the same context, named after those that it trains, so checkpoints hold it. Two
 * optimisers of one kind thus share the state of a variable that both train. Adam counts
 * the steps of each variable apart, so one can join later. Safe to share between
 * functions and threads.
 */
public final class Optimizer {

	private final List<DefaultVariable<?>> variables;

	private final UpdateRule rule;

	private final Settings settings;

	private Optimizer(List<DefaultVariable<?>> variables, UpdateRule rule, Settings settings) {
		this.variables = variables;
		this.rule = rule;
		this.settings = settings;
	}

	/**
	 * Makes plain gradient descent for the trainable ones among these variables. Of a
	 * variable that was only gathered from, it touches only those rows.
	 */
	public static Optimizer sgd(List<? extends TfVariable<?>> variables, double rate) {
		return new Optimizer(trainable(variables), UpdateRule.sgd(), Settings.of(rate, 0, true));
	}

	/** Makes gradient descent with momentum, often 0.9. */
	public static Optimizer momentum(List<? extends TfVariable<?>> variables, double rate, double momentum) {
		Settings settings = Settings.of(rate, 0, false);
		List<DefaultVariable<?>> trained = trainable(variables);
		return new Optimizer(trained, UpdateRule.momentum(trained, NumberChecks.fraction("momentum", momentum)),
				settings);
	}

	/** Makes Adam with the decays 0.9 and 0.999 and an epsilon of 1e-7. */
	public static Optimizer adam(List<? extends TfVariable<?>> variables, double rate) {
		return adam(variables, rate, 0.9, 0.999, 1e-7);
	}

	/** Makes Adam. */
	public static Optimizer adam(List<? extends TfVariable<?>> variables, double rate, double beta1, double beta2,
			double epsilon) {
		return adamW(variables, rate, 0, beta1, beta2, epsilon);
	}

	/**
	 * Makes AdamW: Adam, which before each step also shrinks each weight by the rate
	 * times the decay, often 0.004.
	 */
	public static Optimizer adamW(List<? extends TfVariable<?>> variables, double rate, double weightDecay) {
		return adamW(variables, rate, weightDecay, 0.9, 0.999, 1e-7);
	}

	/** Makes AdamW with other decays of the moments, and another epsilon. */
	public static Optimizer adamW(List<? extends TfVariable<?>> variables, double rate, double weightDecay,
			double beta1, double beta2, double epsilon) {
		Settings settings = Settings.of(rate,
				(weightDecay != 0) ? NumberChecks.positive("weight decay", weightDecay) : 0, false);
		List<DefaultVariable<?>> trained = trainable(variables);
		return new Optimizer(trained, UpdateRule.adam(trained, NumberChecks.fraction("beta1", beta1),
				NumberChecks.fraction("beta2", beta2), NumberChecks.positive("epsilon", epsilon)), settings);
	}

	/**
	 * Returns an optimiser with the same state that first limits each element of each
	 * gradient to plus or minus this.
	 */
	public Optimizer withClipValue(double limit) {
		Settings old = this.settings;
		return with(new Settings(old.rate, old.weightDecay, old.sparse, NumberChecks.positive("clipping limit", limit),
				old.clipNorm));
	}

	/**
	 * Returns an optimiser with the same state that first scales all gradients down
	 * together, so that their joint norm is at most this, as Keras's
	 * {@code global_clipnorm} does.
	 */
	public Optimizer withGlobalClipNorm(double limit) {
		Settings old = this.settings;
		return with(new Settings(old.rate, old.weightDecay, old.sparse, old.clipValue,
				NumberChecks.positive("clipping limit", limit)));
	}

	/**
	 * Returns an optimiser with the same state that leaves the rows of an embedding
	 * alone, with their moments, in a step that did not gather them. A step then costs
	 * what its batch touches. Without this, momentum and Adam go on moving such rows, as
	 * they do in Keras.
	 * <p>
	 * The gradient of a gather is sparse only on the first axis. It becomes dense if you
	 * compute with it, inside a branch or loop, or if the table is also read whole.
	 */
	public Optimizer withSparseUpdates() {
		Settings old = this.settings;
		return with(new Settings(old.rate, old.weightDecay, true, old.clipValue, old.clipNorm));
	}

	/**
	 * Returns an optimiser with the same state whose rate is multiplied by the schedule.
	 * It counts its steps in a variable.
	 */
	public Optimizer withSchedule(Schedule schedule) {
		Settings old = this.settings;
		TfVariable<TInt64> steps = UpdateRule.stepCounter(this.variables.get(0), "schedule");
		return with(new Settings(tf -> {
			Operand<TFloat64> factor = schedule.factor(tf, steps.read(tf));
			steps.assignAdd(tf, tf.constant(1L));
			return tf.math.mul(old.rate.apply(tf), factor);
		}, old.weightDecay, old.sparse, old.clipValue, old.clipNorm));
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
			throw SourceLines.mistake("The optimiser at {line} has %s variables, but got %s gradients."
				.formatted(this.variables.size(), gradients.size()), "Pass one for each of variables().");
		}
		Operand<TFloat64> rate = this.settings.rate.apply(tf);
		List<VariableUpdate> updates = IntStream.range(0, gradients.size())
			.mapToObj(i -> VariableUpdate.of(tf, this.variables.get(i), gradients.get(i), rate, this.settings.sparse))
			.map(update -> update.clipped(this.settings.clipValue))
			.toList();
		for (VariableUpdate update : (this.settings.clipNorm > 0) ? scaledTogether(tf, updates) : updates) {
			if (this.settings.weightDecay > 0) {
				update.subtract(update.variable(), update.op("Mul", update.read(update.variable()),
						update.op("Mul", update.rate(), update.number(this.settings.weightDecay))));
			}
			this.rule.apply(update);
		}
	}

	private List<VariableUpdate> scaledTogether(Ops tf, List<VariableUpdate> updates) {
		Operand<TFloat64> norm = tf.math.sqrt(tf.math.mul(tf.constant(2.0),
				tf.math.addN(updates.stream()
					.<Operand<TFloat64>>map(update -> tf.nn.l2Loss(tf.dtypes.cast(update.gradient(), TFloat64.class)))
					.toList())));
		Operand<TFloat64> limit = tf.constant(this.settings.clipNorm);
		Operand<TFloat64> scale = tf.math.div(limit, tf.math.maximum(norm, limit));
		return updates.stream()
			.map(update -> update.with(update.op("Mul", update.gradient(), update.cast(scale))))
			.toList();
	}

	private Optimizer with(Settings changed) {
		return new Optimizer(this.variables, this.rule, changed);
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

	/** A limit or a decay of zero means none. */
	private record Settings(Function<Ops, Operand<TFloat64>> rate, double weightDecay, boolean sparse, double clipValue,
			double clipNorm) {

		static Settings of(double rate, double weightDecay, boolean sparse) {
			NumberChecks.positive("learning rate", rate);
			return new Settings(tf -> tf.constant(rate), weightDecay, sparse, 0, 0);
		}

	}

}
