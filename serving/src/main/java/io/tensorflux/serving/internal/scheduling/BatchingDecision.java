package io.tensorflux.serving.internal.scheduling;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.TracedFunction;
import io.tensorflux.serving.internal.compare.TensorComparison;
import io.tensorflux.serving.spi.batch.BatchingStatus;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;
import io.tensorflux.spi.SavedSignature;

/**
 * Decides once whether a function's rows may share a batch: first from its graph and
 * signature, then by a probe with real rows.
 */
public final class BatchingDecision {

	private static final System.Logger LOG = System.getLogger("io.tensorflux.serving.batching");

	private static final int PROBE_ROWS = 8;

	private final FunctionAdapter function;

	private volatile String reason;

	private volatile @Nullable Boolean stateless;

	private volatile @Nullable Boolean independent;

	BatchingDecision(FunctionAdapter function, @Nullable Boolean overruled) {
		this.function = function;
		this.reason = (overruled != null) ? "the property independent-rows says so"
				: "no two distinct rows have come together yet";
		this.independent = overruled;
		this.stateless = Boolean.TRUE.equals(overruled) ? overruled : null;
	}

	/** Tells whether rows may be merged, or whether that is still open. */
	public boolean mayMerge() {
		return !Boolean.FALSE.equals(this.independent);
	}

	/**
	 * Tells whether it is known to change no state, so that the order of calls is free.
	 */
	public boolean isStateless() {
		return Boolean.TRUE.equals(this.stateless);
	}

	/** A model's graph and signature can be judged before any call. */
	public BatchingStatus status() {
		if (this.function.function instanceof SavedSignature) {
			inspect(Tensors.of(Map.of()));
		}
		return new BatchingStatus(this.independent, this.reason);
	}

	/** A probe is no proof, so the outputs of every batch are checked too. */
	boolean checkSizes(Tensors outputs, int rows) {
		for (Tensor output : outputs.values()) {
			if (!Rows.hasRows(output, rows)) {
				refuse("an output does not have one row for each row of the batch");
				return false;
			}
		}
		return true;
	}

	private void refuse(String why) {
		refuse(why, Level.INFO);
	}

	private void refuse(String why, Level level) {
		if (mayMerge()) {
			this.reason = why;
			this.independent = false;
			LOG.log(level, () -> "The " + this.function + " runs unbatched: " + why + ".");
		}
	}

	/**
	 * Reads the graph, the first time. An undeclared function needs arguments to have
	 * one.
	 */
	void inspect(Tensors arguments) {
		if (this.stateless != null) {
			return;
		}
		FunctionSignature signature = this.function.signature();
		Optional<String> writer;
		try {
			writer = this.function.stateWriter(arguments);
		}
		catch (UnsupportedOperationException opaque) {
			// This is no news to the author of such a function, and every new stream
			// would say it.
			refuse("it has no graph to check", Level.DEBUG);
			this.stateless = false;
			return;
		}
		writer.ifPresent(op -> refuse("its op " + op + " changes state or draws random numbers"));
		signature.inputs()
			.stream()
			.filter(input -> !Rows.hasBatchAxis(input))
			.findFirst()
			.ifPresent(input -> refuse("the input " + input + " has no batch axis"));
		// An undeclared function has shapes only in its traces.
		FunctionSignature shaped = (this.function.function instanceof TracedFunction traced) ? traced.traces()
			.stream()
			.reduce((older, newer) -> newer)
			.map(TracedFunction.Trace::signature)
			.orElse(signature) : signature;
		if (shaped.inputs().stream().noneMatch(input -> input.shape().isUnknown() || hasOpenRows(input))) {
			shaped.outputs()
				.stream()
				.filter(BatchingDecision::hasOpenRows)
				.findFirst()
				.ifPresent(output -> refuse("the rows of " + output + " may be padded to the longest in the batch"));
		}
		this.stateless = writer.isEmpty();
	}

	/**
	 * Tells whether these inputs may be merged or split. Without two distinct rows that
	 * work, it stays undecided and says no. It throws if the control stops the probe.
	 */
	public boolean allows(List<CallInput> inputs, CallControl control) {
		if (this.independent == null) {
			probe(inputs.stream()
				.flatMap(BatchingDecision::singleRows)
				.distinct()
				.limit(PROBE_ROWS)
				.collect(Collectors.toCollection(ArrayList::new)), new ProbeControl(control));
		}
		return Boolean.TRUE.equals(this.independent);
	}

