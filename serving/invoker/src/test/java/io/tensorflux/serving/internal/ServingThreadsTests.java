package io.tensorflux.serving.internal;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import io.tensorflux.spi.ContextThreads;

import static org.assertj.core.api.Assertions.assertThat;

class ServingThreadsTests {

	@Test
	void eachTaskRunsOnceWhetherAThreadWasWokenForItOrNot() {
		ServingThreads threads = new ServingThreads(ContextThreads.withoutContext());
		AtomicIntegerArray runs = new AtomicIntegerArray(3000);
		for (int i = 0; i < runs.length(); i++) {
			int task = i;
			IntStream.range(0, i % 3).forEach(wake -> threads.wakeEarly());
			CompletableFuture.runAsync(() -> runs.incrementAndGet(task), threads).join();
		}
		assertThat(IntStream.range(0, runs.length()).map(runs::get)).containsOnly(1);
	}

}
