package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.spi.LoadedVersion;

/**
 * One try at loading and checking a version, on another thread. It ends once: with a
 * model, with a failure, or by being discarded. A model that comes too late is freed.
 */
final class VersionLoad {

	final String name;

	final long version;

	final ModelSource.Version source;

	/** Where its files are, once they have been fetched. */
	volatile @Nullable Path folder;

	final AdmissionOptions options;

	/** Gets the model's users ready for a version that has passed admission. */
	final Consumer<LoadedVersion> prepare;

	/** Tells the model's manager that the load has ended. */
	final Runnable onEnd;

	private @Nullable LoadedVersion model;

	private @Nullable Result result;

	private boolean discarded;

	private long startedAt;

	private boolean running;

	VersionLoad(String name, long version, ModelSource.Version source, AdmissionOptions options,
			Consumer<LoadedVersion> prepare, Runnable onEnd) {
		this.prepare = prepare;
		this.name = name;
		this.version = version;
		this.source = source;
		this.options = options;
		this.onEnd = onEnd;
	}

	/** Returns null while the load goes on. */
	synchronized @Nullable Result result() {
		return this.result;
	}

	/**
	 * Tells whether a thread is still at work on it, which may be so after it has timed
	 * out.
	 */
	synchronized boolean isRunning() {
		return this.running;
	}

	synchronized long startedAt() {
		return this.startedAt;
	}

	/** Returns false if it was discarded while it waited for its turn. */
	synchronized boolean start(long now) {
		this.startedAt = now;
		this.running = !this.discarded;
		return this.running;
	}

	/** Keeps the model, so that freeing it ends the checks if the load is given up. */
	synchronized void loaded(LoadedVersion loaded) {
		this.model = loaded;
		if (this.discarded || this.result != null) {
			loaded.free();
		}
	}

	synchronized void succeed(String detail, long now) {
		if (!this.discarded && this.result == null) {
			this.result = new Result(this.model, detail, null, now - this.startedAt);
		}
	}

	/** Returns false if the load had ended already. */
	synchronized boolean fail(Throwable failure, long now) {
		if (this.discarded || this.result != null) {
			return false;
		}
		this.result = new Result(null, "", failure, now - this.startedAt);
		Optional.ofNullable(this.model).ifPresent(LoadedVersion::free);
		return true;
	}

	synchronized void stopped() {
		this.running = false;
	}

	/** Frees the model, now or when it comes. */
	synchronized void discard() {
		this.discarded = true;
		Optional.ofNullable(this.model).ifPresent(LoadedVersion::free);
	}

	/**
	 * How a load ended.
	 *
	 * @param model the model, if it passed
	 * @param detail which checks it passed
	 * @param failure why it did not, if so
	 * @param nanos how long it took
	 */
	record Result(@Nullable LoadedVersion model, String detail, @Nullable Throwable failure, long nanos) {
	}

}
