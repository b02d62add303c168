package io.tensorflux.reactive;

import java.util.Objects;
import java.util.function.Function;

import reactor.core.CoreSubscriber;
import reactor.core.publisher.Flux;
import reactor.core.publisher.FluxOperator;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;

/**
 * Operators to compose with {@link Flux#transform}. Building one costs nothing, and it
 * can be used by many streams.
 */
public final class TfOperators {

	private TfOperators() {
	}

	/**
	 * Answers each row with a row. A row has no batch axis: rows are stacked along a new
	 * first axis for the call, and the results are cut along theirs.
	 * <ul>
	 * <li>It never waits for a batch to fill. Each call takes the rows that have arrived,
	 * up to 256, if their names, types and shapes agree. So the function must treat rows
	 * independently.
	 * <li>Answers keep the order of the rows, and come no faster than they are requested.
	 * It reads ahead by at most 512 rows, or 16 MB if rows keep their size.
	 * <li>Calls and signals happen on {@link Schedulers#boundedElastic()}, never on the
	 * thread that delivers the rows.
	 * <li>A row that fails, or an error from upstream, ends the stream after the answers
	 * to all earlier rows.
	 * </ul>
	 */
	public static Function<Flux<Tensors>, Flux<Tensors>> infer(GraphFunction function) {
		Objects.requireNonNull(function, "function");
		return rows -> new FluxOperator<>(rows) {
			@Override
			public void subscribe(CoreSubscriber<? super Tensors> subscriber) {
				this.source.subscribe(new InferSubscriber(subscriber, new RowBatches(function)));
			}
		};
	}

}
