package io.tensorflux.serving.internal.scheduling;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class ServingThreadsTests {

	@Test
	void eachTaskRunsOnceWhetherAThreadWasWokenForItOrNot() {
		AtomicIntegerArray runs = new AtomicIntegerArray(3000);
		for (int i = 0; i < runs.length(); i++) {
			int task = i;
			IntStream.range(0, i % 3).forEach(wake -> ServingThreads.INSTANCE.wakeEarly());
			CompletableFuture.runAsync(() -> runs.incrementAndGet(task), ServingThreads.INSTANCE).join();
		}
		assertThat(IntStream.range(0, runs.length()).map(runs::get)).containsOnly(1);
	}

}