	private synchronized void probe(List<Tensors> rows, CallControl control) {
		try {
			inspect(rows.get(0));
		}
		catch (TfException badRow) {
			return;
		}
		if (this.independent != null) {
			return;
		}
		Map<Tensors, Tensors> answers = new LinkedHashMap<>();
		rows.forEach(row -> tryCall(row, control).ifPresent(answer -> answers.put(row, answer)));
		// Made-up rows add variety: a running maximum, say, hides among rows that rise.
		Stream.of(0.5, 2.0)
			.map(factor -> rows.get(0).map(tensor -> varied(tensor, factor)))
			.filter(made -> !rows.contains(made))
			.forEachOrdered(row -> tryMadeUp(row, control).ifPresent(answer -> answers.put(row, answer)));
		if (answers.size() < 2) {
			return;
		}

		Optional<Tensors> together = tryCall(Rows.join(List.copyOf(answers.keySet()), Tensor::concat), control);
		if (together
			.filter(batch -> batch.names()
				.stream()
				.allMatch(name -> agree(batch.get(name),
						answers.values().stream().map(answer -> answer.get(name)).toList())))
			.isPresent()) {
			this.reason = "it changes no state, and " + answers.size()
					+ " rows gave the same answers together as alone";
			this.independent = true;
		}
		else if (answers.entrySet()
			.stream()
			.allMatch(entry -> tryCall(entry.getKey(), control).equals(Optional.of(entry.getValue())))) {
			// Otherwise its variables are being trained, and the probe says nothing.
			refuse(together.isPresent() ? "rows gave other answers together than alone"
					: "rows that work alone failed together");
		}
	}

	/** A row that is rejected says nothing, but a run that was stopped ends the probe. */
	private Optional<Tensors> tryCall(Tensors arguments, CallControl control) {
		try {
			return Optional.of(this.function.run(List.of(arguments), false, control));
		}
		catch (TfException rejected) {
			if (rejected.code() == StatusCode.DEADLINE_EXCEEDED || rejected.code() == StatusCode.CANCELLED) {
				throw rejected;
			}
			return Optional.empty();
		}
	}

	/** No caller sent this row, so none may fail because it is slow. */
	private Optional<Tensors> tryMadeUp(Tensors row, CallControl control) {
		try {
			return tryCall(row, control);
		}
		catch (TfException stopped) {
			return Optional.empty();
		}
	}

	private static Stream<Tensors> singleRows(CallInput input) {
		return (input.kind() == CallInput.Kind.ROW) ? Stream.of(input.tensors().map(Rows::asBatch))
				: IntStream.range(0, Math.min(input.rows(), 4 * PROBE_ROWS))
					.mapToObj(row -> input.tensors().map(tensor -> tensor.rows(row, row + 1)));
	}

	private static Tensor varied(Tensor tensor, double factor) {
		return tensor.type().isFloating() ? Tensor
			.of(Arrays.stream(tensor.toDoubleArray()).map(value -> value * factor + (factor - 1) / 4).toArray())
			.reshape(tensor.shape().asArray())
			.cast(tensor.type()) : tensor;
	}

	private static boolean agree(Tensor batch, List<Tensor> alone) {
		if (batch.rank() == 0 || batch.dim(0) != alone.size()
				|| alone.stream().anyMatch(row -> !row.shape().equals(batch.rows(0, 1).shape()))) {
			return false;
		}
		return TensorComparison.difference(Tensor.concat(alone), batch, TensorComparison.TOLERANCE).isEmpty();
	}

	private static boolean hasOpenRows(TensorSpec spec) {
		return spec.shape().numDimensions() > 1 && spec.shape().tail().hasUnknownDimension();
	}

	/**
	 * Stops a probe when the batch that it is for would be stopped. Its outputs go to
	 * nobody, so they have a limit of their own.
	 */
	private record ProbeControl(CallControl batch) implements CallControl {

		private static final long MAX_OUTPUT_BYTES = Runtime.getRuntime().maxMemory() / 16;

		@Override
		public Duration timeLimit() {
			return this.batch.timeLimit();
		}

		@Override
		public boolean isCancelled() {
			return this.batch.isCancelled();
		}

		@Override
		public void beforeCopy(OutputSize output) {
			if (output.heapBytes() > MAX_OUTPUT_BYTES) {
				throw new TfException(StatusCode.RESOURCE_EXHAUSTED, "The answer is too large for a probe.", "");
			}
		}

	}

}
