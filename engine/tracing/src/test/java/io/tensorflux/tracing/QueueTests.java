package io.tensorflux.tracing;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfQueue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

class QueueTests extends EngineTest {

	private static final Duration BRIEFLY = Duration.ofMillis(30);

	private final TfContext timed = open(
			TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ofMillis(700))));

	private final TfQueue queue = this.timed.queue("work", 3, TensorSpec.of("id", DType.INT32),
			TensorSpec.of("text", DType.STRING));

	private static Tensors element(int id) {
		return Tensors.of("text", Tensor.scalar("#" + id), "id", Tensor.scalar(id));
	}

	@Test
	void javaAndFunctionsShareAQueueInOrder() {
		this.queue.enqueue(element(1));
		assertThat(this.timed.define("put").body((tf, in) -> {
			this.queue.enqueue(tf, tf.constant(2), tf.constant("#2"));
			this.queue.enqueue(tf, tf.constant(3), tf.constant("#3"));
			return this.queue.size(tf);
		}).call().single().toInt()).isEqualTo(3);
		assertThat(this.timed.eager(this.queue::dequeue).get(1).toText()).isEqualTo("#1");
		assertThat(this.queue.dequeueMany(2).orElseThrow().get("id").toIntArray()).containsExactly(2, 3);
		assertThatThrownBy(() -> this.queue.enqueue(Tensors.of("id", vector(1))))
			.hasMessageContaining("text: string[]");
		assertThatThrownBy(() -> this.queue.dequeueMany(4)).hasMessageContaining("up to 3");
	}

	@Test
	void aTimedOutOrInterruptedCallLosesNothing() {
		assertFails(() -> this.queue.dequeue(BRIEFLY), StatusCode.DEADLINE_EXCEEDED, "30 ms");
		this.queue.enqueue(element(1));
		this.queue.enqueue(element(2));
		GraphFunction three = this.timed.define("three").body((tf, in) -> this.queue.dequeueMany(tf, 3));
		assertFails(() -> this.queue.dequeueMany(3, BRIEFLY), StatusCode.DEADLINE_EXCEEDED, "30 ms");
		assertFails(three::call, StatusCode.DEADLINE_EXCEEDED, "'three'");
		assertFails(() -> this.timed.eager(tf -> this.queue.dequeueMany(tf, 3)), StatusCode.DEADLINE_EXCEEDED,
				"700 ms");
		CompletableFuture.delayedExecutor(50, TimeUnit.MILLISECONDS).execute(Thread.currentThread()::interrupt);
		assertFails(three::call, StatusCode.CANCELLED, "interrupted");
		assertThat(Thread.interrupted()).isTrue();
		CompletableFuture<Tensors> waiting = background(three::call);
		this.queue.enqueue(element(3));
		assertThat(waiting.join().get(0).toIntArray()).containsExactly(1, 2, 3);
		IntStream.range(4, 7).forEach(id -> this.queue.enqueue(element(id)));
		assertFails(() -> this.queue.enqueue(element(7), BRIEFLY), StatusCode.DEADLINE_EXCEEDED, "30 ms");
		assertThat(this.queue.size()).isEqualTo(3);
	}

	@Test
	void everyElementArrivesOnceWhileTimeoutsRace() {
		TfContext hasty = open(
				TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ofMillis(1))));
		TfQueue ids = hasty.queue("ids", 4, TensorSpec.of("id", DType.INT32));
		List<Supplier<Optional<Tensors>>> ways = List.of(ids::dequeue, () -> ids.dequeueMany(3),
				taking(hasty.define("one").body((tf, in) -> ids.dequeue(tf))),
				taking(hasty.define("two").body((tf, in) -> ids.dequeueMany(tf, 2))));
		Queue<Integer> received = new ConcurrentLinkedQueue<>();
		together(5, thread -> {
			Random pauses = new Random(thread);
			for (int id = 0; thread == 4 && id < 400;) {
				Tensors next = Tensors.of("id", Tensor.scalar(id));
				id += (catchThrowable(() -> ids.enqueue(next)) == null) ? 1 : 0;
				LockSupport.parkNanos(pauses.nextInt(8_000_000));
			}
			for (boolean open = thread < 4; open;) {
				try {
					Optional<Tensors> taken = ways.get(thread).get();
					taken.ifPresent(values -> Arrays.stream(values.single().toIntArray()).forEach(received::add));
					open = taken.isPresent();
				}
				catch (TfException failure) {
					open = failure.code() == StatusCode.DEADLINE_EXCEEDED;
				}
			}
			ids.close();
			return thread;
		});
		assertThat(received).containsExactlyInAnyOrderElementsOf(IntStream.range(0, 400).boxed().toList());
	}

	private static Supplier<Optional<Tensors>> taking(GraphFunction function) {
		return () -> Optional.of(function.call());
	}

	@Test
	void aClosedQueueRefusesProducersAndDrains() {
		IntStream.range(0, 3).forEach(id -> this.queue.enqueue(element(id)));
		CompletableFuture<Throwable> blocked = background(
				() -> catchThrowable(() -> this.queue.enqueue(element(9), Duration.ofMinutes(1))));
		awaitNativeCalls("TFE_Execute", 1);
		this.timed.eager(tf -> this.queue.close(tf));
		assertThat(blocked.join()).isInstanceOf(ClosedException.class);
		assertThat(this.queue.dequeue()).contains(element(0));
		assertThat(this.queue.dequeueMany(3).orElseThrow().get("id").toIntArray()).containsExactly(1, 2);
		assertThat(this.queue.dequeue()).isEmpty();
		assertFails(() -> this.timed.eager(this.queue::dequeue), StatusCode.OUT_OF_RANGE, "closed");
	}

	@Test
	void elementsMayDifferInShape() {
		TfQueue ragged = this.context.queue("ragged", 2, TensorSpec.of("x", DType.FLOAT32, -1));
		List.of(vector(1), vector(2, 3)).forEach(value -> ragged.enqueue(Tensors.of("x", value)));
		assertThat(List.of(ragged.dequeue().orElseThrow().single(),
				this.context.define("take").body((tf, in) -> ragged.dequeue(tf)).call().single()))
			.containsExactly(vector(1), vector(2, 3));
	}

}
