package io.tensorflux.reactive;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.types.TFloat32;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfVariable;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

class KeyedStateTests extends ReactiveTest {

	private static final Duration PATIENCE = Duration.ofSeconds(60);

	private final KeyedState level = KeyedState.feeding("next_level", "level");

	private final List<String> evictions = new CopyOnWriteArrayList<>();

	private final AtomicLong keys = new AtomicLong();

	KeyedStateTests() {
		ManagedContext.of(this.context).addListener(new CallListener() {
			@Override
			public void keysKept(FunctionId id, Object stream, long count) {
				KeyedStateTests.this.keys.set(count);
			}

			@Override
			public void keyEvicted(FunctionId id, String cause) {
				KeyedStateTests.this.evictions.add(cause);
			}
		});
	}

	private ModelVersion load(String name) {
		return this.context.load(Path.of("../testdata/state", name));
	}

	/** Reads "a1 b2" as the reading 1 of sensor a, and then 2 of b. */
	private static Flux<Reading> readings(String text) {
		return Flux.fromArray(text.split(" "))
			.map(word -> new Reading(word.substring(0, 1), Float.parseFloat(word.substring(1))));
	}

	private static Flux<Outcome<Reading>> keyed(Flux<Reading> readings, GraphFunction function, KeyedState state) {
		return readings.transform(TfOperators.inferKeyed(function, Reading::sensor, Reading::tensors, state));
	}

	/** Returns the first output of each row, which is NaN for a row that failed. */
	private static List<Float> values(Flux<Outcome<Reading>> outcomes) {
		return outcomes.map(outcome -> outcome.answer().map(answer -> answer.get(0).toFloat()).orElse(Float.NaN))
			.collectList()
			.block(PATIENCE);
	}

	private static List<Float> smoothed(List<Reading> readings) {
		Map<String, Float> levels = new HashMap<>();
		return readings.stream().map(reading -> {
			float next = (reading.x() + levels.getOrDefault(reading.sensor(), 0f)) / 2;
			if (!Float.isNaN(next)) {
				levels.put(reading.sensor(), next);
			}
			return next;
		}).toList();
	}

	@ParameterizedTest
	@CsvSource({ "spread, 1500", "bursts, 1500", "hot, 2500" })
	void keysKeepTheirOwnStateAndShareBatches(String pattern, int mostCalls) {
		Random random = new Random(1);
		List<Reading> readings = IntStream.range(0, 6000).mapToObj(i -> new Reading("s" + switch (pattern) {
			case "spread" -> random.nextInt(500);
			case "bursts" -> i / 10;
			default -> (i % 4 == 0) ? 0 : random.nextInt(500);
		}, (i % 997 == 5) ? Float.NaN : random.nextInt(100))).toList();
		assertThat(values(keyed(Flux.fromIterable(readings), load("smoother").function(), this.level)))
			.isEqualTo(smoothed(readings));
		assertThat(this.calls).hasValueLessThan(mostCalls);
	}

	@Test
	void oneKeyMayFillTheWholeReadAheadAndOutlastASlowSubscriber() {
		List<Reading> readings = IntStream.range(0, 2500)
			.mapToObj(i -> new Reading((i < 2400) ? "a" : "b", i))
			.toList();
		assertThat(values(keyed(Flux.fromIterable(readings), load("smoother").function(), this.level).limitRate(1)))
			.isEqualTo(smoothed(readings));
	}

	@Test
	void eachKeyOfAnLstmAnswersAsAFreshCopyDoesInPython() throws IOException {
		GraphFunction lstm = load("lstm").function();
		List<String[]> lines = Files.readAllLines(Path.of("../testdata/state/lstm_answers.txt"))
			.stream()
			.map(line -> line.split(" "))
			.toList();
		Function<String[], Tensors> toRow = line -> Tensors.of("x",
				Tensor.of(new float[] { Float.parseFloat(line[1]) }, 1, 1));
		// The model's own state moves on, which must neither reach the keys nor be lost.
		lstm.call(toRow.apply(lines.get(0)).single().reshape(1, 1, 1));
		assertThat(Flux.fromIterable(lines)
			.transform(TfOperators.inferKeyed(lstm, line -> line[0], toRow, KeyedState.variables()))
			.collectList()
			.block(PATIENCE)).hasSameSizeAs(lines).allSatisfy(outcome -> {
				Tensor answer = outcome.answer().orElseThrow().single();
				assertThat(answer.shape().asArray()).containsExactly(2);
				assertThat(answer.toFloatArray()).containsExactly(
						new float[] { Float.parseFloat(outcome.input()[2]), Float.parseFloat(outcome.input()[3]) },
						within(1e-5f));
			});
		assertThat(lstm.call(toRow.apply(lines.get(2)).single().reshape(1, 1, 1)).single().toFloatArray()[0])
			.isCloseTo(Float.parseFloat(lines.get(2)[2]), within(1e-5f));
	}

