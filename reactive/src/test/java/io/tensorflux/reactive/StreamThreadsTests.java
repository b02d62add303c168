package io.tensorflux.reactive;

import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import reactor.core.publisher.Sinks;
import reactor.test.StepVerifier;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfQueue;
import io.tensorflux.train.Training;

import static org.assertj.core.api.Assertions.assertThat;

/** Streams run on their context's threads, and end cleanly when those do. */
class StreamThreadsTests extends ReactiveTest {

	private static final Duration PATIENCE = Duration.ofSeconds(20);

	@Test
	void theThreadsOfStreamsAndTrainingEndWithTheContext() {
		TfQueue queue = this.context.queue("numbers", 1, TensorSpec.of("x", DType.FLOAT32));
		queue.enqueue(row(1));
		List<Thread> threads = Stream
			.of(rows(1).transform(TfOperators.infer(this.echo)), TfOperators.from(queue),
					TfOperators.fit(Training.of(this.echo, epoch -> Stream.of(row(1)))))
			.map(stream -> stream.map(element -> Thread.currentThread()).blockFirst(PATIENCE))
			.toList();
		this.context.close();
		assertThat(threads).allMatch(thread -> thread.getName().equals("tensorflux-stream")).noneMatch(Thread::isAlive);
	}

	@Test
	void anIdleStreamFailsAsClosedWhenItsNextRowComes() {
		Sinks.Many<Tensors> rows = Sinks.many().unicast().onBackpressureBuffer();
		StepVerifier.create(rows.asFlux().transform(TfOperators.infer(this.echo)))
			.then(() -> rows.tryEmitNext(row(1)))
			.expectNextCount(1)
			.then(this.context::close)
			.then(() -> rows.tryEmitNext(row(2)))
			.expectError(ClosedException.class)
			.verify(PATIENCE);
	}

	@Test
	void aQueueFailsAsClosedWhenItsNextElementIsRequested() {
		TfQueue queue = this.context.queue("numbers", 1, TensorSpec.of("x", DType.FLOAT32));
		queue.enqueue(row(1));
		StepVerifier.create(TfOperators.from(queue), 1)
			.expectNextCount(1)
			.then(this.context::close)
			.thenRequest(1)
			.expectError(ClosedException.class)
			.verify(PATIENCE);
	}

}
