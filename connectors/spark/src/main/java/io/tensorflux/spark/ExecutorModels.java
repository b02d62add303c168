package io.tensorflux.spark;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;

import org.apache.commons.io.FileUtils;
import org.apache.spark.SparkEnv;
import org.apache.spark.SparkFiles;
import org.apache.spark.TaskContext;
import org.apache.spark.util.TaskCompletionListener;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.OptimizeOptions;

/**
 * The models that this JVM has loaded. All tasks share them, and the few that were used
 * last are kept for later jobs.
 */
final class ExecutorModels {

	/** An executor's log shows only what comes through SLF4J. */
	private static final Logger LOG = LoggerFactory.getLogger(SparkModel.class);

	private static final int MAX_IDLE = 4;

	/** In the order of their last use. */
	private static final Map<String, Loaded> MODELS = new LinkedHashMap<>(16, 0.75f, true);

	private static @Nullable ManagedContext context;

	private ExecutorModels() {
	}

	/** Holds a model until the task ends. */
	static synchronized LoadedVersion forTask(ShippedModel shipped, TaskContext task) throws IOException {
		Loaded known = MODELS.get(shipped.fingerprint());
		Loaded model = (known != null) ? known : load(shipped, task);
		MODELS.put(shipped.fingerprint(), model);
		model.tasks.incrementAndGet();
		task.addTaskCompletionListener((TaskCompletionListener) ended -> release(model));
		return model.version;
	}

	private static synchronized void release(Loaded model) {
		model.tasks.decrementAndGet();
		List<Loaded> idle = MODELS.values().stream().filter(loaded -> loaded.tasks.get() == 0).toList();
		for (Loaded oldest : idle.subList(0, Math.max(0, idle.size() - MAX_IDLE))) {
			MODELS.values().remove(oldest);
			oldest.version.free();
			FileUtils.deleteQuietly(oldest.folder.toFile());
		}
	}

	// Spark 4.0 has no other way to ask for a task's cores.
	@SuppressWarnings("deprecation")
	private static Loaded load(ShippedModel shipped, TaskContext task) throws IOException {
		if (context == null) {
			int cores = SparkEnv.get()
				.conf()
				.getInt("spark.executor.cores", Runtime.getRuntime().availableProcessors());
			context = ManagedContext.of(TfContext.builder().session(threadsFor(task.cpus(), cores)).build());
		}
		// Spark deletes its folder for files when the application ends.
		Path folder = Files.createTempDirectory(Path.of(SparkFiles.getRootDirectory()), "tensorflux-");
		LoadedVersion version = null;
		try {
			version = context.load(shipped.name(), shipped.unpack(folder), LoadOptions.DEFAULTS);
			version.optimize(Map.of(), OptimizeOptions.DEFAULTS);
			LOG.info("Loaded {}, with {} intra-op threads", version, context.sessionOptions().intraOpThreads());
			return new Loaded(version, folder, new AtomicInteger());
		}
		catch (IOException | RuntimeException failure) {
			Optional.ofNullable(version).ifPresent(LoadedVersion::free);
			FileUtils.deleteQuietly(folder.toFile());
			throw failure;
		}
	}

	/**
	 * A task with one core runs each op on one thread. Tasks with more share TensorFlow's
	 * pool, of which a process has only one, so that has a thread for each of the
	 * executor's cores.
	 */
	static SessionOptions threadsFor(int taskCores, int executorCores) {
		return SessionOptions.defaults()
			.withIntraOpThreads((taskCores <= 1) ? 1 : executorCores)
			.withInterOpThreads(executorCores);
	}

	private record Loaded(LoadedVersion version, Path folder, AtomicInteger tasks) {
	}

}