	@Test
	void variablesOfAnyFormAreCopiedAndARowThatFailsAfterItsWriteLeavesNoTrace() {
		ModelVersion kinds = load("kinds");
		KeyedState variables = KeyedState.variables();
		assertThat(values(keyed(readings("a1 b2 aNaN a3"), kinds.function("serving_default"), variables)))
			.containsExactly(101f, 102f, Float.NaN, 104f);
		assertThat(values(keyed(readings("a1 b2 a-5 a1"), kinds.function("loop"), variables))).containsExactly(6f, 9f,
				6f, 9f);
		assertThat(values(keyed(readings("a1 b2 a3"), kinds.function("scaled"), variables))).containsExactly(102f, 104f,
				108f);
		assertThat(values(keyed(readings("a1 b2 a3"), kinds.function("mixed"), KeyedState.feeding("y", "level"))))
			.containsExactly(101f, 102f, 205f);
		assertThat(values(keyed(readings("a1 b2"), kinds.function("counted"), variables))).containsExactly(2f, 4f);
		assertThat(keyed(readings("a1 b2 a3"), kinds.function("history"), variables)
			.map(outcome -> outcome.answer().orElseThrow().single())
			.collectList()
			.block(PATIENCE)).containsExactly(Tensor.of(new float[] { 1 }), Tensor.of(new float[] { 2 }),
					Tensor.of(new float[] { 1, 3 }));
		assertThat(kinds.function("serving_default").call(row(0)).single().toFloat()).isEqualTo(100);
		assertThat(kinds.function("calls").call().single().toInt()).isZero();
	}

	@Test
	void referenceVariablesAreCopiedAlsoWhenManyKeysRunAtOnce() {
		GraphFunction old = load("tf1").function();
		Flux<Reading> readings = Flux.range(0, 400).map(i -> new Reading("s" + i % 20, i % 20));
		List<Float> expected = IntStream.range(0, 400).mapToObj(i -> 100f + (i % 20) * (i / 20 + 1)).toList();
		assertThat(values(keyed(readings, old, KeyedState.variables()))).isEqualTo(expected);
		assertThat(values(keyed(readings, load("kinds").function(), KeyedState.variables()))).isEqualTo(expected);
		assertThat(old.call(row(0)).single().toFloat()).isEqualTo(100);
	}

	@Test
	void stateThatCannotBeCopiedIsRefusedBeforeItChanges() {
		TfVariable<TFloat32> total = this.context.variable("total", TFloat32.class, Tensor.scalar(0f));
		GraphFunction traced = this.context.define("add").input("x", DType.FLOAT32).body((tf, in) -> {
			total.assign(tf, tf.math.add(total.read(tf), in.get(0)));
			return total.read(tf);
		});
		for (GraphFunction function : List.of(load("kinds").function("table"), load("tf1").function("queue"), traced)) {
			assertThatExceptionOfType(UnsupportedSignatureException.class)
				.isThrownBy(() -> values(keyed(readings("a1"), function, KeyedState.variables())))
				.withMessageContainingAll("cannot be copied for each key", "KeyedState.feeding");
		}
		assertThat(total.value().toFloat()).isZero();
	}

	@Test
	void aTracedFunctionMayFeedSeveralOutputsAndDrawRandomNumbers() {
		GraphFunction mean = this.context.define("mean")
			.input("x")
			.input("sum")
			.input("count")
			.body((tf,
					in) -> new TreeMap<>(Map.of("a_sum", tf.math.add(in.<TFloat32>get(0), in.get(1)), "count",
							tf.math.add(in.<TFloat32>get(2), tf.constant(1f)), "noise",
							tf.random.randomUniform(tf.array(1), TFloat32.class))));
		KeyedState state = KeyedState.feeding("a_sum", "sum").andFeeding("count", "count");
		assertThat(keyed(readings("a1"), mean, state).blockLast(PATIENCE).error().orElseThrow())
			.hasMessageContaining("startingWith");
		List<Outcome<Reading>> outcomes = keyed(readings("a1 b2 a3"), mean,
				state.startingWith(Tensors.of("sum", Tensor.scalar(0f), "count", Tensor.scalar(0f))))
			.collectList()
			.block(PATIENCE);
		assertThat(values(Flux.fromIterable(outcomes))).containsExactly(1f, 2f, 4f);
		assertThat(outcomes.get(2).answer().orElseThrow().get("count").toFloat()).isEqualTo(2);
	}

