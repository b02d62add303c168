package io.tensorflux.autoconfigure;

import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.ConfigurationPropertiesSource;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;
import org.springframework.util.unit.DataSize;

import io.tensorflux.Backend;
import io.tensorflux.DeviceOptions;
import io.tensorflux.SessionOptions;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.CompatibilityOptions;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.spi.Precision;

/**
 * The {@code tensorflux.*} properties. They are bound for Tensorflux's own use; inject
 * the beans made from them instead.
 * <p>
 * {@code PropertiesPageTests} generates the manual's page from these descriptions and
 * defaults. The configuration processor does not look into the values of a map, so their
 * records are marked with {@link ConfigurationPropertiesSource} and get metadata of their
 * own. Spring Boot 3.5 lacks that annotation, and the JVM then ignores it.
 *
 * @param models Models by name.
 */
@ConfigurationProperties("tensorflux")
record TensorfluxProperties(@DefaultValue Session session, @DefaultValue Devices devices,
		@DefaultValue Functions functions, @DefaultValue Map<String, Model> models, @DefaultValue Repository repository,
		@DefaultValue Batching batching, @DefaultValue Web web, @DefaultValue Kafka kafka, @DefaultValue Meters meters,
		@DefaultValue Optimize optimize, @DefaultValue Grpc grpc, @DefaultValue Storage storage) {

	static TensorfluxProperties of(Environment environment) {
		return Binder.get(environment).bindOrCreate("tensorflux", TensorfluxProperties.class);
	}

	SessionOptions sessionOptions() {
		Session given = this.session;
		SessionOptions defaults = SessionOptions.defaults();
		return defaults
			.withIntraOpThreads(Objects.requireNonNullElse(given.intraOpThreads(), defaults.intraOpThreads()))
			.withInterOpThreads(Objects.requireNonNullElse(given.interOpThreads(), defaults.interOpThreads()))
			.withTimeout(given.timeout())
			.withShutdownTimeout(given.shutdownTimeout())
			.withMaxTensorSize(given.maxTensorSize().toBytes())
			.withXla(given.xla())
			.withOpLibraries(given.opLibraries().stream().map(ModelLocations::file).toList())
			.withOptimize(this.optimize.enabled())
			.withBackend(this.optimize.backend())
			.withOneDnn(this.models.values()
				.stream()
				.anyMatch(model -> model.optimize().precision() == Precision.BFLOAT16));
	}

	/** Returns the options by a model's name. Invalid ones are refused at once. */
	Function<String, BatchOptions> batchOptions() {
		Batching all = this.batching;
		BatchOptions general = new BatchOptions(all.enabled(), all.maxRows(), all.maxBytes().toBytes(),
				all.maxQueuedRows(), null, Duration.ZERO, Map.of());
		Map<String, BatchOptions> byModel = new HashMap<>();
		this.models.forEach((name, model) -> byModel.put(name, model.batching().toOptions(all, model.deadline())));
		return name -> byModel.getOrDefault(name, general);
	}

	ModelOptions modelOptions(String name) {
		Repository all = this.repository;
		Model own = this.models.get(name);
		Path fallback = this.storage.cacheFolder().resolve(".compatibility");
		if (own == null) {
			return ModelOptions
				.of(all.versions(), Map.of(), Map.of(),
						new AdmissionOptions(all.requireSamples(), all.tolerance(), all.warmupRequests(),
								Set.copyOf(all.tags()), null, null, Precision.FLOAT32))
				.withCompatibility(new CompatibilityOptions(true, null, fallback, all.rememberLive()));
		}
		return ModelOptions
			.of(own.versions().isEmpty() ? all.versions() : own.versions(), own.labels(), own.split(),
					new AdmissionOptions(Objects.requireNonNullElse(own.requireSamples(), all.requireSamples()),
							Objects.requireNonNullElse(own.tolerance(), all.tolerance()), all.warmupRequests(),
							Set.copyOf(own.tags().isEmpty() ? all.tags() : own.tags()), own.optimize().enabled(),
							own.optimize().backend(), own.optimize().precision()))
			.withCompatibility(new CompatibilityOptions(own.compatibility() == Compatibility.BACKWARD,
					ModelLocations.fileIfGiven(own.rollout().statePath()), fallback, all.rememberLive()));
	}

	/**
	 * How work is run.
	 *
	 * @param intraOpThreads Threads that share one op's work, by default the processor
	 * count. The process's first context decides.
	 * @param interOpThreads Threads that run ops side by side. By default the processor
	 * count plus 8, since loops hold them.
	 * @param timeout How long a call may take. Zero means no limit. The ready server sets
	 * 30s.
	 * @param shutdownTimeout How long closing waits for running calls before it cancels
	 * them.
	 * @param maxTensorSize The largest tensor that a call may ask an op to make.
	 * @param xla Whether XLA compiles the parts of every graph that it can.
	 * @param opLibraries Paths of shared libraries with custom ops, built for TensorFlow
	 * 2.18.
	 */
	record Session(@Nullable Integer intraOpThreads, @Nullable Integer interOpThreads,
			@DefaultValue("0s") Duration timeout, @DefaultValue("10s") Duration shutdownTimeout,
			@DefaultValue("512MB") DataSize maxTensorSize, @DefaultValue("false") boolean xla,
			@DefaultValue List<String> opLibraries) {
	}

	/**
	 * Where work is run.
	 *
	 * @param visible Devices that must exist, such as CPU:0,GPU:1. Other GPUs are hidden,
	 * and these are renumbered from 0. By default all are visible.
	 * @param cpuCount Number of virtual CPU devices.
	 * @param defaultDevice Device for variables, and for traced functions that name none.
	 * It must exist. By default TensorFlow chooses.
	 * @param softPlacement Whether an op may run elsewhere when its device is absent or
	 * has no kernel for it.
	 * @param gpuMemoryGrowth Whether GPU memory is taken as needed, and not all at once.
	 * @param gpuMemoryLimit Memory to take on each visible GPU, or on the first if none
	 * is listed. Zero means no limit.
	 */
	record Devices(@DefaultValue List<String> visible, @DefaultValue("1") int cpuCount, @Nullable String defaultDevice,
			@DefaultValue("true") boolean softPlacement, @DefaultValue("true") boolean gpuMemoryGrowth,
			@DefaultValue("0B") DataSize gpuMemoryLimit) {

		DeviceOptions toOptions() {
			DeviceOptions options = DeviceOptions.defaults()
				.withVisible(this.visible)
				.withCpuCount(this.cpuCount)
				.withSoftPlacement(this.softPlacement)
				.withGpuMemoryGrowth(this.gpuMemoryGrowth)
				.withGpuMemoryLimit(this.gpuMemoryLimit.toBytes());
			return (this.defaultDevice == null || this.defaultDevice.isBlank()) ? options
					: options.withDefaultDevice(this.defaultDevice);
		}
	}

	/**
	 * How traced functions are compiled.
	 *
	 * @param runEagerly Whether every function runs op by op, for debugging.
	 * @param maxTraces Traces that one function keeps.
	 */
	record Functions(@DefaultValue("false") boolean runEagerly, @DefaultValue("32") int maxTraces) {
	}

	/**
	 * One model.
	 *
	 * @param location A SavedModel, an ONNX model, an archive or a folder of versions: a
	 * path, file:, classpath:, s3://, gs:// or https://. By default its folder in the
	 * repository.
	 * @param exposed Whether HTTP and gRPC serve it, when they are on.
	 * @param versions Overrides tensorflux.repository.versions.
	 * @param labels The version number that a label names. That version is served too.
	 * @param split The weight of a label or version number, for calls that name neither.
	 * @param compatibility With backward, a new version is refused if it would break the
	 * live one's callers. With none, its signatures may change.
	 * @param requireSamples Overrides tensorflux.repository.require-samples.
	 * @param tolerance Overrides tensorflux.repository.tolerance.
	 * @param tags Overrides tensorflux.repository.tags.
	 * @param deadline How long clients, streams and HTTP wait for it. Zero means no
	 * limit.
	 */
	@ConfigurationPropertiesSource
	record Model(@Nullable String location, @DefaultValue("true") boolean exposed, @DefaultValue List<String> versions,
			@DefaultValue Map<String, Long> labels, @DefaultValue Map<String, Integer> split,
			@DefaultValue("backward") Compatibility compatibility, @Nullable Boolean requireSamples,
			@Nullable Double tolerance, @DefaultValue List<String> tags, @DefaultValue("0s") Duration deadline,
			@DefaultValue ModelBatching batching, @DefaultValue ModelOptimize optimize,
			@DefaultValue MonitoringProperties.Rollout rollout, @DefaultValue MonitoringProperties.Drift drift,
			@DefaultValue MonitoringProperties.RequestLog requestLog) {
	}

	/** What a new version owes to the callers of the live one. */
	enum Compatibility {

		/** Each call that the live version answers keeps its form. */
		BACKWARD,

		/** Its signatures may differ in any way. */
		NONE

	}

	/**
	 * How graphs are rewritten.
	 *
	 * @param enabled Whether graphs are rewritten into faster ones with the same answers.
	 * @param backend With auto, the fastest back end runs a graph. With tensorflow or
	 * onnx, that one does wherever its answers pass, so replicas agree.
	 */
	record Optimize(@DefaultValue("true") boolean enabled, @DefaultValue("auto") Backend backend) {
	}

	/**
	 * How one model's graph is rewritten.
	 *
	 * @param enabled Overrides tensorflux.optimize.enabled.
	 * @param backend Overrides tensorflux.optimize.backend.
	 * @param precision Whether products may be computed in int8 or bfloat16, where that
	 * is faster and within the model's tolerance.
	 */
	record ModelOptimize(@Nullable Boolean enabled, @Nullable Backend backend,
			@DefaultValue("float32") Precision precision) {
	}

	/**
	 * How calls are batched.
	 *
	 * @param enabled Whether concurrent callers share batches.
	 * @param maxRows Rows in one batch.
	 * @param maxBytes Input in one batch. Larger batches are slower on a CPU, but may
	 * suit a GPU.
	 * @param maxQueuedRows Rows of single calls that may wait for one function, up to 64
	 * MB. Further calls are refused.
	 */
	record Batching(@DefaultValue("false") boolean enabled, @DefaultValue("256") int maxRows,
			@DefaultValue("2MB") DataSize maxBytes, @DefaultValue("4096") int maxQueuedRows) {
	}

	/**
	 * How one model's calls are batched.
	 *
	 * @param enabled Overrides tensorflux.batching.enabled.
	 * @param maxRows Overrides tensorflux.batching.max-rows.
	 * @param maxBytes Overrides tensorflux.batching.max-bytes.
	 * @param maxQueuedRows Overrides tensorflux.batching.max-queued-rows.
	 * @param independentRows False forbids batching. True allows it where the graph
	 * neither proves nor disproves that it is safe.
	 * @param padding The value with which the input of this name may be padded to a
	 * batch's longest row.
	 */
	record ModelBatching(@Nullable Boolean enabled, @Nullable Integer maxRows, @Nullable DataSize maxBytes,
			@Nullable Integer maxQueuedRows, @Nullable Boolean independentRows,
			@DefaultValue Map<String, String> padding) {

		BatchOptions toOptions(Batching all, Duration deadline) {
			return new BatchOptions(Objects.requireNonNullElse(this.enabled, all.enabled()),
					Objects.requireNonNullElse(this.maxRows, all.maxRows()),
					Objects.requireNonNullElse(this.maxBytes, all.maxBytes()).toBytes(),
					Objects.requireNonNullElse(this.maxQueuedRows, all.maxQueuedRows()), this.independentRows, deadline,
					this.padding);
		}

	}

	/**
	 * A folder of models, and how all models' versions are admitted.
	 *
	 * @param path A folder of NAME/VERSION/, or such a prefix in a bucket.
	 * @param pollInterval How often the models' folders are looked at. Zero means never.
	 * @param quietPeriod How long a version's files must stay unchanged before it is
	 * loaded.
	 * @param loadTimeout How long loading and checking one version may take. Zero means
	 * no limit.
	 * @param versions Which versions are served: latest, latest 3, all, or numbers such
	 * as 4,7.
	 * @param requireSamples Whether a version without samples is refused.
	 * @param tolerance How far a float may be from a sample's, as a share of that
	 * output's largest value.
	 * @param warmupRequests Whether the requests in a version's TF Serving warm-up file
	 * are run.
	 * @param tags Tags of the MetaGraph to load. By default the only one, or the one for
	 * serving.
	 * @param maxUnpackedSize How much the archive of one version may hold.
	 * @param rememberLive Whether a version that arrived while the application was down
	 * is compared with the last live one. The ready server sets true.
	 */
	record Repository(@Nullable String path, @DefaultValue("1s") Duration pollInterval,
			@DefaultValue("2s") Duration quietPeriod, @DefaultValue("5m") Duration loadTimeout,
			@DefaultValue("latest") List<String> versions, @DefaultValue("false") boolean requireSamples,
			@DefaultValue("0.0001") double tolerance, @DefaultValue("true") boolean warmupRequests,
			@DefaultValue List<String> tags, @DefaultValue("20GB") DataSize maxUnpackedSize,
			@DefaultValue("false") boolean rememberLive) {
	}

	/**
	 * The HTTP protocols.
	 *
	 * @param enabled Whether models are served over HTTP. The ready server sets true.
	 * @param protocols The protocols that are served. The :stream route belongs to
	 * tf-serving.
	 * @param basePath What all routes start with, below the application's context path.
	 * @param loadEnabled Whether clients may load and unload models.
	 * @param maxBodySize Size of a body, also after inflating, or of a stream's line
	 * (else 413).
	 * @param maxResponseSize Size of the outputs for a request or a stream's line, and of
	 * its reply (else 413).
	 * @param maxBytesInFlight Memory for all requests' bodies, tensors and replies, by
	 * default two fifths of the heap. Past it a request gets 503, or 413 if it could
	 * never fit. Streams get three quarters at most, and wait.
	 * @param maxNesting Depth of arrays and objects in JSON (else 400).
	 * @param maxRank Dimensions of a tensor (else 400).
	 * @param maxNumberLength Digits of a number (else 400).
	 * @param maxStreams Open streams (else 503). Each holds a thread, and has no time
	 * limit.
	 * @param timeout Time for a body to arrive (else 408), and again for its answer (else
	 * 504). Zero means no limit.
	 */
	record Web(@DefaultValue("false") boolean enabled, @DefaultValue( {
			"tf-serving", "open-inference" }) Set<ProtocolName> protocols, @DefaultValue("/") String basePath,
			@DefaultValue("false") boolean loadEnabled, @DefaultValue("64MB") DataSize maxBodySize,
			@DefaultValue("256MB") DataSize maxResponseSize, @Nullable DataSize maxBytesInFlight,
			@DefaultValue("64") int maxNesting, @DefaultValue("32") int maxRank,
			@DefaultValue("400") int maxNumberLength, @DefaultValue("64") int maxStreams,
			@DefaultValue("30s") Duration timeout){
	}

	/**
	 * Scoring of Kafka topics.
	 *
	 * @param pipelines Pipelines by name. The name is also that of the consumer group.
	 */
	record Kafka(@DefaultValue Map<String, Pipeline> pipelines) {
	}

	/**
	 * One topic being scored.
	 *
	 * @param model The name of a model, or of a fully declared function.
	 * @param signature The model's signature.
	 * @param from The topic to read. The consumer group has the pipeline's name.
	 * @param to The topic for the answers.
	 * @param deadLetter The topic for bad records. Without it, the pipeline stops at one.
	 * @param exactlyOnce Whether answers and offsets are committed in one transaction.
	 * Read the answers with read_committed.
	 * @param concurrency Consumers in this process.
	 * @param missing With refuse, a null for a float input makes its record bad. With
	 * nan, the model gets NaN.
	 * @param transactionIdPrefix Start of the transactional ids, which exactly-once needs
	 * the right to WRITE. By default tensorflux-NAME-, after any
	 * spring.kafka.producer.transaction-id-prefix.
	 */
	@ConfigurationPropertiesSource
	record Pipeline(@Nullable String model, @DefaultValue("serving_default") String signature, @Nullable String from,
			@Nullable String to, @Nullable String deadLetter, @DefaultValue("false") boolean exactlyOnce,
			@DefaultValue("1") int concurrency, @DefaultValue("refuse") MissingNumber missing,
			@Nullable String transactionIdPrefix) {
	}

	/** What a null for a float input means. */
	enum MissingNumber {

		/** The record is bad. */
		REFUSE,

		/** The model gets NaN. */
		NAN

	}

	/**
	 * The meters and observations.
	 *
	 * @param enabled Whether all meters and observations are on, given a registry for
	 * them.
	 */
	record Meters(@DefaultValue("true") boolean enabled) {
	}

	/**
	 * The gRPC protocols. They have the limits of tensorflux.web.
	 *
	 * @param enabled Whether models are served over gRPC, within the limits of
	 * tensorflux.web. The ready server sets true.
	 * @param protocols The protocols that are served.
	 * @param loadEnabled Whether clients may load and unload models, and replace the
	 * server's config.
	 */
	record Grpc(@DefaultValue("false") boolean enabled, @DefaultValue( {
			"tf-serving", "open-inference" }) Set<ProtocolName> protocols, @DefaultValue("false") boolean loadEnabled){
	}

	/** The protocols that can be served. */
	enum ProtocolName {

		/** TF Serving's API, with streams of rows over HTTP. */
		TF_SERVING,

		/** The Open Inference Protocol of Triton and KServe. */
		OPEN_INFERENCE

	}

	/**
	 * Models in object stores.
	 *
	 * @param pollInterval How often an object store is listed. Zero means never.
	 * @param cachePath Folder for downloaded versions, by default ~/.cache/tensorflux.
	 * Give each process its own.
	 * @param cacheSize How much that folder may hold. A swap needs room for both
	 * versions.
	 */
	record Storage(@DefaultValue("30s") Duration pollInterval, @Nullable String cachePath,
			@DefaultValue("20GB") DataSize cacheSize) {

		Path cacheFolder() {
			return Objects.requireNonNullElse(ModelLocations.fileIfGiven(this.cachePath),
					Path.of(System.getProperty("user.home"), ".cache", "tensorflux"));
		}

	}

}
