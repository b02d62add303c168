package io.tensorflux.reactive.internal.batch;

import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

class WorkersTests {

	@Test
	void eachTaskRunsOnceWhetherItIsExpectedEarlyLateOrNever() {
		AtomicIntegerArray runs = new AtomicIntegerArray(2000);
		IntStream.range(0, runs.length()).parallel().forEach(task -> {
			if (task % 3 > 0) {
				Workers.expect();
				LockSupport.parkNanos((task % 7) * 50_000L);
			}
			Workers.execute(() -> runs.incrementAndGet(task));
		});
		await().untilAsserted(() -> assertThat(IntStream.range(0, runs.length()).map(runs::get)).containsOnly(1));
	}

}