	@Test
	void aStateOfOpenLengthNeedsNoBatchAxis() {
		GraphFunction history = this.context.define("history")
			.input("x", DType.FLOAT32)
			.input("seen", DType.FLOAT32, -1)
			.body((tf, in) -> Map.of("all", tf
				.concat(List.of(in.<TFloat32>get(1), tf.reshape(in.<TFloat32>get(0), tf.array(1))), tf.constant(0))));
		KeyedState state = KeyedState.feeding("all", "seen")
			.startingWith(Tensors.of("seen", Tensor.zeros(DType.FLOAT32, 0)));
		assertThat(
				keyed(readings("a1 b2 a3 a4"), history, state).map(outcome -> outcome.answer().orElseThrow().single())
					.collectList()
					.block(PATIENCE))
			.containsExactly(Tensor.of(new float[] { 1 }), Tensor.of(new float[] { 2 }),
					Tensor.of(new float[] { 1, 3 }), Tensor.of(new float[] { 1, 3, 4 }));
		assertThat(values(keyed(readings("a0 a0"), load("smoother").function(),
				this.level.startingWith(Tensors.of("level", Tensor.of(new float[] { 8 }))))))
			.containsExactly(4f, 2f);
	}

	@Test
	void theUserGivesTheFirstStateAndResetsAKeyAtAnExactElement() {
		Map<String, Tensors> saved = Map.of("a", Tensors.of("level", Tensor.scalar(8f)), "c", row(1));
		KeyedState state = this.level.startingWith((String sensor) -> saved.get(sensor));
		Flux<Reading> readings = readings("a0 b4 a0 a2 b4 a1 c1").doOnNext(reading -> {
			if (reading.x() == 2) {
				state.reset(reading.sensor());
			}
		});
		assertThat(values(keyed(readings, load("smoother").function(), state))).containsExactly(4f, 2f, 2f, 5f, 3f, 3f,
				Float.NaN);
		assertThat(values(keyed(readings("a1 a1"), load("kinds").function(),
				KeyedState.variables().startingWith(Tensors.of("total:0", Tensor.scalar(5f))))))
			.containsExactly(6f, 7f);
	}

	@Test
	void aRestingKeyIsResetAndExpiresWithoutTraffic() {
		GraphFunction smoother = load("smoother").function();
		for (KeyedState state : List.of(this.level, this.level.maxIdle(Duration.ofMillis(20)))) {
			Sinks.Many<Reading> source = Sinks.many().unicast().onBackpressureBuffer();
			StepVerifier
				.create(keyed(source.asFlux(), smoother, state).map(outcome -> outcome.answer().get().get(0).toFloat()))
				.then(() -> source.tryEmitNext(new Reading("a", 4)))
				.expectNext(2f)
				.then(() -> {
					if (state == this.level) {
						assertThat(this.keys).hasValue(1);
						state.reset("a");
					}
					await().atMost(PATIENCE).until(() -> this.keys.get() == 0);
					source.tryEmitNext(new Reading("a", 4));
				})
				.expectNext(2f)
				.thenCancel()
				.verify(PATIENCE);
			await().until(() -> this.keys.get() == 0);
		}
		assertThat(this.evictions).containsOnly("idle");
	}

	@Test
	void keysAreBoundedButNoneLosesItsStateWhileItHasRowsUnderWay() {
		// Without demand nothing runs, so that all these rows are under way together.
		List<Reading> readings = IntStream.range(0, 30).mapToObj(i -> new Reading("s" + i % 10, i)).toList();
		AtomicLong produced = new AtomicLong();
		StepVerifier.create(keyed(
				Flux.fromIterable(readings).doOnNext(reading -> produced.incrementAndGet()).concatWith(Mono.never()),
				load("smoother").function(), this.level.maxKeys(2))
			.map(outcome -> outcome.answer().get().get(0).toFloat()), 0)
			.then(() -> assertThat(produced).hasValue(30))
			.thenRequest(30)
			.expectNextSequence(smoothed(readings))
			.then(() -> assertThat(this.keys).hasValue(2))
			.thenCancel()
			.verify(PATIENCE);
		assertThat(this.evictions).hasSize(8).containsOnly("size");
	}

