package io.tensorflux.internal.threads;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

import io.tensorflux.spi.ContextThreads;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

class BoundedThreadsTests {

	private final BoundedThreads threads = new BoundedThreads(true);

	private final Semaphore gate = new Semaphore(0);

	@AfterEach
	void close() {
		this.gate.release(100);
		this.threads.close();
	}

	@Test
	void aFullPoolRefusesByName() {
		ExecutorService pool = this.threads.pool("small", 2, 1);
		for (int i = 0; i < 3; i++) {
			pool.execute(this.gate::acquireUninterruptibly);
		}
		assertThatExceptionOfType(RejectedExecutionException.class).isThrownBy(() -> pool.execute(this.gate::release))
			.withMessageContaining("tensorflux-small");
		assertThat(this.threads.pool("small", 2, 1)).isSameAs(pool);
	}

	@Test
	void closingRunsWhatWasAcceptedAndEndsEveryThread() throws Exception {
		ExecutorService pool = this.threads.pool("one", 1, 10);
		List<Thread> used = List.of(pool.submit(Thread::currentThread).get(),
				this.threads.timer().submit(Thread::currentThread).get());
		pool.execute(this.gate::acquireUninterruptibly);
		Future<String> waiting = pool.submit(() -> "ran");
		this.threads.timer().schedule(() -> "never", 1, TimeUnit.DAYS);
		this.threads.onClose(() -> this.threads.pool("late", 1, 0).execute(this.gate::release));
		this.threads.close();
		assertThat(waiting).isDone();
		assertThat(used).noneMatch(Thread::isAlive);
		assertThatExceptionOfType(RejectedExecutionException.class)
			.isThrownBy(() -> this.threads.pool("new", 1, 0).execute(this.gate::release))
			.withMessageContaining("closed");
	}

	@Test
	void oneOfTheThreadsMayCloseThemAndOnlyTheOthersAreInterrupted() throws Exception {
		ExecutorService pool = this.threads.pool("two", 2, 0);
		Future<Boolean> blocked = pool.submit(() -> this.gate.tryAcquire(1, TimeUnit.DAYS));
		assertThat(pool.submit(() -> {
			this.threads.close();
			return Thread.interrupted();
		}).get()).isFalse();
		assertThat(blocked).failsWithin(Duration.ofMinutes(1))
			.withThrowableThat()
			.withCauseInstanceOf(InterruptedException.class);
	}

	@Test
	void anActionThatComesAfterTheCloseRunsAtOnce() {
		this.threads.close();
		this.threads.onClose(this.gate::release);
		assertThat(this.gate.availablePermits()).isOne();
	}

	@Test
	void aRepeatedTaskSurvivesItsFailureAndABlockedNeighbour() {
		AtomicInteger runs = new AtomicInteger();
		CompletableFuture<Future<?>> self = new CompletableFuture<>();
		this.threads.repeat(Duration.ZERO, Duration.ofMillis(1), this.gate::acquireUninterruptibly);
		self.complete(this.threads.repeat(Duration.ZERO, Duration.ofMillis(1), () -> {
			if (runs.incrementAndGet() == 1) {
				throw new IllegalStateException("a broken poll");
			}
			self.join().cancel(false);
		}));
		await().until(self.join()::isCancelled);
		await().during(Duration.ofMillis(50)).until(() -> runs.get() == 2);
	}

	@Test
	void threadsWithoutAContextEndWhenTheyAreIdle() throws Exception {
		ContextThreads unowned = ContextThreads.withoutContext();
		List<Thread> used = new CopyOnWriteArrayList<>();
		for (ExecutorService pool : List.of(unowned.timer(), unowned.pool("a", 1, 0), unowned.pool("b", 1, 1))) {
			used.add(pool.submit(Thread::currentThread).get());
		}
		await().until(() -> used.stream().noneMatch(Thread::isAlive));
	}

}
