package io.tensorflux.train;

import java.util.List;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;

/**
 * A plan for training: a step, its batches, and when to validate, save and stop. It is
 * immutable. Run it as a Flux with {@code TfOperators.fit}, or on this thread with
 * {@link #stream()}.
 * <p>
 * A batch's tensors go to a function by name if they have its inputs' names, and
 * otherwise by position. A function's loss is its output named {@code loss}, or else its
 * first.
 */
public final class Training {

	final GraphFunction step;

	final IntFunction<? extends Stream<Tensors>> batches;

	final Options options;

	private Training(GraphFunction step, IntFunction<? extends Stream<Tensors>> batches, Options options) {
		this.step = step;
		this.batches = batches;
		this.options = options;
	}

	/**
	 * Plans one epoch.
	 * @param step takes a batch, updates the variables and returns the loss
	 * @param batches gives the batches of an epoch, whose number counts from 1. To resume
	 * in the middle of one, the same number must give the same batches, so seed any
	 * shuffling with it. Each stream is closed.
	 */
	public static Training of(GraphFunction step, IntFunction<? extends Stream<Tensors>> batches) {
		return new Training(step, batches, new Options(1, null, 0, null, 0));
	}

	/** Sets the number of epochs, with those before a restart. */
	public Training epochs(int count) {
		Options old = this.options;
		return with(new Options(NumberChecks.count("number of epochs", count), old.validation, old.patience,
				old.checkpoints, old.stepsPerSave));
	}

	/**
	 * Validates after each epoch. The loss is the mean over all rows.
	 * @param evaluate takes a batch and returns the loss. For metrics it also has outputs
	 * named {@code labels} and {@code scores}.
	 */
	public Training validation(GraphFunction evaluate, Supplier<? extends Stream<Tensors>> validationBatches,
			Metric... metrics) {
		Options old = this.options;
		return with(new Options(old.epochs, new Validation(evaluate, validationBatches, List.of(metrics)), old.patience,
				old.checkpoints, old.stepsPerSave));
	}

	/**
	 * Stops once that many epochs in a row have not lowered the best loss so far: the
	 * validation's, if there is one. The variables keep their last values.
	 */
	public Training stopEarly(int patience) {
		Options old = this.options;
		return with(new Options(old.epochs, old.validation, NumberChecks.count("patience", patience), old.checkpoints,
				old.stepsPerSave));
	}

	/**
	 * Saves after each epoch and each time that many steps have passed, and resumes from
	 * the latest checkpoint if there is one. A training that has ended then has nothing
	 * left to do.
	 */
	public Training checkpoints(Checkpoints checkpoints, int stepsPerSave) {
		Options old = this.options;
		return with(new Options(old.epochs, old.validation, old.patience, checkpoints,
				NumberChecks.count("number of steps between saves", stepsPerSave)));
	}

	/**
	 * Returns a run, which trains as its elements are taken: one after each step, and one
	 * more after each epoch. Close it if you stop early. A loss that is NaN or infinite
	 * ends it with a {@link TfException}, before anything more is saved.
	 */
	public Stream<TrainingProgress> stream() {
		TrainingRun run = new TrainingRun(this);
		return StreamSupport.stream(run, false).onClose(run::close);
	}

	private Training with(Options changed) {
		return new Training(this.step, this.batches, changed);
	}

	/** A patience of zero means no early stop. */
	record Options(int epochs, @Nullable Validation validation, int patience, @Nullable Checkpoints checkpoints,
			int stepsPerSave) {
	}

}