	@Test
	void keysThatHaveGoneMakeRoomHoweverBusyTheyWere() {
		// The first 34 keys fill the store, and half of them then give way to new ones.
		List<Reading> readings = IntStream.range(0, 680)
			.mapToObj(i -> new Reading(((i >= 340 && i % 34 >= 17) ? "new" : "old") + i % 34, i % 7))
			.toList();
		for (KeyedState state : List.of(this.level, this.level.maxIdle(Duration.ofHours(1)))) {
			// Each row is sent after the last answer, so that all other keys rest.
			Sinks.Many<Reading> source = Sinks.many().unicast().onBackpressureBuffer();
			Iterator<Reading> rest = readings.iterator();
			source.tryEmitNext(rest.next());
			assertThat(values(keyed(source.asFlux(), load("smoother").function(), state.maxKeys(34))
				.takeUntil(outcome -> !rest.hasNext() || source.tryEmitNext(rest.next()).isFailure())))
				.isEqualTo(smoothed(readings));
		}
		assertThat(this.evictions).hasSize(34);
	}

	@Test
	void aStateThatIsEvictedWhileInUseComesBack() {
		// The other keys overflow the cache during the long run of the first one.
		List<Reading> rush = IntStream.range(0, 30).mapToObj(i -> new Reading((i < 20) ? "a" : "s" + i, i)).toList();
		Sinks.Many<Reading> source = Sinks.many().unicast().onBackpressureBuffer();
		StepVerifier
			.create(keyed(source.asFlux(), load("smoother").function(), this.level.maxKeys(1))
				.map(outcome -> outcome.answer().get().get(0).toFloat()), 1)
			.then(() -> source.tryEmitNext(new Reading("a", 0)))
			.expectNext(0f)
			.then(() -> rush.forEach(source::tryEmitNext))
			.thenRequest(30)
			.expectNextSequence(smoothed(rush))
			.thenCancel()
			.verify(PATIENCE);
		assertThat(this.evictions).hasSize(10);
	}

	@Test
	void eachSubscriptionStartsAfreshAndARetryUpstreamKeepsTheStates() {
		GraphFunction smoother = load("smoother").function();
		Flux<Reading> failing = readings("a4 a4").concatWith(Mono.error(new IllegalStateException()));
		assertThat(values(keyed(failing, smoother, this.level).retry(1).onErrorComplete())).containsExactly(2f, 3f, 2f,
				3f);
		assertThat(values(keyed(failing.retry(1), smoother, this.level).onErrorComplete())).containsExactly(2f, 3f,
				3.5f, 3.75f);
	}

	@Test
	void mistakesInARowFailThatRowAndMistakesInTheNamesFailTheStream() {
		GraphFunction smoother = load("smoother").function();
		List<Outcome<String>> outcomes = Flux.just("4", "null", "array", "text", "level", "4")
			.transform(TfOperators.inferKeyed(smoother, (String text) -> switch (text) {
				case "null" -> null;
				case "array" -> new byte[1];
				default -> "a";
			}, text -> text.equals("level") ? row(1).with("level", Tensor.scalar(1f)) : row(Float.parseFloat(text)),
					this.level))
			.collectList()
			.block(PATIENCE);
		assertThat(outcomes.subList(1, 5)).map(outcome -> outcome.error().orElseThrow().getMessage())
			.zipSatisfy(List.of("is null", "an array", "text", "has 'level'"),
					(message, part) -> assertThat(message).contains(part));
		assertThat(outcomes.get(5).answer().orElseThrow().get("y").toFloat()).isEqualTo(3);
		for (KeyedState wrong : List.of(KeyedState.feeding("typo", "level"), KeyedState.feeding("y", "typo"))) {
			assertThatExceptionOfType(UnknownNameException.class)
				.isThrownBy(() -> values(keyed(readings("a1"), smoother, wrong)))
				.withMessageContaining("typo");
		}
	}

	@Test
	void itReadsAheadOnlySoFarAndLetsGoWhenCancelled() {
		AtomicLong produced = new AtomicLong();
		AtomicLong discarded = new AtomicLong();
		Flux<Reading> endless = Flux.generate(sink -> sink.next(new Reading("s" + produced.incrementAndGet() % 7, 1)));
		StepVerifier
			.create(keyed(endless, load("smoother").function(), this.level).doOnDiscard(Reading.class,
					reading -> discarded.incrementAndGet()), 2)
			.expectNextCount(2)
			.expectNoEvent(Duration.ofMillis(100))
			.thenCancel()
			.verify(PATIENCE);
		await().until(() -> discarded.get() == produced.get() - 2 && this.keys.get() == 0);
		assertThat(produced).hasValueLessThanOrEqualTo(2050);
		assertThat(this.level.streams).isEmpty();
	}

	record Reading(String sensor, float x) {

		Tensors tensors() {
			return row(this.x);
		}

	}

}
