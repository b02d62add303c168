package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import org.apache.commons.io.FileUtils;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.VersionStatus;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.repository.internal.FolderSource;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;

import static org.awaitility.Awaitility.await;

/** Serves the model {@code m} from a folder, with whatever a test enables for it. */
abstract class MonitoredModelTest {

	static final Path TESTDATA = Path.of("../../testdata");

	@TempDir
	Path scratch;

	MeterRegistry meters;

	Monitoring monitoring;

	ManagedRepository repository;

	TfContext context;

	/** Starts afresh, as a server does, and binds the registry last, as Spring does. */
	void start(Consumer<Monitoring> enable) {
		stop();
		this.context = TfContext.create();
		this.monitoring = Monitoring.of(this.context);
		this.repository = ManagedRepository.create(this.context,
				new RepositoryOptions(Duration.ofMillis(50), Duration.ZERO, 1 << 20), name -> ModelOptions.DEFAULTS,
				status -> {
				}, this.monitoring);
		enable.accept(this.monitoring);
		this.repository.serve("m", new FolderSource(this.scratch.resolve("m")), ModelOptions.DEFAULTS, false)
			.ifPresent(failure -> {
				throw failure;
			});
		this.repository.poll(Duration.ofMillis(20));
		this.meters = new SimpleMeterRegistry();
		this.meters.config().commonTags("application", "test");
		this.monitoring.bindTo(this.meters);
	}

	@AfterEach
	void stop() {
		if (this.context != null) {
			this.repository.close();
			this.monitoring.close();
			this.context.close();
		}
	}

	GraphFunction model() {
		return this.repository.model("m").function();
	}

	double count(String name, String... tags) {
		return this.meters.get(name).tag("model", "m").tags(tags).functionCounter().count();
	}

	static ConditionFactory soon() {
		return await().pollInSameThread().pollInterval(Duration.ofMillis(2)).atMost(Duration.ofSeconds(30));
	}

	VersionStatus awaitState(long version, VersionStatus.State state) {
		return soon()
			.until(() -> this.repository.status()
				.stream()
				.filter(status -> status.version() == version && status.state() == state)
				.findFirst(), Optional::isPresent)
			.orElseThrow();
	}

	void awaitServed(long version) {
		soon().until(() -> this.repository.model("m")
			.versions()
			.stream()
			.map(ModelVersion::version)
			.toList()
			.equals(List.of(version)));
	}

	/** Exports y = x * factor as a version. */
	void export(int version, float factor, String input) throws IOException {
		export(version,
				maker -> maker.define("times")
					.input(input, DType.FLOAT32, -1)
					.body((tf, in) -> Map.of("y", tf.math.mul(in.<TFloat32>get(0), tf.constant(factor)))));
	}

	void export(int version, Function<TfContext, TracedFunction> signature) throws IOException {
		try (TfContext maker = TfContext.create()) {
			publish(maker.export(this.scratch.resolve("drafts"), signature.apply(maker)), version);
		}
	}

	/** Copies a test model in as a version, with those files in its assets.extra. */
	void copy(String model, int version, Map<String, String> extras) throws IOException {
		Path source = TESTDATA.resolve("models/" + model + "/1");
		Path draft = this.scratch.resolve("draft");
		try (Stream<Path> files = Files.walk(source)) {
			for (Path file : files.toList()) {
				Files.copy(file, draft.resolve(source.relativize(file)));
			}
		}
		for (Map.Entry<String, String> extra : extras.entrySet()) {
			Files.writeString(Files.createDirectories(draft.resolve("assets.extra")).resolve(extra.getKey()),
					extra.getValue());
		}
		publish(draft, version);
	}

	/** Publishes a version, in the place of any that has its number. */
	private void publish(Path draft, int version) throws IOException {
		Path taken = this.scratch.resolve("m/" + version);
		if (Files.exists(taken)) {
			// The files are copied over the others, so the folder is never absent.
			FileUtils.copyDirectory(draft.toFile(), taken.toFile());
			FileUtils.deleteDirectory(draft.toFile());
			return;
		}
		Files.move(draft, Files.createDirectories(this.scratch.resolve("m")).resolve(Integer.toString(version)));
	}

}
