package io.tensorflux.internal.support;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class LoadPaceTests {

	private long now;

	private long cpu;

	private boolean hasTraffic = true;

	private boolean isUnwanted;

	@Test
	void aLoadRestsInProportionToItsWorkAndLessOnMoreCores() {
		assertThat(restOf(2, () -> work(300))).isZero();
		assertThat(restOf(2, () -> {
			work(400);
			work(200);
		})).hasMillis(1500);
		assertThat(restOf(10, () -> work(600))).hasMillis(300);
	}

	@Test
	void neitherEarlierCallsNorItsOwnMakeALoadRest() {
		call();
		this.hasTraffic = false;
		assertThat(restOf(2, () -> {
			LoadPace.noteCall();
			work(5000);
		})).isZero();
	}

	@Test
	void restingIsLimitedUnderEndlessTraffic() {
		assertThat(restOf(2, () -> {
			work(60_000);
			work(60_000);
		})).hasSeconds(20);
	}

	@Test
	void restingEndsWithTheTraffic() {
		this.hasTraffic = false;
		assertThat(restOf(2, () -> {
			call();
			work(5000);
		})).hasMillis(500);
	}

	@Test
	void waitingForACoreIsNoWork() {
		assertThat(restOf(2, () -> {
			this.now += Duration.ofSeconds(9).toNanos();
			work(100);
		})).isZero();
	}

	@Test
	void anUnwantedLoadDoesNotRest() {
		this.isUnwanted = true;
		assertThat(restOf(2, () -> work(5000))).isZero();
	}

	private Duration restOf(int cores, Runnable load) {
		LoadPace pace = new LoadPace(() -> this.isUnwanted, cores, new LoadPace.Timing() {
			@Override
			public long now() {
				return LoadPaceTests.this.now;
			}

			@Override
			public long cpuOfThread() {
				return LoadPaceTests.this.cpu;
			}

			@Override
			public void sleep(long nanos) {
				pass(nanos);
			}
		});
		return pace.run(() -> {
			load.run();
			return pace.rested();
		});
	}

	private void work(long millis) {
		this.cpu += Duration.ofMillis(millis).toNanos();
		pass(Duration.ofMillis(millis).toNanos());
		LoadPace.yieldToCalls();
	}

	private void pass(long nanos) {
		this.now += nanos;
		if (this.hasTraffic) {
			call();
		}
	}

	private static void call() {
		CompletableFuture.runAsync(LoadPace::noteCall, task -> new Thread(task).start()).join();
	}

}
