package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.ClosedException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.HeldVersions;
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

	final ScheduledFunction function;

	final List<BatchItem> items;

	private final BatchOptions options;

	/** What the function is running, or null between runs. */
	private volatile @Nullable Attempt current;

	/** The calls that have ended, and whose callers have not been told yet. */
	private List<Runnable> reports = new ArrayList<>(1);

	private BatchRunner(ScheduledFunction function, List<BatchItem> items) {
		this.function = function;
		this.items = items;
		this.options = function.options();
	}

	/** Answers every item, and returns the reports that are still to be made. */
	static List<Runnable> run(ScheduledFunction function, Batch batch) {
		// A function that applies a model must run the version that its proof is about.
		return HeldVersions.during(new BatchRunner(function, batch.items)::runAll);
	}

	private List<Runnable> runAll() {
		try {
			this.function.scheduler.running().add(this);
			Deque<List<BatchItem>> groups = new ArrayDeque<>(2);
			for (List<BatchItem> group = this.items; group != null; group = groups.poll()) {
				runGroup(awaited(group), groups);
			}
		}
		catch (RuntimeException | Error unexpected) {
			this.items.forEach(item -> fail(item, unexpected));
		}
		finally {
			this.function.scheduler.running().remove(this);
		}
		return this.reports;
	}

	boolean isStuck() {
		Attempt attempt = this.current;
		return attempt != null && attempt.isStuck();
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
		try {
			Tensors answer = (input.kind() == CallInput.Kind.ROW) ? runRow(input, attempt)
					: runArguments(input, attempt);
			finish(item, CallOutput.answered(input, answer));
			return null;
		}
		catch (Exception | Error failure) {
			return failure;
		}
	}

	void fail(BatchItem item, @Nullable Throwable error) {
		if (error != null) {
			finish(item, CallOutput.failed(item.input(), error));
		}
	}

	/** Answers the group, or puts smaller groups to try at the front of the rest. */
	private void runGroup(List<BatchItem> group, Deque<List<BatchItem>> rest) {
		Duration limit = (group.size() > 1) ? sharedLimit(group) : Duration.ZERO;
		try {
			if (group.size() > 1 && runTogether(group, limit.dividedBy(2))) {
				return;
			}
			// Rows that may not be padded may still join those of their own length.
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
				// The slow rows may be those of the callers who left, so the rest rerun.
				rest.push(awaited);
			}
			else if (failure.code() == StatusCode.DEADLINE_EXCEEDED && !limit.isZero()) {
				List<BatchItem> unanswered = Stream.concat(awaited.stream(), rest.stream().flatMap(List::stream))
					.toList();
				rest.clear();
				new SlowBatchRecovery(this, this.function.scheduler.clock(), limit).run(unanswered);
			}
			else if (failure.code() == StatusCode.CANCELLED || failure instanceof ClosedException) {
				group.forEach(item -> fail(item, failure));
			}
			else {
				halve(group, rest);
			}
		}
		catch (Exception | Error failure) {
			if (group.size() > 1 && failure instanceof Exception) {
				// The application's own function may blame one row, and quote it.
				halve(group, rest);
			}
			else {
				group.forEach(item -> fail(item, failure));
			}
		}
	}

	private static void halve(List<BatchItem> group, Deque<List<BatchItem>> rest) {
		rest.push(group.subList(group.size() / 2, group.size()));
		rest.push(group.subList(0, group.size() / 2));
	}

	/**
	 * Returns the shortest limit that one slow row could make its neighbours miss. The
	 * rows of one single call fail together anyway, so their own deadline does not count.
	 */
	private Duration sharedLimit(List<BatchItem> group) {
		Duration limit = this.function.timeout;
		ScheduledCall first = group.get(0).call();
		if (first.isStreamed() || !first.equals(group.get(group.size() - 1).call())) {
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
			parts.add((input.kind() == CallInput.Kind.ROW) ? asBatch(input) : input.tensors());
			rows += input.rows();
			sameShapes &= this.options.padding().isEmpty() || input.canJoin(group.get(0).input());
		}
		List<List<Shape>> shapesAlone = sameShapes ? List.of()
				: parts.stream().map(part -> Padding.shapesAlone(this.function, part)).toList();
		if (shapesAlone.contains(List.<Shape>of())) {
			return false;
		}
		List<Tensors> padded = sameShapes ? parts : Padding.toLongest(parts, this.options.padding());
		BatchingDecision.Sharing sharing = this.function.decision.sharing(padded.get(0));
		if (sharing == BatchingDecision.Sharing.NONE) {
			return false;
		}
		Tensors outputs;
		try {
			CallInput first = group.get(0).input();
			outputs = call(first.sharedValues().isEmpty() ? padded : List.of(join(padded, first.shared())), true, rows,
					begin(group, slice));
		}
		catch (TfException failure) {
			// A failed check of the proof's condition may involve many rows, and halving
			// would run each of them many times. So they run alone.
			if (sharing == BatchingDecision.Sharing.CHECKED && failure.code() == StatusCode.INVALID_ARGUMENT) {
				return false;
			}
			throw failure;
		}
		if (!this.function.decision.checkSizes(outputs, rows)) {
			return false;
		}
		int offset = 0;
		for (int i = 0; i < group.size(); i++) {
			CallInput input = group.get(i).input();
			Tensors answer = share(outputs, input, offset, sameShapes ? null : shapesAlone.get(i));
			finish(group.get(i), CallOutput.answered(input, answer));
			offset += input.rows();
		}
		return true;
	}

	private Tensors asBatch(CallInput row) {
		return row.shared().isEmpty() ? row.tensors().map(Rows::asBatch)
				: Rows.asCall(row.tensors(), this.function.signature().inputs());
	}

	/** Joins the parts along their first axis, and takes each shared tensor once. */
	private static Tensors join(List<Tensors> parts, Set<String> shared) {
		return byName(parts.get(0), name -> shared.contains(name) ? parts.get(0).get(name)
				: Tensor.concat(parts.stream().map(part -> part.get(name)).toList()));
	}

	private static Tensors byName(Tensors like, Function<String, Tensor> value) {
		return Tensors.of(like.names(), like.names().stream().map(value).toList());
	}

	/** Returns one input's part of the outputs, cut to those shapes if it was padded. */
	private Tensors share(Tensors outputs, CallInput input, int from, @Nullable List<Shape> shapes) {
		boolean row = input.kind() == CallInput.Kind.ROW;
		if (shapes == null) {
			return outputs.map(output -> row ? output.row(from) : output.rows(from, from + input.rows()));
		}
		Tensors own = Padding.cutBack(outputs.map(output -> output.rows(from, from + input.rows())), shapes,
				this.function.signature());
		return row ? own.map(Rows::asRow) : own;
	}

	private Tensors runRow(CallInput row, Attempt attempt) {
		Tensors arguments = Rows.asCall(row.tensors(), this.function.signature().inputs());
		boolean axisAdded = false;
		for (int i = 0; i < arguments.size(); i++) {
			axisAdded |= arguments.get(i).rank() > row.tensors().get(i).rank();
		}
		Tensors outputs = call(List.of(arguments), true, 1, attempt);
		this.function.decision.learnFrom(arguments);
		return axisAdded ? outputs.map(output -> Rows.hasRows(output, 1) ? Rows.asRow(output) : output) : outputs;
	}

	private Tensors runArguments(CallInput input, Attempt attempt) {
		long bytes = input.bytes();
		for (Tensor shared : input.sharedValues()) {
			bytes -= shared.byteSize();
		}
		int rowsAtOnce = (int) Math.max(1,
				Math.min(this.options.maxRows(), this.options.maxBytes() * input.rows() / Math.max(1, bytes)));
		// Each part would repeat the work on what its rows share, so only size splits
		// those.
		boolean isLarge = input.rows() > rowsAtOnce
				&& (input.sharedValues().isEmpty() || bytes > this.options.maxBytes());
		Tensors outputs = (isLarge && this.function.keepsItemsApart(input.tensors()))
				? runInParts(input, rowsAtOnce, attempt) : null;
		if (outputs == null) {
			outputs = call(List.of(input.tensors()), input.kind() != CallInput.Kind.UNCHECKED_ARGUMENTS,
					input.countedRows(), attempt);
		}
		this.function.decision.learnFrom(input.tensors());
		return outputs;
	}

	/** Returns null if the outputs show that the rows may not be split. */
	private @Nullable Tensors runInParts(CallInput input, int rowsAtOnce, Attempt attempt) {
		List<Tensors> parts = new ArrayList<>();
		for (int start = 0; start < input.rows(); start += rowsAtOnce) {
			int from = start;
			int to = Math.min(input.rows(), start + rowsAtOnce);
			Tensors all = input.tensors();
			Tensors part = call(
					List.of(byName(all,
							name -> input.shared().contains(name) ? all.get(name) : all.get(name).rows(from, to))),
					true, to - from, attempt);
			if (!this.function.decision.checkSizes(part, to - from)) {
				return null;
			}
			parts.add(part);
		}
		return Rows.join(parts, Tensor::concat);
	}

	private Tensors call(List<Tensors> parts, boolean checkShapes, int rows, Attempt attempt) {
		this.function.listener.batched(this.function.id(), rows);
		long start = this.function.scheduler.clock().nanoTime();
		attempt.start = start;
		this.current = attempt;
		try {
			Tensors outputs = this.function.run(parts, checkShapes, attempt);
			this.function.counters.ran(rows, this.function.scheduler.clock().nanoTime() - start);
			return outputs;
		}
		finally {
			this.current = null;
		}
	}

	/** Callers who have their answers are told first, since the attempt may take long. */
	private Attempt begin(List<BatchItem> group, Duration slice) {
		if (!this.reports.isEmpty()) {
			this.function.scheduler.callbacks().execute(this.reports);
			this.reports = new ArrayList<>();
		}
		return new Attempt(group, this.function, slice);
	}

	private void finish(BatchItem item, CallOutput output) {
		if (item.call().answer(item.index(), output)) {
			this.reports.add(item.call()::report);
		}
	}

	private static List<BatchItem> awaited(List<BatchItem> group) {
		for (BatchItem item : group) {
			if (!item.isAwaited()) {
				return group.stream().filter(BatchItem::isAwaited).toList();
			}
		}
		return group;
	}

}
