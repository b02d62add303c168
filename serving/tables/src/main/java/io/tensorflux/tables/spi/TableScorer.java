package io.tensorflux.tables.spi;

import java.util.List;
import java.util.function.IntSupplier;
import java.util.function.LongPredicate;

import io.tensorflux.GraphFunction;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.tables.internal.BlockScorer;
import io.tensorflux.tables.internal.BlockSize;

/**
 * Gives each row of a table the answer or the error that it would get alone. It is safe
 * to use from many threads.
 */
public interface TableScorer {

	/** The most rows that a caller should put in a block. */
	int BLOCK_ROWS = 1024;

	/** Scores with a function whose version the caller holds. Its deadline is ignored. */
	static TableScorer of(GraphFunction function, CallOptions options, Missing missing) {
		return new BlockScorer(function, options, missing);
	}

	/**
	 * Returns a test for one thread, which takes each row's bytes in turn and tells
	 * whether that row fills a block, by the number of its rows or by their memory.
	 */
	static LongPredicate blockEnd(IntSupplier mostRows) {
		return new BlockSize(mostRows);
	}

	/** Tells whether blocks may be scored at the same time, and so in any order. */
	boolean isStateless();

	/** Returns how many rows the next block may have, for its answers to stay small. */
	int blockRows();

	/**
	 * Returns an answer for each row, in order, and blocks until then.
	 * @throws TfException if the model fails for a reason other than a row
	 */
	List<RowAnswer> score(List<? extends TableRow> rows);

}
