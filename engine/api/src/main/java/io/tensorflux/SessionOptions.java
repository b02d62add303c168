package io.tensorflux;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;

/**
 * How a {@link TfContext} runs its work. Immutable; each {@code with} method returns a
 * changed copy and rejects a value that makes no sense.
 */
public final class SessionOptions {

	/**
	 * Loops and queues hold inter-op threads without using a core, so there are more
	 * threads than cores.
	 */
	/**
	 * A loop holds its thread, so without these, endless loops would starve other calls.
	 */
	private static final int SPARE_THREADS = 8;

	private int intraOpThreads = Runtime.getRuntime().availableProcessors();

	private int interOpThreads = this.intraOpThreads + SPARE_THREADS;

	private Duration timeout = Duration.ZERO;

	private Duration shutdownTimeout = Duration.ofSeconds(10);

	private long maxTensorSize = 512L << 20;

	private boolean xla;

	private boolean optimize = true;

	private Backend backend = Backend.AUTO;

	private boolean oneDnn;

	private List<Path> opLibraries = List.of();

	private SessionOptions() {
	}

	/** Returns the defaults, which each method below names. */
	public static SessionOptions defaults() {
		return new SessionOptions();
	}

	/**
	 * Sets the threads that share one op's work, by default the JVM's processor count.
	 * TensorFlow keeps one such pool for each process, so the first context decides.
	 */
	public SessionOptions withIntraOpThreads(int threads) {
		return with(copy -> copy.intraOpThreads = OptionChecks.count("intra-op-threads", threads));
	}

	/**
	 * Sets the threads that run a model's ops side by side, by default the processor
	 * count plus 8.
	 */
	public SessionOptions withInterOpThreads(int threads) {
		return with(copy -> copy.interOpThreads = OptionChecks.count("inter-op-threads", threads));
	}

	/**
	 * Sets how long a call may take. It ends loops and waits. Other work may run to its
	 * end, and the call may then fail. Zero, the default, means no limit.
	 */
	public SessionOptions withTimeout(Duration timeout) {
		return with(copy -> copy.timeout = OptionChecks.duration("timeout", timeout));
	}

	/**
	 * Sets how long closing waits for running calls before it cancels them, by default 10
	 * seconds.
	 */
	public SessionOptions withShutdownTimeout(Duration shutdownTimeout) {
		return with(copy -> copy.shutdownTimeout = OptionChecks.duration("shutdown-timeout", shutdownTimeout));
	}

	/**
	 * Sets the bytes of the largest tensor that a call may ask an op to make, by default
	 * 512 MB. A call that asks for more fails before the memory is taken.
	 * <p>
	 * The limit holds for models, traces and eager ops. It does not cover results that
	 * are in proportion to their input, or functions that XLA compiles.
	 */
	public SessionOptions withMaxTensorSize(long bytes) {
		if (bytes < 1) {
			throw new ConfigurationException("max-tensor-size is " + bytes + " bytes, so no tensor could be made.",
					"Give a positive size, such as 512MB.");
		}
		return with(copy -> copy.maxTensorSize = bytes);
	}

	/** Lets XLA compile the parts of every graph that it can. Off by default. */
	public SessionOptions withXla(boolean xla) {
		return with(copy -> copy.xla = xla);
	}

	/**
	 * Sets whether the graphs of models and traces are rewritten into faster ones, whose
	 * answers differ only by float rounding. On by default.
	 */
	public SessionOptions withOptimize(boolean optimize) {
		return with(copy -> copy.optimize = optimize);
	}

	/** Sets what runs those faster graphs, by default {@link Backend#AUTO}. */
	public SessionOptions withBackend(Backend backend) {
		return with(copy -> copy.backend = Objects.requireNonNull(backend, "backend"));
	}

	/**
	 * Lets TensorFlow use oneDNN's kernels on the processors for which it has them, as
	 * bfloat16 needs. Off by default, because they can turn a NaN into a number, and end
	 * the process on an empty tensor. The choice holds for the whole process, so the
	 * first context decides, unless {@code TF_ENABLE_ONEDNN_OPTS} is set.
	 */
	public SessionOptions withOneDnn(boolean oneDnn) {
		return with(copy -> copy.oneDnn = oneDnn);
	}

	/**
	 * Sets shared libraries of custom ops to load, for the life of the process, before
	 * any model.
	 */
	public SessionOptions withOpLibraries(List<Path> opLibraries) {
		return with(copy -> copy.opLibraries = List.copyOf(opLibraries));
	}

	/** See {@link #withIntraOpThreads}. */
	public int intraOpThreads() {
		return this.intraOpThreads;
	}

	/** See {@link #withInterOpThreads}. */
	public int interOpThreads() {
		return this.interOpThreads;
	}

	/** See {@link #withTimeout}. */
	public Duration timeout() {
		return this.timeout;
	}

	/** See {@link #withShutdownTimeout}. */
	public Duration shutdownTimeout() {
		return this.shutdownTimeout;
	}

	/** See {@link #withMaxTensorSize}. */
	public long maxTensorSize() {
		return this.maxTensorSize;
	}

	/** See {@link #withXla}. */
	public boolean xla() {
		return this.xla;
	}

	/** See {@link #withOptimize}. */
	public boolean optimize() {
		return this.optimize;
	}

	/** See {@link #withBackend}. */
	public Backend backend() {
		return this.backend;
	}

	/** See {@link #withOneDnn}. */
	public boolean oneDnn() {
		return this.oneDnn;
	}

	/** See {@link #withOpLibraries}. */
	public List<Path> opLibraries() {
		return this.opLibraries;
	}

	private SessionOptions with(Consumer<SessionOptions> change) {
		SessionOptions copy = new SessionOptions();
		copy.intraOpThreads = this.intraOpThreads;
		copy.interOpThreads = this.interOpThreads;
		copy.timeout = this.timeout;
		copy.shutdownTimeout = this.shutdownTimeout;
		copy.maxTensorSize = this.maxTensorSize;
		copy.xla = this.xla;
		copy.optimize = this.optimize;
		copy.backend = this.backend;
		copy.oneDnn = this.oneDnn;
		copy.opLibraries = this.opLibraries;
		change.accept(copy);
		return copy;
	}

}
