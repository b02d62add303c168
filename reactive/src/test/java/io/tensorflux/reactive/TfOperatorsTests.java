package io.tensorflux.reactive;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.test.StepVerifier;
import reactor.util.context.Context;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfOperands;

import static org.assertj.core.api.Assertions.assertThat;

class TfOperatorsTests {

	private final TfContext context = TfContext.create();

	/**
	 * Answers each row with itself, checked to be finite, and with the size of its batch.
	 */
	private final GraphFunction echo = this.context.define("echo")
		.input("x")
		.body((tf, in) -> Map.of("y", tf.debugging.checkNumerics(in.get(0), "bad row"), "batch",
				tf.fill(TfOperands.shape(tf, TfOperands.dim(tf, in.get(0), 0)), TfOperands.dim(tf, in.get(0), 0))));

	@AfterEach
	void close() {
		this.context.close();
	}

	private static Tensors row(float value) {
		return Tensors.of("x", Tensor.scalar(value));
	}

	private Flux<Float> through(Flux<Tensors> rows) {
		return rows.transform(TfOperators.infer(this.echo)).map(answer -> answer.get("y").toFloat());
	}

	@Test
	void batchesRowsAndKeepsTheirOrder() {
		List<Tensors> answers = Flux.range(0, 3000)
			.map(TfOperatorsTests::row)
			.transform(TfOperators.infer(this.echo))
			.collectList()
			.block();
		assertThat(answers).extracting(answer -> (int) answer.get("y").toFloat())
			.isEqualTo(IntStream.range(0, 3000).boxed().toList());
		assertThat(answers.stream().mapToInt(answer -> answer.get("batch").toInt()).max()).hasValue(256);
	}

	@Test
	void honoursDemandAndReadsAheadOnlySoFar() {
		AtomicLong produced = new AtomicLong();
		StepVerifier.create(through(Flux.range(0, 1_000_000).map(i -> row(produced.getAndIncrement()))), 0)
			.expectSubscription()
			.expectNoEvent(Duration.ofMillis(100))
			.thenRequest(2)
			.expectNext(0f, 1f)
			.expectNoEvent(Duration.ofMillis(100))
			.thenCancel()
			.verify();
		assertThat(produced).hasValueLessThanOrEqualTo(513);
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
	void errorsComeAfterEarlierAnswers() {
		StepVerifier.create(through(Flux.range(0, 200).map(i -> row((i == 150) ? Float.NaN : i))))
			.expectNextCount(150)
			.verifyErrorMatches(error -> error.getMessage().contains("bad row"));
		StepVerifier.create(through(Flux.just(row(1), row(2)).concatWith(Mono.error(new IllegalStateException()))))
			.expectNext(1f, 2f)
			.verifyError(IllegalStateException.class);
		StepVerifier.create(through(Flux.empty()), 0).verifyComplete();
	}

	@Test
	void rowsOfOtherShapesAndResultsWithoutRowsGetTheirOwnAnswers() {
		GraphFunction total = this.context.load(Path.of("../testdata/models/scalar_out")).function();
		StepVerifier
			.create(Flux.range(1, 4)
				.map(TfOperatorsTests::row)
				.transform(TfOperators.infer(total))
				.map(answer -> answer.single().toFloat()))
			.expectNext(1f, 2f, 3f, 4f)
			.verifyComplete();
		StepVerifier
			.create(Flux.just(1, 2, 2, 3)
				.map(length -> Tensors.of("x", Tensor.of(new float[length])))
				.transform(TfOperators.infer(this.echo))
				.map(answer -> answer.get("y").size()))
			.expectNext(1, 2, 2, 3)
			.verifyComplete();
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

}
