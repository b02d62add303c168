package io.tensorflux.spark;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.Stream;

import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.tables.internal.AnswerColumn;
import io.tensorflux.tables.internal.ColumnBinding;
import io.tensorflux.tables.internal.RowAnswer;
import io.tensorflux.tables.internal.TableRow;
import io.tensorflux.tables.internal.TableScorer;

/** Scores one partition on an executor, a block of rows at a time. */
record PartitionScorer(ShippedModel model, String signature, ColumnBinding binding, List<AnswerColumn> answers,
		boolean hasErrorColumn, boolean missingIsNaN) implements MapPartitionsFunction<Row, Row> {

	@Override
	public Iterator<Row> call(Iterator<Row> rows) throws IOException {
		if (!rows.hasNext()) {
			return rows;
		}
		// A single call runs on the task's own thread.
		TableScorer scorer = new TableScorer(
				ExecutorModels.forTask(this.model, TaskContext.get()).function(this.signature), CallOptions.single(),
				Missing.of(this.missingIsNaN, "use withMissingAsNaN"));
		return Stream.generate(() -> nextBlock(rows, scorer.blockRows()))
			.takeWhile(block -> !block.isEmpty())
			.flatMap(block -> score(block, scorer))
			.iterator();
	}

	private List<SparkRow> nextBlock(Iterator<Row> rows, int mostRows) {
		List<SparkRow> block = new ArrayList<>();
		LongPredicate endsBlock = TableScorer.blockEnd(() -> mostRows);
		for (boolean full = false; !full && rows.hasNext();) {
			SparkRow row = new SparkRow(rows.next(), this.binding);
			block.add(row);
			full = endsBlock.test(row.bytes());
		}
		return block;
	}

	private Stream<Row> score(List<SparkRow> block, TableScorer scorer) {
		Iterator<RowAnswer> results = scorer.score(block).iterator();
		return block.stream().map(row -> withAnswer(row.row(), results.next()));
	}

	private Row withAnswer(Row row, RowAnswer answer) {
		int passed = row.length();
		@Nullable Object[] cells = new Object[passed + this.answers.size() + (this.hasErrorColumn ? 1 : 0)];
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
		if (problem != null && !this.hasErrorColumn) {
			throw new InvalidInputException("A row cannot be scored. " + problem,
					"Filter such rows out, or keep them with withErrorColumn.");
		}
		if (this.hasErrorColumn) {
			cells[cells.length - 1] = problem;
		}
		return RowFactory.create(cells);
	}

	private record SparkRow(Row row, ColumnBinding binding) implements TableRow {

		@Override
		public @Nullable Object value(int column, TensorSpec input) {
			Object value = SparkTypes.toJava(this.row.get(column), type(column));
			if (value instanceof MlVector vector) {
				vector.requireNoLongerThan(input);
			}
			return value;
		}

		long bytes() {
			long bytes = 0;
			for (int column = 0; column < this.row.length(); column++) {
				bytes += SparkTypes.bytesOf(this.row.get(column), type(column));
			}
			return bytes;
		}

		private DataType type(int column) {
			return this.row.schema().fields()[column].dataType();
		}

	}

}
