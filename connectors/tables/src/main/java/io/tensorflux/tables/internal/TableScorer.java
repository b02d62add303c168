package io.tensorflux.tables.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.IntSupplier;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.spi.InputSpecs;

/**
 * Gives each row of a table the answer or the error that it would get alone, from any
 * thread. A block of rows is one set of tensors where the graph proves that safe, since
 * tensors for each row would cost more than a small model does.
 */
public final class TableScorer {

	/** The most rows that a caller should put in a block. */
	public static final int BLOCK_ROWS = 1024;

	/** A block ends once its cells take about this much memory. */
	private static final long BLOCK_BYTES = 2 << 20;

	/** What an element of an answer takes on the heap as a Java value. */
	private static final int BOXED_BYTES = 24;

	private final CallTarget target;

	private final Invoker invoker;

	private final CallOptions options;

	private final Missing missing;

	private final ServedFunction function;

	private final List<AnswerColumn> answerColumns;

	private final @Nullable Function<List<CallInput>, List<CallOutput>> explained;

	/** The memory of the largest answer so far, or 0 before the first. */
	private final AtomicLong largestAnswer = new AtomicLong();

	/** Scores with a function whose version the caller holds. */
	public TableScorer(GraphFunction function, CallOptions options, Missing missing) {
		this(function, options, missing, null);
	}

	/** Adds the columns of the reasons to each answer, if they are given. */
	public TableScorer(GraphFunction function, CallOptions options, Missing missing, @Nullable ReasonColumns reasons) {
		this.explained = (reasons != null) ? reasons.caller(function) : null;
		this.missing = missing;
		this.target = CallTarget.of(function);
		this.invoker = this.target.invoker();
		// A model's deadline is meant for one caller, and a block might never meet it.
		this.options = options.withDeadline(Duration.ZERO);
		this.function = this.invoker.served(function);
		this.answerColumns = AnswerColumn.of(ReasonColumns.outputs(function, reasons), List.of());
	}

	/** Returns a test that takes each row's bytes, and tells if a block is full. */
	public static LongPredicate blockEnd(IntSupplier mostRows) {
		return new LongPredicate() {
			private int rows;

			private long bytes;

			@Override
			public boolean test(long rowBytes) {
				this.bytes += rowBytes;
				boolean isFull = ++this.rows >= mostRows.getAsInt() || this.bytes >= BLOCK_BYTES;
				if (isFull) {
					this.rows = 0;
					this.bytes = 0;
				}
				return isFull;
			}
		};
	}

	/** Tells whether blocks may be scored at the same time, and so in any order. */
	public boolean isStateless() {
		return this.function.isStateless();
	}

	/** Returns how many rows the next block may have, for its answers to stay small. */
	public int blockRows() {
		long largest = this.largestAnswer.get();
		return (largest == 0) ? 16 : (int) Math.max(1, Math.min(BLOCK_ROWS, 2 * BLOCK_BYTES / largest));
	}

	/** Answers the rows in order, and throws for a failure that is no row's fault. */
	public List<RowAnswer> score(List<? extends TableRow> rows) {
		InputSpecs inputs = this.function.inputSpecs();
		List<InputColumn> columns = inputs.specs()
			.stream()
			.map(spec -> new InputColumn(spec, inputs.optional().contains(spec.name()), this.missing, rows.size()))
			.toList();
		List<@Nullable RowAnswer> unreadable = new ArrayList<>(rows.size());
		int readable = 0;
		for (TableRow row : rows) {
			try {
				List<List<Integer>> places = row.binding().columnsByInput();
				for (int input = 0; input < columns.size(); input++) {
					columns.get(input).add(row, places.get(input));
				}
				unreadable.add(null);
				readable++;
			}
			catch (InvalidInputException bad) {
				for (InputColumn column : columns) {
					column.keep(readable);
				}
				unreadable.add(bad(bad));
			}
		}
		int count = readable;
		Iterator<RowAnswer> answers = together(columns, count).orElseGet(() -> oneByOne(columns, count)).iterator();
		return unreadable.stream().map(bad -> (bad != null) ? bad : answers.next()).toList();
	}

	/** Returns nothing if the rows may not be one batch, or if any of them fails. */
	private Optional<List<RowAnswer>> together(List<InputColumn> columns, int count) {
		if (count < 2 || this.explained != null || !columns.stream().allMatch(InputColumn::isUniform)) {
			return Optional.empty();
		}
		try {
			Tensors batch = tensors(columns, InputColumn::batch);
			if (batch.size() == 0 || !this.function.keepsRowsApart(batch) || !this.function.isStateless()) {
				return Optional.empty();
			}
			Tensors outputs = call(List.of(CallInput.arguments(batch))).get(0).get();
			if (!outputs.values().stream().allMatch(output -> Rows.hasRows(output, count))) {
				return Optional.empty();
			}
			List<Object> cells = cells(outputs, count);
			List<RowAnswer> answers = new ArrayList<>(count);
			for (int row = 0; row < count; row++) {
				Object[] values = new Object[cells.size()];
				for (int output = 0; output < values.length; output++) {
					values[output] = ((List<?>) cells.get(output)).get(row);
				}
				answers.add(new RowAnswer(Arrays.asList(values), null));
			}
			return Optional.of(answers);
		}
		catch (TfException someRowFailed) {
			if (someRowFailed.code() == StatusCode.CANCELLED) {
				throw someRowFailed;
			}
			return Optional.empty();
		}
	}

	/**
	 * Hands each row to the scheduler, which still merges the rows that it may, and finds
	 * the ones at fault in a batch that fails.
	 */
	private List<RowAnswer> oneByOne(List<InputColumn> columns, int count) {
		List<CallInput> rows = IntStream.range(0, count)
			.mapToObj(row -> CallInput.row(tensors(columns, column -> column.row(row))))
			.toList();
		return (rows.isEmpty() ? List.<CallOutput>of() : call(rows)).stream().map(output -> {
			try {
				return new RowAnswer(cells(output.get(), 1), null);
			}
			catch (TfException failure) {
				return bad(failure);
			}
		}).toList();
	}

	private static RowAnswer bad(TfException failure) {
		if (!FailureKind.of(failure).isInputsFault()) {
			throw failure;
		}
		return new RowAnswer(List.of(), String.valueOf(failure.getMessage()));
	}

	private List<CallOutput> call(List<CallInput> inputs) {
		return (this.explained != null) ? this.explained.apply(inputs)
				: this.invoker.prepare(this.target, this.options, version -> inputs).await().outputs();
	}

	private List<Object> cells(Tensors outputs, int rows) {
		long bytes = outputs.values()
			.stream()
			.mapToLong(output -> output.byteSize() + (long) BOXED_BYTES * output.size())
			.sum();
		this.largestAnswer.accumulateAndGet(1 + bytes / rows, Math::max);
		return this.answerColumns.stream().map(column -> column.cell(outputs.get(column.output()))).toList();
	}

	private static Tensors tensors(List<InputColumn> columns, Function<InputColumn, Optional<Tensor>> part) {
		Map<String, Tensor> tensors = new LinkedHashMap<>();
		columns.forEach(column -> part.apply(column).ifPresent(tensor -> tensors.put(column.spec.name(), tensor)));
		return Tensors.of(tensors);
	}

}
