package io.tensorflux.repository.spi;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.VersionStatus.State;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

/** Whatever blocks holds up nothing but itself. */
class PollingTests extends RepositoryFixture {

	private final CountDownLatch blocked = new CountDownLatch(1);

	private final CountDownLatch released = new CountDownLatch(1);

	@AfterEach
	void release() {
		this.released.countDown();
	}

	private void block() {
		this.blocked.countDown();
		try {
			this.released.await();
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
		}
	}

	private List<String> heardOf(String model) {
		return this.heard.stream()
			.filter(status -> status.model().equals(model) && status.state() != State.WAITING)
			.map(status -> status.version() + " " + status.state())
			.toList();
	}

	@Test
	void aBlockedListenerStallsNoModelAndThenHearsEverythingInOrder() throws IOException {
		numbered("a", 1);
		start(status -> {
			if (status.model().equals("a")) {
				block();
			}
			this.heard.add(status);
		});
		await().until(() -> this.blocked.getCount() == 0);
		numbered("a", 2);
		numbered("b", 1);
		awaitServed("a", 2);
		await().untilAsserted(() -> assertThat(heardOf("b")).containsExactly("1 LOADING", "1 AVAILABLE"));
		this.repository.unload("a");
		assertThat(heardOf("a")).isEmpty();

		release();
		await().untilAsserted(() -> assertThat(heardOf("a")).containsExactly("1 LOADING", "1 AVAILABLE", "2 LOADING",
				"2 AVAILABLE", "1 RETIRED", "2 RETIRED"));
	}

	@Test
	void eventsKeepTheirOrderAcrossAFailedLoad() throws IOException {
		Path broken = numbered("../broken", 1);
		Files.writeString(broken.resolve("saved_model.pb"), "no model");
		start(status -> {
			if (this.blocked.getCount() > 0) {
				block();
			}
			this.heard.add(status);
		});
		assertThatThrownBy(() -> this.repository.load("m", broken)).isInstanceOf(ModelLoadException.class);
		this.repository.load("m", numbered("../good", 1));
		release();
		await().untilAsserted(
				() -> assertThat(heardOf("m")).containsExactly("1 LOADING", "1 REFUSED", "1 LOADING", "1 AVAILABLE"));
	}

	@Test
	void aListenerMayThrowOrCallTheRepository() throws IOException {
		start(status -> {
			this.heard.add(status);
			if (status.state() != State.AVAILABLE) {
				throw new AssertionError("a broken listener");
			}
			this.repository.unload(status.model());
		});
		numbered("m", 1);
		await().untilAsserted(() -> assertThat(heardOf("m")).containsExactly("1 LOADING", "1 AVAILABLE", "1 RETIRED"));
	}

	@Test
	void aBlockedSourceStallsNoOtherModelNorItsOwnCallsNorClosing() throws IOException {
		AtomicBoolean hanging = new AtomicBoolean();
		Path folder = numbered("../mount", 1).getParent();
		start();
		this.repository.serve("a", new InterceptedSource(folder, () -> {
			if (hanging.get()) {
				block();
			}
			return true;
		}), ModelOptions.DEFAULTS, true);
		hanging.set(true);
		await().until(() -> this.blocked.getCount() == 0);

		numbered("b", 1);
		awaitServed("b", 1);
		assertThat(answer(function("a"))).isOne();
		assertThat(this.repository.storageFaults()).isEmpty();
		this.repository.close();
	}

	@Test
	void aLookThatBlocksOrThrowsStopsNoPolling() throws IOException {
		AtomicInteger looks = new AtomicInteger();
		start();
		this.repository.poll(Duration.ofMillis(1), this::block);
		this.repository.poll(Duration.ofMillis(1), () -> {
			looks.incrementAndGet();
			throw new ConfigurationException("The file is gone.", "");
		});
		await().until(() -> this.blocked.getCount() == 0 && looks.get() > 3);
		numbered("m", 1);
		awaitServed("m", 1);
	}

}
