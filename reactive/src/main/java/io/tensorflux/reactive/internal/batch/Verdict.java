package io.tensorflux.reactive.internal.batch;

import java.lang.System.Logger.Level;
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
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.call.Closeness;

/**
 * Decides once whether a function's rows may share a batch: first from its graph and
 * signature, then by a probe with real rows.
 */
final class Verdict {

	private static final System.Logger LOG = System.getLogger("io.tensorflux.reactive.batching");

	private static final int PROBE_ROWS = 8;

	private final Callee callee;

	private final GraphFunction function;

	private volatile String reason;

	private volatile @Nullable Boolean stateless;

	private volatile @Nullable Boolean independent;

	Verdict(Callee callee, @Nullable Boolean overruled) {
		this.callee = callee;
		this.function = callee.function;
		this.reason = (overruled != null) ? "the property independent-rows says so"
				: "no two distinct rows have come together yet";
		this.independent = overruled;
		this.stateless = Boolean.TRUE.equals(overruled) ? overruled : null;
	}

	boolean mayMerge() {
		return !Boolean.FALSE.equals(this.independent);
	}

	boolean isStateless() {
		return Boolean.TRUE.equals(this.stateless);
	}

	BatchingState state() {
		return new BatchingState(this.independent, this.reason);
	}

	void refuse(String reason) {
		if (mayMerge()) {
			this.reason = reason;
			this.independent = false;
			LOG.log(Level.INFO, () -> "The " + this.function + " runs unbatched: " + reason + ".");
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
			writer = this.callee.stateWriter(arguments);
		}
		catch (UnsupportedOperationException opaque) {
			refuse("it has no graph to check");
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
		FunctionSignature shaped = (this.function instanceof TracedFunction traced) ? traced.traces()
			.stream()
			.reduce((older, newer) -> newer)
			.map(TracedFunction.Trace::signature)
			.orElse(signature) : signature;
		if (shaped.inputs().stream().noneMatch(input -> input.shape().isUnknown() || hasOpenRows(input))) {
			shaped.outputs()
				.stream()
				.filter(Verdict::hasOpenRows)
				.findFirst()
				.ifPresent(output -> refuse("the rows of " + output + " may be padded to the longest in the batch"));
		}
		this.stateless = writer.isEmpty();
	}

	/**
	 * Tells whether these units may be merged or split. Without two distinct rows that
	 * work, it stays undecided and says no.
	 */
	boolean allows(List<Unit> units) {
		if (this.independent == null) {
			probe(units.stream()
				.flatMap(Verdict::singleRows)
				.distinct()
				.limit(PROBE_ROWS)
				.collect(Collectors.toCollection(ArrayList::new)));
		}
		return Boolean.TRUE.equals(this.independent);
	}

	private synchronized void probe(List<Tensors> rows) {
		try {
			inspect(rows.get(0));
		}
		catch (TfException badRow) {
			return;
		}
		if (this.independent != null) {
			return;
		}
		// Made-up rows add variety: a running maximum, say, hides among rows that rise.
		Tensors first = rows.get(0);
		Stream.of(0.5, 2.0)
			.map(factor -> first.map(tensor -> varied(tensor, factor)))
			.filter(made -> !rows.contains(made))
			.forEachOrdered(rows::add);
		Map<Tensors, Tensors> answers = new LinkedHashMap<>();
		rows.forEach(row -> tryCall(row).ifPresent(answer -> answers.put(row, answer)));
		if (answers.size() < 2) {
			return;
		}
		Optional<Tensors> together = tryCall(Rows.join(List.copyOf(answers.keySet()), Tensor::concat));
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
			.allMatch(entry -> tryCall(entry.getKey()).equals(Optional.of(entry.getValue())))) {
			// Otherwise its variables are being trained, and the probe says nothing.
			refuse("rows gave other answers together than alone");
		}
	}

	private Optional<Tensors> tryCall(Tensors arguments) {
		try {
			return Optional.of(this.callee.call(List.of(arguments), false));
		}
		catch (TfException rejected) {
			return Optional.empty();
		}
	}

	private static Stream<Tensors> singleRows(Unit unit) {
		return (unit.kind == Unit.Kind.ROW) ? Stream.of(unit.inputs.map(tensor -> Tensor.stack(List.of(tensor))))
				: IntStream.range(0, Math.min(unit.rows, 4 * PROBE_ROWS))
					.mapToObj(row -> unit.inputs.map(tensor -> tensor.rows(row, row + 1)));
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
		return Closeness.difference(Tensor.concat(alone), batch, Closeness.TOLERANCE).isEmpty();
	}

	private static boolean hasOpenRows(TensorSpec spec) {
		return spec.shape().numDimensions() > 1 && spec.shape().tail().hasUnknownDimension();
	}

}
