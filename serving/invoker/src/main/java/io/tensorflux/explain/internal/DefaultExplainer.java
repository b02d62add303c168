package io.tensorflux.explain.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.explain.spi.ExplainedValue;
import io.tensorflux.explain.spi.Explainer;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.serving.Explanation;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.SavedSignature;

/**
 * Explains rows a group at a time. It first runs the group beside the baseline, and then
 * the mixtures of all its rows in waves of a bounded size, so that rows with few mixtures
 * share batches.
 */
public final class DefaultExplainer implements Explainer {

	private static final int GROUP_ROWS = 64;

	private static final long WAVE_BYTES = 4 << 20;

	/** An allowance for what a row's strings take beside their bytes. */
	private static final int ROW_OVERHEAD = 128;

	/** An answer that moves by more than this share did not merely round otherwise. */
	private static final double ROUNDING = 1e-4;

	final ServedFunction function;

	final String output;

	private final Invoker invoker;

	private final @Nullable Integer index;

	private final Tensors baseline;

	/**
	 * Whether the baseline is the version's, whose values are not the caller's to see.
	 */
	private final boolean baselineIsPrivate;

	public DefaultExplainer(GraphFunction function, @Nullable Tensors baseline, ExplainedValue value) {
		this.invoker = Invoker.of(function);
		this.function = this.invoker.served(function);
		this.output = checkedOutput(function, value);
		this.index = value.index();
		this.baseline = shaped((baseline != null) ? baseline : Baselines.of(this.function));
		this.baselineIsPrivate = baseline == null;
	}

	/** Returns the name of the output to explain, or throws if there can be none. */
	public static String checkedOutput(GraphFunction function, ExplainedValue value) {
		stateWriter(function).ifPresent(op -> {
			throw new TfException(StatusCode.FAILED_PRECONDITION,
					"The " + function + " cannot be explained: it is stateful, since its op " + op
							+ " changes state or draws random numbers.",
					"Export a signature that takes its state as an input, and has no dropout or noise.");
		});
		List<TensorSpec> numeric = function.signature()
			.outputs()
			.stream()
			.filter(spec -> spec.type() != null
					&& (spec.type().isFloating() || spec.type().isInteger() || spec.type() == DType.BOOL))
			.toList();
		List<TensorSpec> chosen = numeric.stream()
			.filter(spec -> (value.output() != null) ? spec.name().equals(value.output())
					: numeric.size() == 1 || Objects.requireNonNull(spec.type()).isFloating())
			.toList();
		if (chosen.size() != 1) {
			String problem = "It is not clear which output of the " + function + " to explain.";
			if (value.output() != null || numeric.isEmpty()) {
				problem = "The " + function + " has no output of numbers"
						+ ((value.output() != null) ? " called '" + ErrorText.shorten(value.output()) + "'." : ".");
			}
			throw new InvalidInputException(problem,
					numeric.isEmpty() ? "Explain a signature that gives a score."
							: "Name one of " + numeric.stream().map(TensorSpec::name).toList()
									+ " as \"output\" in the request, in @TfExplain, or with score --explain-output.");
		}
		return chosen.get(0).name();
	}

	/** Java code, as of a fake, has no graph to read. Its answers are checked instead. */
	private static Optional<String> stateWriter(GraphFunction function) {
		if (function instanceof SavedSignature saved) {
			return saved.stateWriter();
		}
		return (function instanceof ManagedFunction managed)
				? managed.stateWriter(MadeUpInputs.of(function)).filter(op -> !op.equals("Java code"))
				: Optional.empty();
	}

	@Override
	public void explain(List<CallInput> rows, CallOptions options, long start,
			Consumer<Supplier<Explanation<Tensors>>> results) {
		MixtureRuns runs = new MixtureRuns(this.invoker, this.function,
				options.deadline().apply(this.function.options().deadline()), start);
		// The first row goes alone, since it shows how large the answers are.
		for (int from = 0, size = 1; from < rows.size();) {
			List<CallInput> ends = new ArrayList<>();
			for (CallInput row : rows.subList(from, Math.min(rows.size(), from + size))) {
				ends.add(like(row, shaped(row.tensors())));
			}
			from += ends.size();
			ends.add(like(ends.get(0), this.baseline));
			long largest = explainGroup(ends, runs, results, true);
			size = (int) Math.max(1, Math.min(GROUP_ROWS, WAVE_BYTES / largest));
		}
	}

