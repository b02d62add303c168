package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** A thread that is taken and never run stands for one that a callback has blocked. */
class CallbackExecutorTests {

	private final FakeClock clock = new FakeClock();

	private final ManualExecutor threads = new ManualExecutor();

	private final CallbackExecutor callbacks = new CallbackExecutor(this.clock, this.threads);

	private final List<Integer> told = new ArrayList<>();

	private List<Runnable> tell(int count) {
		return IntStream.range(0, count).<Runnable>mapToObj(i -> () -> this.told.add(i)).toList();
	}

	@Test
	void quickCallbacksShareOneThreadEvenIfOneThrows() {
		this.callbacks.execute(List.of(() -> {
			throw new IllegalStateException("a broken filter");
		}));
		this.callbacks.execute(tell(3));
		assertThat(this.threads.waiting()).isOne();
		this.threads.runAll();
		assertThat(this.told).containsExactly(0, 1, 2);
	}

	@Test
	void theThreadsDoubleForAsLongAsCallbacksAreKeptWaiting() {
		this.callbacks.execute(tell(100));
		this.clock.advance(Duration.ofMillis(15));
		assertThat(this.threads.waiting()).isEqualTo(8);
		this.threads.runAll();
		this.clock.advance(Duration.ofSeconds(1));
		assertThat(this.told).hasSize(100);
		assertThat(this.clock.pendingTimers()).isZero();
	}

	@Test
	void theThreadsStopDoublingAtTheBoundAndNoCallbackIsLost() {
		this.callbacks.execute(tell(3000));
		this.clock.advance(Duration.ofSeconds(1));
		assertThat(this.threads.waiting()).isEqualTo(CallbackExecutor.MAX_THREADS);
		assertThat(this.callbacks.isFull()).isTrue();
		this.callbacks.executeHere(tell(1));
		assertThat(this.told).as("a worker must not become one more callback thread").isEmpty();
		this.threads.runAll();
		assertThat(this.told).hasSize(3001);
		assertThat(this.callbacks.isFull()).isFalse();
	}

	@Test
	void afterTheCloseCallbacksNeedNeitherTimerNorPool() {
		this.threads.setFailing(true);
		this.callbacks.execute(tell(2));
		this.callbacks.close();
		this.callbacks.execute(tell(1));
		assertThat(this.told).containsExactly(0, 1, 0);
	}

	@Test
	void noCallbackIsLostWhileNoThreadCanStart() {
		this.threads.setFailing(true);
		this.callbacks.execute(tell(2));
		this.clock.advance(Duration.ofMillis(50));
		this.threads.setFailing(false);
		this.clock.advance(Duration.ofMillis(5));
		this.threads.runAll();
		assertThat(this.told).containsExactly(0, 1);
	}

}
