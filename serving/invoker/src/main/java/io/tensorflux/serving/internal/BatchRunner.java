package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.ClosedException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * Answers one batch, so that each input gets the answer or the error that it would get
 * alone. A batch that fails is halved until only the bad inputs fail. A batch that is too
 * slow goes to {@link SlowBatchRecovery}, since halving would wait out the limit again
 * for each half.
 */
final class BatchRunner {

	private final CallScheduler scheduler;

	private final ScheduledFunction function;

	private final BatchingDecision decision;

	private final BatchOptions options;

	/** The calls that have ended, and whose callers have not been told yet. */
	private List<Runnable> reports = new ArrayList<>(1);

	BatchRunner(ScheduledFunction function) {
		this.scheduler = function.scheduler;
		this.function = function;
		this.decision = function.decision;
		this.options = function.options();
	}

	/**
	 * Answers every item and throws nothing. Returns the reports that are still to be
	 * made.
	 */
	List<Runnable> run(List<BatchItem> items) {
		try {
			Deque<List<BatchItem>> groups = new ArrayDeque<>(2);
			for (List<BatchItem> group = items; group != null; group = groups.poll()) {
				runGroup(awaited(group), groups);
			}
		}
		catch (RuntimeException | Error unexpected) {
			items.forEach(item -> fail(item, unexpected));
		}
		return this.reports;
	}

	/**
	 * Runs one input by itself. Returns its error without passing it on, or null once it
	 * is answered.
	 */
	@Nullable Throwable tryAlone(BatchItem item, Duration slice) {
		CallInput input = item.input();
		if (input.error() != null || !item.isAwaited()) {
			return input.error();
		}
		Attempt attempt = begin(List.of(item), slice);
		Tensors answer;
		try {
			answer = (input.kind() == CallInput.Kind.ROW) ? runRow(input, attempt) : runArguments(input, attempt);
		}
		catch (Exception | Error failure) {
			return failure;
		}
		finally {
			this.scheduler.running.remove(attempt);
		}
		finish(item, CallOutput.answered(input, answer));
		return null;
	}

	void fail(BatchItem item, @Nullable Throwable error) {
		if (error != null) {
			finish(item, CallOutput.failed(item.input(), error));
		}
	}

	static boolean hasCode(@Nullable Throwable failure, StatusCode code) {
		return failure instanceof TfException known && known.code() == code;
	}

	/** Answers the group, or puts smaller groups to try at the front of the rest. */
	private void runGroup(List<BatchItem> group, Deque<List<BatchItem>> rest) {
		Duration limit = (group.size() > 1) ? sharedLimit(group) : Duration.ZERO;
		try {
			if (group.size() > 1 && runTogether(group, limit.dividedBy(2))) {
				return;
			}
			// Rows that may not be padded to each other may still join those of their
			// length.
			Collection<List<BatchItem>> sameLengths = (this.options.padding().isEmpty() || group.size() <= 1)
					? List.of()
					: group.stream()
						.collect(Collectors.groupingBy(item -> RowShape.of(item.input(), Set.of())))
						.values();
			if (sameLengths.size() > 1) {
				sameLengths.forEach(rest::push);
			}
			else {
				group.forEach(item -> fail(item, tryAlone(item, Duration.ZERO)));
			}
		}
		catch (TfException failure) {
			List<BatchItem> awaited = awaited(group);
			if (awaited.size() < group.size() && failure.code() == StatusCode.CANCELLED) {
				// The rows of the callers who left may be the slow ones, so the rest run
				// again.
				rest.push(awaited);
			}
			else if (failure.code() == StatusCode.DEADLINE_EXCEEDED && !limit.isZero()) {
				List<BatchItem> unanswered = Stream.concat(awaited.stream(), rest.stream().flatMap(List::stream))
					.toList();
				rest.clear();
				new SlowBatchRecovery(this, this.scheduler.clock, limit).run(unanswered);
			}
			else if (failure.code() == StatusCode.CANCELLED || failure instanceof ClosedException) {
				group.forEach(item -> fail(item, failure));
			}
			else {
				rest.push(group.subList(group.size() / 2, group.size()));
				rest.push(group.subList(0, group.size() / 2));
			}
		}
		catch (Exception | Error failure) {
			group.forEach(item -> fail(item, failure));
		}
	}

	/**
	 * Returns the shortest limit that one slow row could make its neighbours miss. The
	 * rows of one single call fail together anyway, so their own deadline does not count.
	 */
	private Duration sharedLimit(List<BatchItem> group) {
		Duration limit = this.function.timeout;
		ScheduledCall first = group.get(0).call();
		if (first.streamed || !first.equals(group.get(group.size() - 1).call())) {
			for (BatchItem item : group) {
				limit = CallOptions.shorter(limit, item.call().deadline);
			}
		}
		return limit;
	}