	/**
	 * Explains the rows against the last of them, and returns the bytes of the largest
	 * with its answer.
	 */
	private long explainGroup(List<CallInput> ends, MixtureRuns runs, Consumer<Supplier<Explanation<Tensors>>> results,
			boolean mayRetry) {
		List<CallOutput> answers = runs.run(() -> ends);
		CallOutput ofBaseline = answers.get(answers.size() - 1);
		answerOf(ofBaseline, "the baseline");
		List<Supplier<Explanation<Tensors>>> explanations = new ArrayList<>();
		List<RowExplanation> unfinished = new ArrayList<>();
		for (CallOutput answer : answers.subList(0, answers.size() - 1)) {
			try {
				RowExplanation row = new RowExplanation(this, answer, ofBaseline);
				unfinished.add(row);
				explanations.add(row::finish);
			}
			catch (TfException bad) {
				explanations.add(() -> {
					throw bad;
				});
			}
		}
		runMixtures(unfinished, runs);
		if (this.function.function() instanceof SavedSignature || agree(answers, runs.run(() -> ends))) {
			explanations.forEach(results);
			return answers.stream().mapToLong(DefaultExplainer::bytes).max().orElseThrow();
		}
		// A traced function follows the swaps of the models that it applies, and no lease
		// can hold those. One swap must not be mistaken for state.
		if (mayRetry) {
			return explainGroup(ends, runs, results, false);
		}
		throw new TfException(StatusCode.FAILED_PRECONDITION,
				"The " + this.function.id() + " cannot be explained: its answer to one row keeps changing.",
				"Explain a function that is neither stateful nor random.");
	}

	private static void runMixtures(List<RowExplanation> rows, MixtureRuns runs) {
		List<RowExplanation> owners = new ArrayList<>();
		while (rows.stream().anyMatch(RowExplanation::hasMixtures)) {
			owners.clear();
			List<CallOutput> outputs = runs.run(() -> nextWave(rows, owners));
			for (int i = 0; i < outputs.size(); i++) {
				owners.get(i).take(outputs.get(i));
			}
		}
	}

	private static List<CallInput> nextWave(List<RowExplanation> rows, List<RowExplanation> owners) {
		List<CallInput> wave = new ArrayList<>();
		long bytes = 0;
		for (RowExplanation row : rows) {
			while (row.hasMixtures() && bytes < WAVE_BYTES) {
				CallInput mixtures = row.nextMixtures();
				bytes += row.bytesOf(mixtures);
				wave.add(mixtures);
				owners.add(row);
			}
		}
		return wave;
	}

	private boolean agree(List<CallOutput> before, List<CallOutput> after) {
		return IntStream.range(0, before.size()).filter(row -> before.get(row).error() == null).allMatch(row -> {
			double[] first = numbers(before.get(row).get());
			double[] second = (after.get(row).error() == null) ? numbers(after.get(row).get()) : new double[0];
			double scale = Arrays.stream(first).map(Math::abs).max().orElse(0);
			return first.length == second.length && IntStream.range(0, first.length)
				.noneMatch(i -> Math.abs(first[i] - second[i]) > ROUNDING * scale);
		});
	}

	/** Returns an answer. The model's error may quote the baseline, as no reply may. */
	Tensors answerOf(CallOutput output, String subject) {
		if (output.error() instanceof TfException failure) {
			String problem = "The model fails on " + subject + (this.baselineIsPrivate
					? ", and its message may hold the values of the version's baseline." : ": " + failure.problem());
			String fix = "Give a baseline in the call, whose values the model takes in any combination with the row's.";
			throw (failure.code() == StatusCode.INVALID_ARGUMENT) ? new InvalidInputException(problem, fix)
					: new TfException(failure.code(), problem, fix);
		}
		return output.get();
	}

	double[] numbers(Tensors answer) {
		return answer.get(this.output).cast(DType.FLOAT64).toDoubleArray();
	}

	/** Returns the place of the element to explain in a row's answer. */
	int index(double[] numbers) {
		return (this.index != null) ? this.index
				: IntStream.range(0, numbers.length).reduce(0, (top, i) -> (numbers[i] > numbers[top]) ? i : top);
	}

	boolean mayBatch(Tensors row) {
		return this.function.inputSpecs().specs().stream().allMatch(Rows::hasBatchAxis)
				&& this.function.keepsRowsApart(row.map(Rows::asBatch));
	}

	/** Estimates what a row and its answer take on the heap. */
	static long bytes(CallOutput output) {
		return ROW_OVERHEAD + output.input().bytes()
				+ ((output.error() != null) ? 0 : output.get().values().stream().mapToLong(Tensor::byteSize).sum());
	}

	/** Lets a lone value stand for a vector of one, which is what Keras's inputs are. */
	private Tensors shaped(Tensors row) {
		Tensors shaped = row;
		for (TensorSpec input : this.function.inputSpecs().specs()) {
			Shape shape = Rows.rowOf(input).shape();
			if (shape.size() == 1 && row.names().contains(input.name()) && row.get(input.name()).rank() == 0) {
				shaped = shaped.with(input.name(), row.get(input.name()).reshape(shape.asArray()));
			}
		}
		return shaped;
	}

	/** Returns a row whose answer has the same limit as that of the caller's own. */
	private static CallInput like(CallInput given, Tensors row) {
		return (given.outputCheck() != null) ? CallInput.row(row).withOutputCheck(given.outputCheck())
				: CallInput.row(row);
	}

}
