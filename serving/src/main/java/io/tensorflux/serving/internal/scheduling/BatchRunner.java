package io.tensorflux.serving.internal.scheduling;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ClosedException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.serving.internal.time.TimeLimits;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;

/**
 * Answers one batch, so that each input gets the answer or the error that it would get
 * alone. A batch that fails is halved until only the guilty inputs fail. A batch that is
 * too slow goes to {@link SlowBatchRecovery}, since halving would wait out the limit
 * again for each half.
 */
final class BatchRunner {

	private final CallScheduler scheduler;

	private final FunctionAdapter function;

	private final BatchingDecision decision;

	private final BatchOptions options;

	/** The calls that have ended, and whose callers have not been told yet. */
	private List<Runnable> reports = new ArrayList<>(1);

	BatchRunner(CallScheduler scheduler, FunctionAdapter function, BatchingDecision decision, BatchOptions options) {
		this.scheduler = scheduler;
		this.function = function;
		this.decision = decision;
		this.options = options;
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

	/**
	 * Answers the group, or puts the groups to try in its place at the front of the rest.
	 */
	private void runGroup(List<BatchItem> group, Deque<List<BatchItem>> rest) {
		Duration limit = (group.size() > 1) ? sharedLimit(group) : Duration.ZERO;
		try {
			if (group.size() <= 1 || !runTogether(group, limit.dividedBy(2))) {
				group.forEach(item -> fail(item, tryAlone(item, Duration.ZERO)));
			}
		}
		catch (TfException failure) {
			List<BatchItem> awaited = awaited(group);
			if (awaited.size() < group.size() && failure.code() == StatusCode.CANCELLED) {
				// It was stopped for callers who left, whose rows may be the endless
				// ones.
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
				limit = TimeLimits.shorter(limit, item.call().deadline);
			}
		}
		return limit;
	}

	/** Returns false if the rows may not share a batch. */
	private boolean runTogether(List<BatchItem> group, Duration slice) {
		List<CallInput> inputs = new ArrayList<>(group.size());
		List<Tensors> parts = new ArrayList<>(group.size());
		int rows = 0;
		for (BatchItem item : group) {
			CallInput input = item.input();
			inputs.add(input);
			parts.add((input.kind() == CallInput.Kind.ROW) ? input.tensors().map(Rows::asBatch) : input.tensors());
			rows += input.rows();
		}
		Attempt attempt = begin(group, slice);
		Tensors outputs;
		try {
			if (!this.decision.allows(inputs, attempt)) {
				return false;
			}
			outputs = call(parts, true, rows, attempt);
		}
		finally {
			this.scheduler.running.remove(attempt);
		}
		if (!this.decision.checkSizes(outputs, rows)) {
			return false;
		}
		int offset = 0;
		for (BatchItem item : group) {
			CallInput input = item.input();
			int from = offset;
			finish(item, CallOutput.answered(input, outputs.map(output -> (input.kind() == CallInput.Kind.ROW)
					? output.row(from) : output.rows(from, from + input.rows()))));
			offset += input.rows();
		}
		return true;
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
		this.decision.inspect(arguments);
		return axisAdded ? outputs.map(output -> Rows.hasRows(output, 1) ? Rows.asRow(output) : output) : outputs;
	}

	/**
	 * Tells whether the input of that name has no batch axis, and takes the value as it
	 * is.
	 */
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
		Tensors outputs = (input.rows() > rowsAtOnce && this.decision.allows(List.of(input), attempt))
				? runInParts(input, rowsAtOnce, attempt) : null;
		if (outputs == null) {
			outputs = call(List.of(input.tensors()), input.kind() == CallInput.Kind.ARGUMENTS, input.countedRows(),
					attempt);
		}
		this.decision.inspect(input.tensors());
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
		this.function.listener.batched(this.function.id, rows);
		attempt.runStarts();
		return this.function.run(parts, checkShapes, attempt);
	}

	/** Callers who have their answers are told first, since the attempt may take long. */
	private Attempt begin(List<BatchItem> items, Duration slice) {
		if (!this.reports.isEmpty()) {
			this.scheduler.callbacks.execute(this.reports);
			this.reports = new ArrayList<>();
		}
		Attempt attempt = new Attempt(items, this.function, slice, this.scheduler.clock);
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
