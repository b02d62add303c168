package io.tensorflux.train;

import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Spliterators;
import java.util.function.Consumer;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.store.VariableFiles;
import io.tensorflux.spi.ContextOwned;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;

/**
 * One run of a {@link Training}. Each element that is asked for takes one step, or ends
 * an epoch.
 */
final class TrainingRun extends Spliterators.AbstractSpliterator<TrainingProgress> implements ContextOwned {

	/**
	 * The key under which a checkpoint holds the six fields below, as float64 and in
	 * their order. Its last part is the version of that format.
	 */
	private static final String POSITION = VariableFiles.NOTE_PREFIX + "training/1";

	private int finishedEpochs;

	private long steps;

	private long stepsInEpoch;

	private double lossSum;

	private double bestLoss = Double.POSITIVE_INFINITY;

	private int epochsWithoutGain;

	private final Training plan;

	private boolean started;

	private @Nullable Stream<Tensors> epoch;

	private Iterator<Tensors> batches = Collections.emptyIterator();

	TrainingRun(Training plan) {
		super(Long.MAX_VALUE, ORDERED | NONNULL);
		this.plan = plan;
	}

	@Override
	public boolean tryAdvance(Consumer<? super TrainingProgress> action) {
		TrainingProgress progress;
		// A run that was cancelled may still be in its last step when the next one
		// starts.
		synchronized (this.plan) {
			resumeOnce();
			Training.Options options = this.plan.options;
			if (this.finishedEpochs >= options.epochs()
					|| (options.patience() > 0 && this.epochsWithoutGain >= options.patience())) {
				return false;
			}
			if (this.epoch == null) {
				this.epoch = this.plan.batches.apply(this.finishedEpochs + 1);
				this.batches = this.epoch.skip(this.stepsInEpoch).iterator();
			}
			progress = this.batches.hasNext() ? step() : endEpoch();
		}
		action.accept(progress);
		return true;
	}

	@Override
	public @Nullable ManagedContext context() {
		return (this.plan.step instanceof ManagedFunction managed) ? managed.context() : null;
	}

	void close() {
		Optional.ofNullable(this.epoch).ifPresent(Stream::close);
		this.epoch = null;
	}

	private TrainingProgress step() {
		double loss = Validation.loss(this.plan.step, Validation.call(this.plan.step, this.batches.next()));
		if (!Double.isFinite(loss)) {
			throw new TfException(StatusCode.FAILED_PRECONDITION,
					"The loss of step " + (this.steps + 1) + " is " + loss + ".",
					"Lower the learning rate, or clip the gradients, and check the batch for NaN.");
		}
		this.steps++;
		this.stepsInEpoch++;
		this.lossSum += loss;
		if (this.plan.options.checkpoints() != null && this.steps % this.plan.options.stepsPerSave() == 0) {
			save();
		}
		return new TrainingProgress(this.finishedEpochs + 1, this.steps, loss, false, Map.of());
	}

	private TrainingProgress endEpoch() {
		close();
		if (this.stepsInEpoch == 0) {
			throw new InvalidInputException("Epoch " + (this.finishedEpochs + 1) + " has no batches.",
					"Give each epoch a new stream with at least one.");
		}
		double meanLoss = this.lossSum / this.stepsInEpoch;
		Map<String, Double> validation = Optional.ofNullable(this.plan.options.validation())
			.map(Validation::run)
			.orElse(Map.of());
		double judged = validation.getOrDefault(Validation.LOSS, meanLoss);
		this.epochsWithoutGain = (judged < this.bestLoss) ? 0 : this.epochsWithoutGain + 1;
		this.bestLoss = (judged < this.bestLoss) ? judged : this.bestLoss;
		this.finishedEpochs++;
		this.stepsInEpoch = 0;
		this.lossSum = 0;
		save();
		return new TrainingProgress(this.finishedEpochs, this.steps, meanLoss, true, validation);
	}

	private void save() {
		double[] position = { this.finishedEpochs, (double) this.steps, (double) this.stepsInEpoch, this.lossSum,
				this.bestLoss, this.epochsWithoutGain };
		Optional.ofNullable(this.plan.options.checkpoints())
			.ifPresent(checkpoints -> checkpoints.save(Map.of(POSITION, Tensor.of(position))));
	}

	/**
	 * Resumes from the latest checkpoint. One without a position only sets the variables.
	 */
	private void resumeOnce() {
		Checkpoints checkpoints = this.plan.options.checkpoints();
		if (!this.started && checkpoints != null) {
			// Tracing creates the variables that the step declares itself.
			this.plan.step.signature();
			checkpoints.restore();
			checkpoints.note(POSITION).map(Tensor::toDoubleArray).ifPresent(position -> {
				this.finishedEpochs = (int) position[0];
				this.steps = (long) position[1];
				this.stepsInEpoch = (long) position[2];
				this.lossSum = position[3];
				this.bestLoss = position[4];
				this.epochsWithoutGain = (int) position[5];
			});
		}
		this.started = true;
	}

}
