package io.tensorflux.autoconfigure;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

import io.tensorflux.DeviceOptions;
import io.tensorflux.SessionOptions;

/**
 * The {@code tensorflux.*} properties. They are bound for Tensorflux's own use; inject
 * the beans made from them instead.
 *
 * @param session How work is run.
 * @param devices Where work is run.
 * @param functions How traced functions are compiled.
 * @param models Models by name.
 * @param repository A folder of models.
 * @param batching How calls are batched.
 * @param web The HTTP protocols.
 */
@ConfigurationProperties("tensorflux")
record TensorfluxProperties(@DefaultValue Session session, @DefaultValue Devices devices,
		@DefaultValue Functions functions, @DefaultValue Map<String, Model> models, @DefaultValue Repository repository,
		@DefaultValue Batching batching, @DefaultValue Web web) {

	/**
	 * How work is run.
	 *
	 * @param intraOpThreads Threads that share one op's work. By default the JVM's
	 * processor count.
	 * @param interOpThreads Threads that run a model's ops side by side. By default the
	 * processor count plus 8.
	 * @param timeout How long a call may take. Zero means no limit.
	 * @param shutdownTimeout How long closing waits for running calls before it cancels
	 * them.
	 * @param xla Whether XLA compiles the parts of every graph that it can.
	 * @param opLibraries Paths of shared libraries with custom ops.
	 */
	record Session(@Nullable Integer intraOpThreads, @Nullable Integer interOpThreads,
			@DefaultValue("0s") Duration timeout, @DefaultValue("10s") Duration shutdownTimeout,
			@DefaultValue("false") boolean xla, @DefaultValue List<String> opLibraries) {

		SessionOptions toOptions() {
			SessionOptions defaults = SessionOptions.defaults();
			return defaults
				.withIntraOpThreads(Objects.requireNonNullElse(this.intraOpThreads, defaults.intraOpThreads()))
				.withInterOpThreads(Objects.requireNonNullElse(this.interOpThreads, defaults.interOpThreads()))
				.withTimeout(this.timeout)
				.withShutdownTimeout(this.shutdownTimeout)
				.withXla(this.xla)
				.withOpLibraries(this.opLibraries.stream().map(ModelLocations::file).toList());
		}
	}

	/**
	 * Where work is run.
	 *
	 * @param visible Devices that must exist, such as CPU:0 or GPU:1. Other GPUs are
	 * hidden. By default all are visible.
	 * @param cpuCount Number of virtual CPU devices.
	 * @param defaultDevice Device for traced functions that name none. By default
	 * TensorFlow chooses.
	 * @param softPlacement Whether an op may run elsewhere when its device is absent or
	 * has no kernel for it.
	 * @param gpuMemoryGrowth Whether GPU memory is taken as needed, and not all at once.
	 * @param gpuMemoryLimit Memory to take on each visible GPU. Zero means no limit.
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
	 * @param location A SavedModel or a folder of versions: a path, file: or classpath:.
	 * By default its folder in the repository.
	 * @param exposed Whether the HTTP protocols serve it, when they are on.
	 * @param labels Version numbers by label. Those versions are served beside the
	 * highest.
	 * @param deadline How long clients, streams and HTTP wait for it. Zero means no
	 * limit.
	 * @param batching What differs from tensorflux.batching.
	 */
	record Model(@Nullable String location, @DefaultValue("true") boolean exposed,
			@DefaultValue Map<String, Long> labels, @DefaultValue("0s") Duration deadline,
			@DefaultValue ModelBatching batching) {
	}

	/**
	 * How calls are batched.
	 *
	 * @param enabled Whether concurrent callers share batches.
	 * @param maxRows Rows in one batch.
	 * @param maxQueuedRows Rows that may wait for one function before single calls are
	 * refused.
	 */
	record Batching(@DefaultValue("false") boolean enabled, @DefaultValue("256") int maxRows,
			@DefaultValue("4096") int maxQueuedRows) {
	}

	/**
	 * How one model's calls are batched.
	 *
	 * @param enabled Whether concurrent callers share batches.
	 * @param maxRows Rows in one batch.
	 * @param maxQueuedRows Rows that may wait before single calls are refused.
	 * @param independentRows Whether its rows may be batched, overruling the checks.
	 */
	record ModelBatching(@Nullable Boolean enabled, @Nullable Integer maxRows, @Nullable Integer maxQueuedRows,
			@Nullable Boolean independentRows) {
	}

	/**
	 * A folder of models.
	 *
	 * @param path A folder of NAME/VERSION/saved_model.pb.
	 */
	record Repository(@Nullable String path) {
	}

	/**
	 * The HTTP protocols.
	 *
	 * @param enabled Whether models are served over HTTP.
	 */
	record Web(@DefaultValue("false") boolean enabled) {
	}
}
