package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.ModelFolders;

/**
 * One try at loading and checking a version, on another thread. It ends once: with a
 * model, with a failure, or by being discarded. A model that comes too late is freed.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class VersionLoad {

	final String name;

	final long version;

	final ModelSource.Version source;

	final AdmissionOptions options;

	/** Runs the callers' checks on the loading thread, so that no poll waits for them. */
	final Consumer<LoadedVersion> prepare;

	/** Where its files are, once they have been fetched. */
	volatile @Nullable Path folder;

	/** Whether a thread is at work on it, which may be so after it has timed out. */
	volatile boolean running;

	volatile long startedAt;

	private final Runnable onEnd;

	private final AtomicReference<@Nullable Result> result = new AtomicReference<>();

	private final CompletableFuture<Boolean> discarded = new CompletableFuture<>();

	VersionLoad(String name, long version, ModelSource.Version source, AdmissionOptions options,
			Consumer<LoadedVersion> prepare, Runnable onEnd) {
		this.name = name;
		this.version = version;
		this.source = source;
		this.options = options;
		this.prepare = prepare;
		this.onEnd = onEnd;
	}

	/** Returns null while the load goes on. */
	@Nullable Result result() {
		return this.result.get();
	}

	/** Takes the model before it is checked, since freeing it is what ends the checks. */
	void loaded(LoadedVersion model) {
		this.discarded.thenRun(model::free);
	}

	void succeed(LoadedVersion model, String detail, long now) {
		if (this.result.compareAndSet(null, new Result(model, detail, null, now - this.startedAt))) {
			this.onEnd.run();
		}
	}

	void fail(Throwable failure, long now) {
		if (this.result.compareAndSet(null, new Result(null, "", failure, now - this.startedAt))) {
			discard();
			this.onEnd.run();
		}
	}

	/** Frees the model, now or when it comes. */
	void discard() {
		this.discarded.complete(true);
	}

	boolean isDiscarded() {
		return this.discarded.isDone();
	}

	/** Clients may read the reason, so it names the version's folder as NAME/NUMBER. */
	ModelLoadException explain(Throwable failure, String outlook) {
		TfException known = (failure instanceof TfException ours) ? ours : new TfException(StatusCode.INTERNAL,
				"It could not be examined: " + failure + ".",
				(failure instanceof OutOfMemoryError)
						? "Raise the heap to twice the size of saved_model.pb, or export the weights as variables, which stay off the heap."
						: "Check its files.");
		Path fetched = this.folder;
		String problem = (fetched == null) ? known.problem()
				: known.problem().replace(ModelFolders.absolute(fetched), this.name + "/" + this.version);
		return new ModelLoadException(known.code(), problem, known.fix() + outlook, failure);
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
