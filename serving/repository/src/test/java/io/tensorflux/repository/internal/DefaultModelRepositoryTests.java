package io.tensorflux.repository.internal;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.support.LoadPace;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.VersionHooks;
import io.tensorflux.serving.internal.FakeClock;
import io.tensorflux.serving.internal.ManualExecutor;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * The repository on one thread and a fake clock. A load that is taken and not run stands
 * for one that does not end.
 */
class DefaultModelRepositoryTests {

	private static final Duration QUIET = Duration.ofSeconds(3);

	private static final Duration LOAD_TIMEOUT = Duration.ofSeconds(30);

	private final FakeClock clock = new FakeClock();

	private final ManualExecutor loads = new ManualExecutor();

	private final TfContext context = TfContext.create();

	private final DefaultModelRepository repository = new DefaultModelRepository(new VersionLoader(
			ManagedContext.of(this.context), new RepositoryOptions(QUIET, LOAD_TIMEOUT, Long.MAX_VALUE),
			VersionHooks.NONE, this.clock, this.loads), Runnable::run, name -> ModelOptions.DEFAULTS, status -> {
			});

	@TempDir
	Path root;

	@BeforeEach
	void watch() {
		this.repository.setRoot(FolderSource.repository(this.root));
	}

	@AfterEach
	void close() {
		this.repository.close();
		this.context.close();
	}

	private Path add(String model, int version) throws IOException {
		Path source = Path.of("../../testdata/models/echo_f32/1");
		Path folder = Files.createDirectories(this.root.resolve(model)).resolve(Integer.toString(version));
		try (Stream<Path> files = Files.walk(source)) {
			for (Path file : files.toList()) {
				Files.copy(file, folder.resolve(source.relativize(file)));
			}
		}
		return folder;
	}

	/** Polls before and after that time, which starts the loads that are due. */
	private void pollAfter(Duration time) {
		this.repository.discover();
		this.repository.pollModels();
		this.clock.advance(time);
		this.repository.pollModels();
	}

	private void settle() {
		pollAfter(QUIET);
		this.loads.runAll();
	}

	private List<String> states() {
		return this.repository.status()
			.stream()
			.map(status -> status.model() + "/" + status.version() + " " + status.state())
			.toList();
	}

	@Test
	void aVersionIsLoadedOnlyOnceItsFilesHaveRested() throws IOException {
		Path folder = add("m", 1);
		pollAfter(QUIET.minusMillis(1));
		Files.writeString(folder.resolve("notes.txt"), "still copying");
		pollAfter(QUIET.minusMillis(1));
		assertThat(states()).containsExactly("m/1 WAITING");
		pollAfter(Duration.ofMillis(1));
		assertThat(states()).containsExactly("m/1 LOADING");
		this.loads.runAll();
		assertThat(states()).containsExactly("m/1 AVAILABLE");
	}

	@Test
	void aFileThatIsStillGrowingHoldsItsVersionBack() throws IOException {
		add("m", 1);
		settle();
		Path vocabulary = Files.createDirectories(add("m", 2).resolve("assets")).resolve("vocabulary.txt");
		for (int length = 0; length < 20; length++) {
			Files.write(vocabulary, new byte[length]);
			pollAfter(QUIET.minusMillis(1));
			assertThat(states()).containsExactly("m/2 WAITING", "m/1 AVAILABLE");
		}
		settle();
		assertThat(states()).containsExactly("m/2 AVAILABLE", "m/1 RETIRED");
	}

	@Test
	void anOldVersionIsFreedOnlyAfterItsLastCall() throws IOException {
		add("m", 1);
		settle();
		long oneVersion = ManagedContext.of(this.context).modelBytes();
		Lease<GraphFunction> call = CallTarget.of(this.repository.model("m").function()).lease();
		add("m", 2);
		settle();
		settle();
		assertThat(states()).containsExactlyInAnyOrder("m/2 AVAILABLE", "m/1 RETIRED");
		assertThat(ManagedContext.of(this.context).modelBytes()).isEqualTo(2 * oneVersion);
		call.close();
		settle();
		assertThat(ManagedContext.of(this.context).modelBytes()).isEqualTo(oneVersion);
	}