	/** Returns false if the rows may not share a batch, or not with padding. */
	private boolean runTogether(List<BatchItem> group, Duration slice) {
		List<Tensors> parts = new ArrayList<>(group.size());
		int rows = 0;
		boolean sameShapes = true;
		for (BatchItem item : group) {
			CallInput input = item.input();
			parts.add((input.kind() == CallInput.Kind.ROW) ? input.tensors().map(Rows::asBatch) : input.tensors());
			rows += input.rows();
			sameShapes &= this.options.padding().isEmpty() || input.canJoin(group.get(0).input());
		}
		List<@Nullable List<Shape>> shapesAlone = new ArrayList<>();
		if (!sameShapes) {
			parts.forEach(
					part -> shapesAlone.add(fitsSignature(part) ? Padding.shapesAlone(this.function, part) : null));
			if (shapesAlone.contains(null)) {
				return false;
			}
		}
		List<Tensors> padded = sameShapes ? parts : Padding.toLongest(parts, this.options.padding());
		BatchingDecision.Sharing sharing = this.decision.sharing(padded.get(0));
		if (sharing == BatchingDecision.Sharing.NONE) {
			return false;
		}
		Attempt attempt = begin(group, slice);
		Tensors outputs;
		try {
			outputs = call(padded, true, rows, attempt);
		}
		catch (TfException failure) {
			// A failed check of the proof's condition may involve many rows, and halving
			// would run each of them many times. So they run alone.
			if (sharing == BatchingDecision.Sharing.CHECKED && failure.code() == StatusCode.INVALID_ARGUMENT) {
				return false;
			}
			throw failure;
		}
		finally {
			this.scheduler.running.remove(attempt);
		}
		if (!this.decision.checkSizes(outputs, rows)) {
			return false;
		}
		int offset = 0;
		for (int i = 0; i < group.size(); i++) {
			CallInput input = group.get(i).input();
			int from = offset;
			offset += input.rows();
			finish(group.get(i),
					CallOutput.answered(input, share(outputs, input, from, sameShapes ? null : shapesAlone.get(i))));
		}
		return true;
	}

	/** Padding must not hide that a row is too short for an axis of fixed length. */
	private boolean fitsSignature(Tensors part) {
		return this.function.signature()
			.inputs()
			.stream()
			.allMatch(spec -> !part.names().contains(spec.name()) || spec.accepts(part.get(spec.name())));
	}

	/** Returns one input's part of the outputs, cut to those shapes if it was padded. */
	private static Tensors share(Tensors outputs, CallInput input, int from, @Nullable List<Shape> shapes) {
		boolean row = input.kind() == CallInput.Kind.ROW;
		if (shapes == null) {
			return outputs.map(output -> row ? output.row(from) : output.rows(from, from + input.rows()));
		}
		Tensors own = Padding.cutBack(outputs.map(output -> output.rows(from, from + input.rows())), shapes);
		return row ? own.map(Rows::asRow) : own;
	}

	private Tensors runRow(CallInput row, Attempt attempt) {
		List<TensorSpec> specs = this.function.signature().inputs();
		Tensors given = row.tensors();
		Tensor[] tensors = new Tensor[given.size()];
		boolean axisAdded = false;
		for (int i = 0; i < tensors.length; i++) {
			boolean whole = takesWhole(specs, given.names().get(i), given.get(i));
			tensors[i] = whole ? given.get(i) : Rows.asBatch(given.get(i));
			axisAdded |= !whole;
		}
		Tensors arguments = Tensors.of(given.names(), List.of(tensors));
		Tensors outputs = call(List.of(arguments), true, 1, attempt);
		this.decision.learnFrom(arguments);
		return axisAdded ? outputs.map(output -> Rows.hasRows(output, 1) ? Rows.asRow(output) : output) : outputs;
	}

	/** Tells whether the input has no batch axis, and so takes the value as it is. */
	private static boolean takesWhole(List<TensorSpec> specs, String name, Tensor value) {
		for (TensorSpec spec : specs) {
			if (spec.name().equals(name)) {
				return !Rows.hasBatchAxis(spec) && spec.shape().numDimensions() == value.rank();
			}
		}
		return false;
	}

	private Tensors runArguments(CallInput input, Attempt attempt) {
		int rowsAtOnce = (int) Math.max(1,
				Math.min(this.options.maxRows(), this.options.maxBytes() * input.rows() / Math.max(1, input.bytes())));
		Tensors outputs = (input.rows() > rowsAtOnce && this.function.keepsRowsApart(input.tensors()))
				? runInParts(input, rowsAtOnce, attempt) : null;
		if (outputs == null) {
			outputs = call(List.of(input.tensors()), input.kind() == CallInput.Kind.ARGUMENTS, input.countedRows(),
					attempt);
		}
		this.decision.learnFrom(input.tensors());
		return outputs;
	}

	/** Returns null if the outputs show that the rows may not be split. */
	private @Nullable Tensors runInParts(CallInput input, int rowsAtOnce, Attempt attempt) {
		List<Tensors> parts = new ArrayList<>();
		for (int start = 0; start < input.rows(); start += rowsAtOnce) {
			int from = start;
			int to = Math.min(input.rows(), start + rowsAtOnce);
			Tensors part = call(List.of(input.tensors().map(tensor -> tensor.rows(from, to))), true, to - from,
					attempt);
			if (!this.decision.checkSizes(part, to - from)) {
				return null;
			}
			parts.add(part);
		}
		return Rows.join(parts, Tensor::concat);
	}

	private Tensors call(List<Tensors> parts, boolean checkShapes, int rows, Attempt attempt) {
		this.function.listener.batched(this.function.id(), rows);
		long start = attempt.runStarts();
		Tensors outputs = this.function.run(parts, checkShapes, attempt);
		this.function.counters.ran(rows, this.scheduler.clock.nanoTime() - start);
		return outputs;
	}

	/** Callers who have their answers are told first, since the attempt may take long. */
	private Attempt begin(List<BatchItem> items, Duration slice) {
		if (!this.reports.isEmpty()) {
			this.scheduler.callbacks.execute(this.reports);
			this.reports = new ArrayList<>();
		}
		Attempt attempt = new Attempt(items, this.function, slice);
		this.scheduler.running.add(attempt);
		return attempt;
	}

	private void finish(BatchItem item, CallOutput output) {
		if (item.call().answer(item.index(), output)) {
			this.reports.add(item.call()::report);
		}
	}

	private static List<BatchItem> awaited(List<BatchItem> items) {
		for (BatchItem item : items) {
			if (!item.isAwaited()) {
				return items.stream().filter(BatchItem::isAwaited).toList();
			}
		}
		return items;
	}

}
