package io.tensorflux.internal.capi;

import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.proto.ConfigProto;
import org.tensorflow.proto.GPUOptions;
import org.tensorflow.proto.OptimizerOptions;
import org.tensorflow.proto.ThreadPoolOptionProto;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.DeviceOptions;
import io.tensorflux.SessionOptions;

/** Writes the options into TensorFlow's configuration. */
public final class ConfigProtos {

	private static final String GPU = "GPU:";

	/** The pool that follows the main one, which {@link LoopPlacement} explains. */
	private static final ThreadPoolOptionProto LOOP_POOL = ThreadPoolOptionProto.newBuilder()
		.setNumThreads(NativeRuntime.CORES)
		.setGlobalName("tensorflux-loops")
		.build();

	private ConfigProtos() {
	}

	public static ConfigProto build(SessionOptions session, DeviceOptions devices, List<ConfigCustomizer> customizers) {
		ConfigProto.Builder config = ConfigProto.newBuilder()
			.setIntraOpParallelismThreads(session.intraOpThreads())
			.setInterOpParallelismThreads(session.interOpThreads())
			.setAllowSoftPlacement(devices.softPlacement())
			.putDeviceCount("CPU", devices.cpuCount());
		if (session.xla()) {
			config.getGraphOptionsBuilder()
				.getOptimizerOptionsBuilder()
				.setGlobalJitLevel(OptimizerOptions.GlobalJitLevel.ON_1)
				.setCpuGlobalJit(true);
		}
		// By default TensorFlow does not optimise a graph of a few ops, even if one of
		// them calls a function.
		config.getGraphOptionsBuilder().getRewriteOptionsBuilder().setMinGraphNodes(-1);
		gpus(config, devices);
		customizers.forEach(customizer -> customizer.customize(config));
		if (config.getSessionInterOpThreadPoolCount() == 0 && !config.getUsePerSessionThreads()) {
			// All sessions that ask for this many threads share one named pool. The
			// default pool would keep the size that the first session gave it.
			int threads = Math.max(0, config.getInterOpParallelismThreads());
			config.addSessionInterOpThreadPoolBuilder().setNumThreads(threads).setGlobalName("tensorflux-" + threads);
			if (threads > NativeRuntime.CORES) {
				config.addSessionInterOpThreadPool(LOOP_POOL);
			}
		}
		return config.build();
	}

	/** A customizer that sets the pools itself leaves none for loops. */
	static boolean hasLoopPool(ConfigProto config) {
		return config.getSessionInterOpThreadPoolList().indexOf(LOOP_POOL) == LoopPlacement.Place.LOOP_POOL.poolIndex;
	}

	/**
	 * TensorFlow numbers the visible GPUs from 0, so the names that it reports differ
	 * from those asked for.
	 */
	static List<String> requiredDevices(DeviceOptions devices) {
		Stream<String> gpus = IntStream.range(0, visibleGpus(devices).size()).mapToObj(index -> GPU + index);
		return Stream
			.of(devices.visible().stream().filter(name -> !name.startsWith(GPU)), gpus,
					devices.defaultDevice().stream())
			.flatMap(names -> names)
			.toList();
	}

	private static void gpus(ConfigProto.Builder config, DeviceOptions devices) {
		List<String> gpus = visibleGpus(devices);
		GPUOptions.Builder options = config.getGpuOptionsBuilder()
			.setAllowGrowth(devices.gpuMemoryGrowth())
			.setVisibleDeviceList(String.join(",", gpus));
		if (gpus.isEmpty() && !devices.visible().isEmpty()) {
			config.putDeviceCount("GPU", 0);
		}
		else if (devices.gpuMemoryLimit() > 0) {
			// TensorFlow wants one entry for each visible GPU.
			List<String> limited = gpus.isEmpty() ? List.of("0") : gpus;
			options.setVisibleDeviceList(String.join(",", limited));
			limited.forEach(gpu -> options.getExperimentalBuilder()
				.addVirtualDevicesBuilder()
				.addMemoryLimitMb((float) (devices.gpuMemoryLimit() >> 20)));
		}
	}

	private static List<String> visibleGpus(DeviceOptions devices) {
		return devices.visible()
			.stream()
			.filter(name -> name.startsWith(GPU))
			.map(name -> name.substring(GPU.length()))
			.toList();
	}

}