	@Test
	void aLoadThatDoesNotEndHoldsUpNoOtherModelAndTimesOut() throws IOException {
		add("endless", 1);
		settle();
		add("endless", 2);
		pollAfter(QUIET);
		Runnable endless = this.loads.take();
		add("other", 1);
		settle();
		assertThat(states()).containsExactlyInAnyOrder("endless/1 AVAILABLE", "endless/2 LOADING", "other/1 AVAILABLE");

		this.clock.advance(LOAD_TIMEOUT);
		this.loads.runAll();
		assertThat(this.repository.status()).anyMatch(
				status -> status.state() == VersionStatus.State.REFUSED && status.detail().contains("load-timeout"));
		long bytes = ManagedContext.of(this.context).modelBytes();
		endless.run();
		assertThat(ManagedContext.of(this.context).modelBytes()).as("what comes too late is freed").isEqualTo(bytes);
		assertThat(this.repository.model("endless").versions()).extracting(ModelVersion::version).containsExactly(1L);
	}

	@Test
	void aLoadThatTimedOutIsNotTriedAgainBesideItself() throws IOException {
		add("m", 1);
		pollAfter(QUIET);
		Runnable slow = this.loads.take();
		this.clock.advance(LOAD_TIMEOUT);
		this.loads.runAll();
		pollAfter(Duration.ofHours(1));
		assertThat(this.loads.waiting()).isZero();
		slow.run();
		settle();
		assertThat(states()).containsExactly("m/1 AVAILABLE");
	}

	@Test
	void aFailureThatMayPassIsTriedAgainEverMoreSeldom() throws IOException {
		List<Long> tries = new ArrayList<>();
		ManagedContext.of(this.context).addListener(new CallListener() {
			@Override
			public void loaded(String model, long nanos, boolean admitted) {
				tries.add(DefaultModelRepositoryTests.this.clock.millis() / 1000);
			}
		});
		add("m", 1);
		this.loads.setFailing(true);
		IntStream.range(0, 20).forEach(second -> pollAfter(Duration.ofSeconds(1)));
		assertThat(tries).containsExactly(3L, 4L, 6L, 10L, 18L);
		assertThat(this.repository.status().get(0).detail()).contains("No thread", "tried again");
		this.loads.setFailing(false);
		pollAfter(Duration.ofSeconds(14));
		this.loads.runAll();
		assertThat(states()).containsExactly("m/1 AVAILABLE");
	}

	@Test
	void damagedFilesAreTriedAgainOnlyOnceTheyChange() throws IOException {
		Path file = add("m", 1).resolve("saved_model.pb");
		byte[] whole = Files.readAllBytes(file);
		Files.write(file, Arrays.copyOf(whole, whole.length / 2));
		settle();
		pollAfter(Duration.ofHours(1));
		assertThat(states()).containsExactly("m/1 REFUSED");
		assertThat(this.loads.waiting()).isZero();
		Files.write(file, whole);
		settle();
		assertThat(states()).containsExactly("m/1 AVAILABLE");
	}

	@Test
	void aCallMakesALoadRestOutsideItsTimeoutUnlessItIsUrgent() throws IOException {
		add("m", 1);
		settle();
		assertThat(busyTimeBesideACall(false)).isLessThan(LOAD_TIMEOUT);
		assertThat(busyTimeBesideACall(true)).isEqualTo(LOAD_TIMEOUT);
	}

	/** Returns what counts of a load that has lasted for the whole timeout. */
	private Duration busyTimeBesideACall(boolean urgent) {
		GraphFunction function = this.repository.model("m").function();
		VersionLoad load = new VersionLoad(
				new VersionLoad.Request("m", 1, new FolderSource(this.root.resolve("m")).versions().get(1L),
						ModelOptions.DEFAULTS.admission(), urgent, loaded -> {
						}, () -> {
						}));
		return load.pace.run(() -> {
			ThreadMXBean threads = ManagementFactory.getThreadMXBean();
			long end = threads.getCurrentThreadCpuTime() + Duration.ofMillis(320).toNanos();
			while (threads.getCurrentThreadCpuTime() < end) {
				Thread.onSpinWait();
			}
			CompletableFuture
				.runAsync(() -> function.call(Tensor.of(new float[1], 1, 1)), task -> new Thread(task).start())
				.join();
			LoadPace.yieldToCalls();
			return load.busyTime(load.startedAt + LOAD_TIMEOUT.toNanos());
		});
	}

	@Test
	void aModelThatIsUnloadedWhileItLoadsIsNeverServed() throws IOException {
		add("m", 1);
		pollAfter(QUIET);
		this.repository.unload("m");
		settle();
		assertThat(this.repository.models()).isEmpty();
		assertThat(ManagedContext.of(this.context).modelBytes()).isZero();
	}

}
