package io.tensorflux.spark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;

import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.tables.internal.AnswerColumn;
import io.tensorflux.tables.internal.BlockSize;
import io.tensorflux.tables.internal.ColumnBinding;
import io.tensorflux.tables.internal.RowAnswer;
import io.tensorflux.tables.internal.TableRow;
import io.tensorflux.tables.internal.TableScorer;

/**
 * Scores one partition on an executor, a block of rows at a time.
 *
 * @param model the model
 * @param signature its signature
 * @param binding the columns of each input
 * @param answers the columns to add
 * @param keepsErrors whether there is an error column after those
 * @param missingIsNaN whether a null for a float input means NaN
 */
record PartitionScorer(ShippedModel model, String signature, ColumnBinding binding, List<AnswerColumn> answers,
		boolean keepsErrors, boolean missingIsNaN) implements MapPartitionsFunction<Row, Row> {

	@Override
	public Iterator<Row> call(Iterator<Row> rows) throws IOException {
		if (!rows.hasNext()) {
			return rows;
		}
		// A single call runs on the task's own thread.
		TableScorer scorer = new TableScorer(
				ExecutorModels.forTask(this.model, TaskContext.get()).function(this.signature), CallOptions.single(),
				Missing.of(this.missingIsNaN, "use withMissingAsNaN"));
		return new Iterator<>() {

			private Iterator<Row> scored = Collections.emptyIterator();

			@Override
			public boolean hasNext() {
				return this.scored.hasNext() || rows.hasNext();
			}

			@Override
			public Row next() {
				if (!this.scored.hasNext()) {
					this.scored = scoreBlock(rows, scorer);
				}
				return this.scored.next();
			}

		};
	}

	private Iterator<Row> scoreBlock(Iterator<Row> rows, TableScorer scorer) {
		List<SparkRow> block = new ArrayList<>();
		BlockSize size = new BlockSize();
		int mostRows = scorer.blockRows();
		SparkRow last;
		do {
			last = new SparkRow(rows.next(), this.binding);
			block.add(last);
		}
		while (!size.isFullWith(last.bytes(), mostRows) && rows.hasNext());
		Iterator<RowAnswer> results = scorer.score(block).iterator();
		List<Row> scored = new ArrayList<>(block.size());
		for (SparkRow row : block) {
			scored.add(withAnswer(row.row(), results.next()));
		}
		return scored.iterator();
	}

	private Row withAnswer(Row row, RowAnswer answer) {
		int passed = row.length();
		@Nullable Object[] cells = new Object[passed + this.answers.size() + (this.keepsErrors ? 1 : 0)];
		for (int column = 0; column < passed; column++) {
			cells[column] = row.get(column);
		}
		String problem = answer.problem();
		try {
			for (int output = 0; output < answer.values().size(); output++) {
				cells[passed + output] = SparkTypes
					.toSpark(this.answers.get(output).typed(answer.values().get(output)));
			}
		}
		catch (InvalidInputException unfit) {
			Arrays.fill(cells, passed, cells.length, null);
			problem = unfit.getMessage();
		}
		if (problem != null && !this.keepsErrors) {
			throw new InvalidInputException("A row cannot be scored. " + problem,
					"Filter such rows out, or keep them with withErrorColumn.");
		}
		if (this.keepsErrors) {
			cells[cells.length - 1] = problem;
		}
		return RowFactory.create(cells);
	}

	private record SparkRow(Row row, ColumnBinding binding) implements TableRow {

		@Override
		public @Nullable Object value(int column, TensorSpec input) {
			return SparkTypes.toJava(this.row.get(column));
		}

		long bytes() {
			long bytes = 0;
			for (int column = 0; column < this.row.length(); column++) {
				bytes += SparkTypes.bytesOf(this.row.get(column));
			}
			return bytes;
		}

	}

}
