package io.tensorflux.reactive.internal.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import org.jspecify.annotations.Nullable;

/** Gives each unit of a batch the answer or error that it would get alone. */
final class BatchRunner {

	private final Callee callee;

	private final BatchOptions options;

	final Verdict verdict;

	private volatile @Nullable List<TensorSpec> inputs;

	BatchRunner(Callee callee, BatchOptions options) {
		this.callee = callee;
		this.options = options;
		this.verdict = new Verdict(callee, options.independentRows());
	}

	/** Takes units that can join each other, and throws nothing. */
	void answer(List<Unit> units) {
		Unit first = units.get(0);
		if (first.error != null || units.stream().allMatch(unit -> unit.withdrawn)) {
			return;
		}
		try {
			if (units.size() == 1) {
				first.answer = alone(first);
			}
			else if (!this.verdict.allows(units) || !together(units)) {
				units.forEach(unit -> answer(List.of(unit)));
			}
		}
		catch (RuntimeException | Error failure) {
			boolean rowsFault = failure instanceof TfException known
					&& !Set.of(StatusCode.CANCELLED, StatusCode.UNAVAILABLE).contains(known.code());
			if (units.size() > 1 && rowsFault) {
				answer(units.subList(0, units.size() / 2));
				answer(units.subList(units.size() / 2, units.size()));
			}
			else {
				units.forEach(unit -> unit.error = failure);
			}
		}
	}

	private Tensors alone(Unit unit) {
		if (unit.kind == Unit.Kind.ROW) {
			Tensors arguments = withBatchAxis(unit.inputs);
			Tensors outputs = call(List.of(arguments), unit.kind, 1);
			this.verdict.inspect(arguments);
			boolean batched = IntStream.range(0, arguments.size())
				.anyMatch(i -> arguments.get(i).rank() > unit.inputs.get(i).rank());
			return outputs.map(output -> (batched && hasRows(output, 1))
					? output.reshape(output.shape().tail().asArray()) : output);
		}
		int rowsAtOnce = (int) Math.max(1,
				Math.min(this.options.maxRows(), this.options.maxBytes() * unit.rows / Math.max(1, unit.bytes)));
		Tensors outputs = (unit.rows > rowsAtOnce && this.verdict.allows(List.of(unit))) ? inParts(unit, rowsAtOnce)
				: null;
		outputs = (outputs != null) ? outputs : call(List.of(unit.inputs), unit.kind, Math.max(1, unit.rows));
		this.verdict.inspect(unit.inputs);
		return outputs;
	}

	private @Nullable Tensors inParts(Unit unit, int rowsAtOnce) {
		List<Tensors> parts = new ArrayList<>();
		for (int start = 0; start < unit.rows; start += rowsAtOnce) {
			int from = start;
			int to = Math.min(unit.rows, start + rowsAtOnce);
			if (unit.withdrawn) {
				throw Batcher.cancelled();
			}
			Tensors part = call(List.of(unit.inputs.map(tensor -> tensor.rows(from, to))), unit.kind, to - from);
			if (!checkSizes(part, to - from)) {
				return null;
			}
			parts.add(part);
		}
		return Rows.join(parts, Tensor::concat);
	}

	private boolean together(List<Unit> units) {
		Unit.Kind kind = units.get(0).kind;
		int rows = units.stream().mapToInt(unit -> unit.rows).sum();
		Tensors outputs = call(units.stream()
			.map(unit -> (kind == Unit.Kind.ROW) ? unit.inputs.map(Rows::asBatch) : unit.inputs)
			.toList(), kind, rows);
		if (!checkSizes(outputs, rows)) {
			return false;
		}
		int offset = 0;
		for (Unit unit : units) {
			int from = offset;
			unit.answer = outputs
				.map(output -> (kind == Unit.Kind.ROW) ? output.row(from) : output.rows(from, from + unit.rows));
			offset += unit.rows;
		}
		return true;
	}

	/** A probe is no proof, so every batch is checked too. */
	private boolean checkSizes(Tensors outputs, int rows) {
		boolean fits = outputs.values().stream().allMatch(output -> hasRows(output, rows));
		if (!fits) {
			this.verdict.refuse("an output does not have one row for each row of the batch");
		}
		return fits;
	}

	private Tensors withBatchAxis(Tensors row) {
		List<TensorSpec> specs = Objects.requireNonNullElseGet(this.inputs,
				() -> this.callee.function.signature().inputs());
		this.inputs = specs;
		Tensor[] tensors = new Tensor[row.size()];
		for (int i = 0; i < tensors.length; i++) {
			String name = row.names().get(i);
			Tensor value = row.get(i);
			boolean whole = false;
			for (TensorSpec spec : specs) {
				whole |= spec.name().equals(name) && !Rows.hasBatchAxis(spec)
						&& spec.shape().numDimensions() == value.rank();
			}
			tensors[i] = whole ? value : Rows.asBatch(value);
		}
		return Tensors.of(row.names(), List.of(tensors));
	}

	private Tensors call(List<Tensors> parts, Unit.Kind kind, int rows) {
		this.callee.listener.batched(this.callee.origin, rows);
		return this.callee.call(parts, kind != Unit.Kind.ANY_SHAPES);
	}

	private static boolean hasRows(Tensor output, int count) {
		return output.rank() > 0 && output.dim(0) == count;
	}

}
