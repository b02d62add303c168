package io.tensorflux.reactive;

import java.nio.file.Path;
import java.util.List;
import java.util.function.Function;

import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/** Two streams at once may use a model's state only if they say that they mean to. */
class SharedStateTests extends ReactiveTest {

	private final ModelVersion kinds = load("kinds");

	private ModelVersion load(String name) {
		return this.context.load(Path.of("../testdata/state", name));
	}

	private static Flux<Object> grouped(Function<Flux<Tensors>, ? extends Flux<?>> operator) {
		return rows(6).groupBy(row -> row.single().toFloat() % 2).flatMap(operator);
	}

	private static void assertRefused(Flux<?> streams) {
		assertThatExceptionOfType(TfException.class).isThrownBy(streams::blockLast)
			.withMessageContaining("TfOperators.inferKeyed");
	}

	@Test
	void groupsAreRefusedHoweverTheyReachTheState() {
		GraphFunction lstm = load("lstm").function();
		Adder client = TfClients.create(Adder.class, this.kinds.function());
		for (int round = 0; round < 20; round++) {
			assertRefused(
					grouped(rows -> rows.map(row -> row.map(x -> x.reshape(1, 1))).transform(TfOperators.infer(lstm))));
		}
		assertRefused(grouped(TfOperators.apply(this.kinds.function("loop"))));
		assertRefused(grouped(TfOperators.inferEach(this.kinds.function("table"), row -> row)));
		assertRefused(grouped(TfOperators.infer(load("tf1").function())));
		assertRefused(grouped(rows -> client.add(floats(rows))));
	}

	@Test
	void groupsAreAlsoRefusedOneAfterAnother() {
		Function<Flux<Tensors>, Flux<Tensors>> add = TfOperators.infer(this.kinds.function());
		Adder client = TfClients.create(Adder.class, this.kinds.function());
		List<Function<Flux<Tensors>, Flux<?>>> ways = List.of(add::apply, rows -> client.add(floats(rows)),
				rows -> rows.publishOn(Schedulers.parallel()).transform(add),
				rows -> rows.subscribeOn(Schedulers.parallel()).transform(add),
				rows -> rows.transform(TfOperators.batch(2)).transform(TfOperators.unbatch()).transform(add),
				rows -> rows.transform(TfOperators.infer(this.echo))
					.map(echoed -> Tensors.of("x", echoed.single()))
					.transform(add));
		for (Function<Flux<Tensors>, Flux<?>> way : ways) {
			assertRefused(rows(6).groupBy(row -> row.single().toFloat() % 2).concatMap(way, 2));
		}
		// Only the first group of each has run, and one key may go on from its own rows.
		Flux<Tensors> oneKey = rows(2).groupBy(row -> 0f).concatMap(add, 2);
		Flux<Tensors> merged = rows(2).groupBy(row -> row).flatMap(group -> group).transform(add);
		assertThat(floats(Flux.concat(oneKey, oneKey, merged, merged)).blockLast()).isEqualTo(140);
	}

	@Test
	void signaturesConflictOnlyOverTheSameVariableOfTheSameLoad() {
		Function<GraphFunction, Flux<Tensors>> beside = other -> rows(1).concatWith(Mono.never())
			.transform(TfOperators.infer(this.kinds.function()))
			.concatMap(first -> rows(3).transform(TfOperators.infer(other)))
			.take(3);
		assertThat(beside.apply(this.kinds.function("loop")).count().block()).isEqualTo(3);
		assertThat(beside.apply(load("kinds").function()).count().block()).isEqualTo(3);
		assertRefused(beside.apply(this.kinds.function("scaled")));
	}

	@Test
	void oneStreamAfterAnotherContinuesHoweverTheFirstEnded() {
		Flux<Float> addOne = floats(
				Flux.just(row(1)).concatWith(Mono.never()).transform(TfOperators.infer(this.kinds.function())));
		Flux<Float> complete = floats(Flux.just(row(1)).transform(TfOperators.infer(this.kinds.function())));
		Flux<Float> failing = floats(Flux.just(row(1))
			.concatWith(Mono.error(new IllegalStateException()))
			.transform(TfOperators.infer(this.kinds.function())));
		assertThat(Flux.concat(complete, addOne.take(1), addOne.next(), failing.retry(1).onErrorComplete())
			.repeat(19)
			.blockLast()).isEqualTo(200);
	}

	@Test
	void writesThatTheAnswersDoNotShowAndRandomGeneratorsAreNoConflict() {
		assertThat(grouped(TfOperators.infer(this.kinds.function("counted"))).count().block()).isEqualTo(6);
		assertThat(this.kinds.function("calls").call().single().toInt()).isEqualTo(6);
		assertThat(
				List.of(this.kinds.function("logged"), this.kinds.function("noise"), load("tf1").function("counted")))
			.allSatisfy(function -> assertThat(grouped(TfOperators.infer(function)).count().block()).isEqualTo(6));
	}

	@Test
	void trainingAndStreamsThatSaySoShareTheState() {
		grouped(TfOperators.train(this.kinds.function())).blockLast();
		grouped(TfOperators.infer(this.kinds.function())).contextWrite(TfOperators.sharedState()).blockLast();
		assertThat(this.kinds.function().call(row(0)).single().toFloat()).isEqualTo(130);
	}

	interface Adder {

		Flux<Float> add(Flux<Float> x);

	}

}
