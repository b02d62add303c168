package io.tensorflux.repository.spi;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

import org.apache.commons.io.FileUtils;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.VersionStatus;
import io.tensorflux.VersionStatus.State;
import io.tensorflux.spi.Precision;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Gives each test a folder, a repository that watches it, and calls that must never fail.
 */
abstract class RepositoryFixture {

	static final Path TESTDATA = Path.of("../../testdata");

	final TfContext context = TfContext.create();

	volatile List<VersionStatus> heard = new CopyOnWriteArrayList<>();

	final Map<String, ModelOptions> options = new ConcurrentHashMap<>();

	@TempDir
	Path scratch;

	Path root;

	ManagedRepository repository;

	Duration quietPeriod = Duration.ofMillis(30);

	private final ScheduledExecutorService traffic = Executors.newSingleThreadScheduledExecutor();

	private final List<Future<?>> callers = new ArrayList<>();

	private final AtomicLong answers = new AtomicLong();

	@BeforeEach
	void makeRoot() throws IOException {
		this.root = Files.createDirectory(this.scratch.resolve("my models"));
	}

	@AfterEach
	void noCallFailed() throws Exception {
		try {
			for (Future<?> caller : this.callers) {
				if (!caller.cancel(false)) {
					caller.get();
				}
			}
		}
		finally {
			this.traffic.shutdown();
			this.context.close();
		}
	}

	static ConditionFactory await() {
		return Awaitility.await().pollInterval(Duration.ofMillis(10)).atMost(Duration.ofSeconds(30));
	}

	static float answer(GraphFunction function) {
		return function.call(Tensor.of(new float[] { 1 })).single().toFloat();
	}

	static ModelOptions policy(String... versions) {
		return ModelOptions.of(List.of(versions), Map.of(), Map.of(), AdmissionOptions.DEFAULTS);
	}

	static ModelOptions admitting(boolean requireSamples, double tolerance, Boolean optimize) {
		return ModelOptions.of(List.of(), Map.of(), Map.of(),
				new AdmissionOptions(requireSamples, tolerance, true, Set.of(), optimize, null, Precision.FLOAT32));
	}

	static ModelSources sources() {
		return ModelSources.create(new StorageOptions(Duration.ZERO, Duration.ZERO, Path.of("unused"), 0), Path::of);
	}

	void start() {
		start(this.heard::add);
	}

	void start(Consumer<VersionStatus> listener) {
		create(listener).watch(sources().repository(this.root.toString()));
		this.repository.poll(Duration.ofMillis(10));
	}

	ManagedRepository create(Consumer<VersionStatus> listener) {
		this.repository = ManagedRepository.create(this.context,
				new RepositoryOptions(this.quietPeriod, Duration.ZERO, 1 << 30),
				name -> this.options.getOrDefault(name, ModelOptions.DEFAULTS), listener, VersionHooks.NONE);
		return this.repository;
	}

	GraphFunction function(String model) {
		return this.repository.model(model).function();
	}

	/** Repeats a call that checks its own answer, until the test ends. */
	void keepCalling(Runnable call) {
		call.run();
		this.callers.add(this.traffic.scheduleWithFixedDelay(() -> {
			call.run();
			this.answers.incrementAndGet();
		}, 0, 2, TimeUnit.MILLISECONDS));
	}

	/**
	 * Waits until exactly those versions are served, and some more calls were answered.
	 */
	void awaitServed(String model, long... versions) {
		await().untilAsserted(() -> assertThat(this.repository.status()
			.stream()
			.filter(status -> status.model().equals(model) && status.state() == State.AVAILABLE)
			.mapToLong(VersionStatus::version)
			.toArray()).containsExactly(versions));
		long before = this.answers.get();
		await().until(() -> this.callers.stream().allMatch(Future::isDone) || this.answers.get() > before + 3);
	}

	/** Waits until both the status and an event give that reason. */
	void awaitRefused(String model, long version, String mention) {
		Predicate<VersionStatus> refused = status -> status.model().equals(model) && status.version() == version
				&& status.refusal().filter(reason -> reason.getMessage().contains(mention)).isPresent();
		await().untilAsserted(() -> {
			assertThat(this.repository.status()).anyMatch(refused);
			assertThat(this.heard).anyMatch(refused);
		});
	}

	/** Adds a version that answers 1 with its own number. */
	Path numbered(String model, int version) throws IOException {
		return times(model + "/" + version, version, "x");
	}

	/** Adds y = x * factor, with the factor in a variable. */
	Path times(String folder, float factor, String input) throws IOException {
		return export(folder, exporter -> {
			TfVariable<TFloat32> weight = exporter.variable("factor", TFloat32.class, Tensor.scalar(factor));
			return Map.of("serving_default",
					exporter.define("times")
						.input(input, DType.FLOAT32, -1)
						.body((tf, in) -> Map.of("y", tf.math.mul(in.<TFloat32>get(0), weight.read(tf)))));
		});
	}

	Path export(String folder, Function<TfContext, Map<String, TracedFunction>> signatures) throws IOException {
		try (TfContext exporter = TfContext.create()) {
			return publish(
					exporter.export(Files.createTempDirectory(this.scratch, "draft"), signatures.apply(exporter)),
					folder);
		}
	}

	/** Copies a model of the test data to where no repository sees it. */
	Path draft(String model) throws IOException {
		Path draft = Files.createTempDirectory(this.scratch, "draft");
		FileUtils.copyDirectory(TESTDATA.resolve(model + "/1").toFile(), draft.toFile());
		return draft;
	}

	Path copy(String model, String folder) throws IOException {
		return publish(draft(model), folder);
	}

	/** Moves a file or a folder into the repository in one step. */
	Path publish(Path draft, String name) throws IOException {
		Path target = this.root.resolve(name);
		Files.createDirectories(target.getParent());
		return Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
	}

	void write(String file, byte[] content) throws IOException {
		publish(Files.write(this.scratch.resolve("file"), content), file);
	}

	void write(String file, String content) throws IOException {
		write(file, content.getBytes(StandardCharsets.UTF_8));
	}

	void delete(String folder) throws IOException {
		FileUtils.deleteDirectory(this.root.resolve(folder).toFile());
	}

}
