package io.tensorflux.explain.internal;

import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.serving.Explanation;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * One row on its way to its explanation. It hands out mixtures, and takes their values.
 */
final class RowExplanation {

	/** About what the objects of an input and its answer take, beside their elements. */
	private static final int INPUT_OVERHEAD = 2048;

	private final DefaultExplainer explainer;

	private final CallInput row;

	private final Tensors answer;

	private final int index;

	private final double value;

	private final double baselineValue;

	private final RowMixer mixer;

	private final ShapleyWalk walk;

	private final boolean isExample;

	private final boolean isBatched;

	/** The value after each step of the walk. */
	private final double[] values;

	/** About what one mixture and its answer take. */
	private final long mixtureBytes;

	private int handedOut;

	private int taken;

	private @Nullable RuntimeException failure;

	/** Throws if the row has no answer, or one that cannot be explained. */
	RowExplanation(DefaultExplainer explainer, CallOutput ofRow, CallOutput ofBaseline) {
		this.explainer = explainer;
		this.row = ofRow.input();
		this.answer = ofRow.get();
		double[] numbers = explainer.numbers(this.answer);
		this.index = explainer.index(numbers);
		this.value = element(numbers, 0, 1, "the row");
		this.baselineValue = element(explainer.numbers(ofBaseline.get()), 0, 1, "the baseline");
		Tensors own = this.row.tensors();
		Tensors base = ofBaseline.input().tensors();
		explainer.function.attachment(InputSets.class, InputSets.class, InputSets::new)
			.reserve(own.names(), base.names());
		this.isExample = own.size() == 1 && base.size() == 1 && own.single().size() == 1 && explainer.function
			.attachment(ExampleParts.class, Boolean.class, explainer.function::takesWholeExamples);
		this.mixer = this.isExample ? new RowMixer(ExampleParts.split(own), ExampleParts.split(base))
				: new RowMixer(own, base);
		this.walk = new ShapleyWalk(this.mixer.differing.size());
		this.values = new double[this.walk.flips.length];
		this.mixtureBytes = DefaultExplainer.bytes(ofRow) + DefaultExplainer.bytes(ofBaseline);
		this.isBatched = !this.isExample && this.mixer.isUniform() && explainer.mayBatch(own);
		// With one feature, the only step leads to the row itself.
		this.handedOut = (this.values.length == 1) ? 1 : 0;
	}

	boolean hasMixtures() {
		return this.failure == null && this.handedOut < this.values.length;
	}

	long bytesOf(CallInput mixtures) {
		return INPUT_OVERHEAD + this.mixtureBytes * mixtures.countedRows();
	}

	/**
	 * Returns one batch, which the queue will not have to split. Where rows are not
	 * proven independent it is a single row, which the queue runs as any other.
	 */
	CallInput nextMixtures() {
		BatchOptions limits = this.explainer.function.options();
		int count = !this.isBatched ? 1 : (int) Math.min(this.values.length - this.handedOut,
				Math.max(1, Math.min(limits.maxRows(), limits.maxBytes() / this.mixtureBytes)));
		Tensors batch = this.mixer.walk(this.walk.flips, this.handedOut, count);
		this.handedOut += count;
		CallInput input = this.isBatched ? CallInput.arguments(batch)
				: CallInput.row(this.isExample ? ExampleParts.join(batch, this.row.tensors()) : batch.map(Rows::asRow));
		return ((this.row.outputCheck() != null) ? input.withOutputCheck(this.row.outputCheck()) : input)
			.withOutputs(Set.of(this.explainer.output));
	}

	/** Takes the outputs in the order in which their mixtures were handed out. */
	void take(CallOutput output) {
		if (this.failure != null) {
			return;
		}
		try {
			double[] numbers = this.explainer
				.numbers(this.explainer.answerOf(output, "a mixture of the row and the baseline"));
			int count = output.input().countedRows();
			for (int i = 0; i < count; i++) {
				this.values[this.taken++] = element(numbers, i, count, "a mixture of the row and the baseline");
			}
		}
		catch (TfException unexplainable) {
			this.failure = unexplainable;
		}
	}

	private double element(double[] numbers, int row, int rows, String subject) {
		int width = numbers.length / rows;
		if (this.index < 0 || this.index >= width) {
			throw new InvalidInputException("The output '%s' has %s elements for %s, so none has the index %s."
				.formatted(this.explainer.output, width, subject, this.index), "Count from 0.");
		}
		double number = numbers[row * width + this.index];
		if (!Double.isFinite(number)) {
			throw new InvalidInputException(
					"The output '%s' is %s for %s, so no attributions can add up to it."
						.formatted(this.explainer.output, number, subject),
					"Give a row and a baseline whose values the model takes in any combination.");
		}
		return number;
	}

	/** Throws if a mixture had no value. */
	Explanation<Tensors> finish() {
		if (this.failure != null) {
			throw this.failure;
		}
		// Two equal rows may round differently in one batch.
		double from = this.mixer.differing.isEmpty() ? this.value : this.baselineValue;
		ShapleyWalk.Shares shares = this.walk.shares(this.values, from, this.value);
		Map<String, Double> attributions = new LinkedHashMap<>();
		Map<String, Double> errors = new LinkedHashMap<>();
		IntStream.range(0, shares.values().length)
			.boxed()
			.sorted(Comparator.comparingDouble(feature -> -Math.abs(shares.values()[feature])))
			.forEach(feature -> {
				// An input may be called x[0] beside a vector x, and the sum must hold.
				attributions.merge(this.mixer.differing.get(feature).name, shares.values()[feature], Double::sum);
				errors.put(this.mixer.differing.get(feature).name, shares.errors()[feature]);
			});
		for (String name : this.mixer.equal) {
			attributions.putIfAbsent(name, 0.0);
			errors.putIfAbsent(name, 0.0);
		}
		return new Explanation<>(this.answer, this.explainer.function.id().version(), this.explainer.output, this.index,
				this.value, from, attributions, this.walk.isExact() ? Map.of() : errors);
	}

}
