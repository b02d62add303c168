package io.tensorflux.acceptance;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.context.event.EventListener;

import io.tensorflux.ModelRepository;
import io.tensorflux.VersionStatus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/**
 * Gives each test a repository's folder, an application that watches it, and traffic that
 * must never fail.
 */
abstract class RepositoryTest {

	@TempDir
	Path scratch;

	Path root;

	App app;

	private final Disposable.Composite traffic = Disposables.composite();

	private final List<Throwable> failures = new CopyOnWriteArrayList<>();

	private final AtomicLong answers = new AtomicLong();

	@BeforeEach
	void makeRoot() throws IOException {
		this.root = Files.createDirectory(this.scratch.resolve("my models"));
	}

	@AfterEach
	void nothingFailed() {
		List<Throwable> seen = List.copyOf(this.failures);
		this.traffic.dispose();
		if (this.app != null) {
			this.app.close();
		}
		assertThat(seen).isEmpty();
	}

	void start(String stack, String... properties) {
		this.app = new App(stack, Events.class,
				Stream.concat(
						Stream.of("tensorflux.repository.path=" + this.root, "tensorflux.repository.poll-interval=20ms",
								"tensorflux.repository.quiet-period=250ms", "tensorflux.batching.enabled=true"),
						Stream.of(properties))
					.toArray(String[]::new));
	}

	ModelRepository repository() {
		return this.app.bean(ModelRepository.class);
	}

	/** Repeats a call that checks its own answer, until the test ends. */
	void keepCalling(Runnable call) {
		call.run();
		keepUp(Mono.fromCallable(() -> {
			call.run();
			return true;
		}).subscribeOn(Http.CALLERS).repeatWhen(rounds -> rounds.delayElements(Duration.ofMillis(2))));
	}

	void keepUp(Flux<?> answers) {
		this.traffic.add(answers.subscribe(answer -> this.answers.incrementAndGet(), this.failures::add));
	}

	void awaitServed(String model, long... versions) {
		await().pollInterval(Duration.ofMillis(20))
			.atMost(Duration.ofSeconds(30))
			.untilAsserted(() -> assertThat(repository().status()
				.stream()
				.filter(status -> status.model().equals(model) && status.state() == VersionStatus.State.AVAILABLE)
				.mapToLong(VersionStatus::version)
				.toArray()).containsExactly(versions));
		long before = this.answers.get();
		await().pollInterval(Duration.ofMillis(5))
			.until(() -> this.traffic.size() == 0 || !this.failures.isEmpty() || this.answers.get() > before + 3);
	}

	/** Waits until the status, and so an event, give that reason. */
	void awaitRefused(String model, long version, String mention) {
		Predicate<VersionStatus> refused = status -> status.model().equals(model) && status.version() == version
				&& status.refusal().filter(reason -> reason.getMessage().contains(mention)).isPresent();
		await().pollInterval(Duration.ofMillis(20)).atMost(Duration.ofSeconds(30)).untilAsserted(() -> {
			assertThat(repository().status()).anyMatch(refused);
			assertThat(this.app.bean(Events.class).alerts)
				.anyMatch(alert -> alert.startsWith(model + ": ") && alert.contains(mention));
		});
	}

	static class Events {

		final List<VersionStatus> heard = new CopyOnWriteArrayList<>();

		final List<String> alerts = new CopyOnWriteArrayList<>();

		@EventListener
		void record(VersionStatus status) {
			this.heard.add(status);
		}

		@EventListener
		void on(VersionStatus status) {
			status.refusal().ifPresent(reason -> this.alerts.add(status.model() + ": " + reason.getMessage()));
		}

	}

}
