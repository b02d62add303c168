package io.tensorflux.reactive;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;
import reactor.core.Disposable;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfDataset;
import io.tensorflux.TfException;
import io.tensorflux.TfQueue;
import io.tensorflux.TfVariable;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class TfOperatorsTests extends ReactiveTest {

	private Flux<Float> through(Flux<Tensors> rows) {
		return floats(rows.transform(TfOperators.infer(this.echo)));
	}

	@Test
	void batchesRowsAndKeepsTheirOrder() {
		assertThat(through(rows(20_000)).collectList().block()).isEqualTo(floats(rows(20_000)).collectList().block());
		assertThat(this.calls).hasValueLessThan(5000);
	}

	@Test
	void honoursDemandAndReadsAheadOnlySoFar() {
		for (int length : new int[] { 1, 250_000 }) {
			AtomicLong produced = new AtomicLong();
			StepVerifier
				.create(Flux.range(0, 1_000_000)
					.doOnNext(i -> produced.incrementAndGet())
					.map(i -> Tensors.of("x", Tensor.zeros(DType.FLOAT32, length)))
					.transform(TfOperators.infer(this.echo)), 0)
				.expectSubscription()
				.expectNoEvent(Duration.ofMillis(100))
				.thenRequest(2)
				.expectNextCount(2)
				.expectNoEvent(Duration.ofMillis(100))
				.thenCancel()
				.verify();
			assertThat(produced).hasValueLessThanOrEqualTo((length == 1) ? 2050 : 36);
		}
	}

	@Test
	void answersALoneRowAtOnceAndOffTheEventLoop() {
		StepVerifier
			.create(through(Flux.just(row(1)).concatWith(Mono.never()).subscribeOn(Schedulers.parallel()))
				.map(answer -> Schedulers.isInNonBlockingThread()))
			.expectNext(false)
			.thenCancel()
			.verify();
	}

	@Test
	void aSubscriberMayCallTheSameModelAgain() {
		assertThat(rows(8)
			.flatMap(first -> through(Flux.just(first)).map(value -> through(Flux.just(row(value))).blockLast()))
			.count()
			.block()).isEqualTo(8);
	}

	@Test
	void errorsComeAfterEarlierResults() {
		StepVerifier.create(through(Flux.range(0, 200).map(i -> row((i == 150) ? Float.NaN : i))))
			.expectNextCount(150)
			.verifyErrorMatches(error -> error.getMessage().contains("bad row"));
		Flux<Tensors> failing = rows(3).concatWith(Mono.error(new IllegalStateException()));
		StepVerifier.create(through(failing)).expectNext(0f, 1f, 2f).verifyError(IllegalStateException.class);
		StepVerifier
			.create(floats(failing.transform(TfOperators.batch(2))
				.transform(TfOperators.apply(this.echo))
				.transform(TfOperators.unbatch())))
			.expectNext(0f, 1f, 2f)
			.verifyError(IllegalStateException.class);
	}

	@Test
	void aStreamCanSurviveBadRecords() {
		List<Outcome<String>> outcomes = Flux.just("1", "NaN", "x", "4")
			.repeat(100)
			.transform(TfOperators.inferEach(this.echo, text -> row(Float.parseFloat(text))))
			.collectList()
			.block();
		assertThat(outcomes).hasSize(404)
			.allSatisfy(outcome -> assertThat(outcome.answer()
				.map(answer -> "" + (int) answer.single().toFloat())
				.orElseGet(() -> (outcome.error().orElseThrow() instanceof TfException) ? "NaN" : "x"))
				.isEqualTo(outcome.input()));
	}

	@Test
	void windowsSlide() {
		StepVerifier.create(rows(6).transform(TfOperators.window(3, 2)).map(Tensors::single))
			.expectNext(Tensor.of(new float[] { 0, 1, 2 }), Tensor.of(new float[] { 2, 3, 4 }))
			.verifyComplete();
	}

	@Test
	void trainingFoldsInOrderAndOnlyOnDemand() {
		TfVariable<TFloat32> state = this.context.variable("state", TFloat32.class, Tensor.scalar(0f));
		GraphFunction step = this.context.define("step").input("x").body((tf, in) -> {
			state.assign(tf, tf.math.add(tf.math.mul(state.read(tf), tf.constant(10f)), in.get(0)));
			return state.read(tf);
		});
		StepVerifier.create(rows(100).transform(TfOperators.train(step)), 4)
			.expectNext(0.0, 1.0, 12.0, 123.0)
			.expectNoEvent(Duration.ofMillis(100))
			.thenCancel()
			.verify();
		assertThat(state.value().toFloat()).isEqualTo(123);
	}

	@Test
	void queuesDatasetsAndFilesAreSourcesAndAQueueIsASink() {
		TfQueue queue = this.context.queue("rows", 2, TensorSpec.of("x", DType.FLOAT32));
		StepVerifier.create(TfOperators.from(queue))
			.expectSubscription()
			.expectNoEvent(Duration.ofMillis(100))
			.thenCancel()
			.verify();
		await().until(() -> Thread.getAllStackTraces()
			.values()
			.stream()
			.noneMatch(stack -> Arrays.toString(stack).contains("DefaultQueue")));
		rows(50).subscribeOn(Schedulers.parallel()).as(TfOperators.into(queue)).doOnTerminate(queue::close).subscribe();
		assertThat(TfOperators.from(queue).collectList().block()).isEqualTo(rows(50).collectList().block());

		TfDataset endless = this.context.define("endless")
			.body((tf, in) -> DatasetOperand.range(tf, tf.constant(Long.MAX_VALUE)))
			.dataset();
		long before = ManagedContext.of(this.context).liveObjects();
		assertThat(TfOperators.from(endless).elementAt(3).block().single().toLong()).isEqualTo(3);
		await().until(() -> ManagedContext.of(this.context).liveObjects() == before);
		assertThat(TfOperators.tfRecords(this.context, Path.of("../testdata/reference/examples.tfrecord.gz"))
			.map(record -> Examples.decode(record).get("id").toLong())
			.collectList()
			.block()).containsExactly(0L, 1L, 2L, 3L, 4L);
	}

	@Test
	void passesTheContextAndCancellationUpstream() {
		AtomicBoolean cancelled = new AtomicBoolean();
		Flux<Tensors> rows = Flux
			.deferContextual(view -> Flux.just(row(view.<Float>get("value"))).concatWith(Mono.never()))
			.doOnCancel(() -> cancelled.set(true));
		assertThat(through(rows).contextWrite(Context.of("value", 5f)).blockFirst()).isEqualTo(5f);
		assertThat(cancelled).isTrue();
	}

	@Test
	void cancelRacingWithAnEndGivesAPrefixAndAtMostOneEnd() {
		for (int round = 0; round < 600; round++) {
			reactor.test.publisher.TestPublisher<Tensors> source = reactor.test.publisher.TestPublisher.create();
			List<Object> seen = new CopyOnWriteArrayList<>();
			Disposable subscription = through(source.flux()).subscribe(seen::add, error -> seen.add("end"),
					() -> seen.add("end"));
			source.next(row(0), row(1));
			long pause = round * 500L;
			reactor.test.util.RaceTestUtils
				.race((round % 2 == 0) ? source::complete : () -> source.error(new IllegalStateException()), () -> {
					LockSupport.parkNanos(pause);
					subscription.dispose();
				});
			List<Object> prefix = List.copyOf(seen);
			assertThat(prefix).isEqualTo(List.of(0f, 1f, "end").subList(0, prefix.size()));
		}
	}

	@Test
	void heavyImagesFitASmallHeap() throws Exception {
		Process process = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
				"-Xmx256m", "-cp", System.getProperty("java.class.path"), Images.class.getName())
			.redirectErrorStream(true)
			.start();
		assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
			.contains("answered 1500");
		assertThat(process.waitFor()).isZero();
	}

	/**
	 * Streams 900 MB of images through a function, or through the model whose folder is
	 * given.
	 */
	static class Images {

		public static void main(String[] args) {
			try (TfContext context = TfContext.create()) {
				GraphFunction model = (args.length > 0) ? context.load(Path.of(args[0])).function()
						: context.define("colour")
							.input("image")
							.body((tf, in) -> tf.math.mean(in.get(0), tf.array(1, 2)));
				System.out.println("answered " + Flux.range(0, 1500)
					.map(i -> Tensors.of("image", Tensor.zeros(DType.FLOAT32, 224, 224, 3)))
					.transform(TfOperators.infer(model))
					.count()
					.block());
			}
		}

	}

	@Test
	void blockedStreamsHoldNoOtherUp() {
		TfQueue empty = this.context.queue("empty", 1, TensorSpec.of("x", DType.FLOAT32));
		int crowd = Schedulers.DEFAULT_BOUNDED_ELASTIC_SIZE + 5;
		CyclicBarrier allBlocked = new CyclicBarrier(crowd);
		Disposable idle = Flux.range(0, crowd).flatMap(i -> TfOperators.from(empty), crowd).subscribe();
		assertThat(Flux.range(0, crowd)
			.flatMap(i -> rows(1).transform(TfOperators.infer(this.echo))
				.flatMap(answer -> Mono.fromCallable(() -> allBlocked.await(30, TimeUnit.SECONDS))), crowd)
			.count()
			.block()).isEqualTo(crowd);
		idle.dispose();
	}

	@Test
	void anErrorInUsersCodeIsThatElementsOutcome() {
		assertThat(Flux.just(1).transform(TfOperators.<Integer>inferEach(this.echo, element -> {
			throw new AssertionError("mine");
		})).blockLast(Duration.ofSeconds(30)).error()).containsInstanceOf(AssertionError.class);
	}

}
