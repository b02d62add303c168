package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.LoadPace;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.serving.internal.Clock;
import io.tensorflux.spi.LoadedVersion;

/**
 * One try at loading and checking a version, on another thread. It ends once: with a
 * model, with a failure, or by being discarded. A model that comes too late is freed.
 */
final class VersionLoad {

	final Request request;

	/** Holds null while the load goes on. */
	final AtomicReference<@Nullable Result> result = new AtomicReference<>();

	final CompletableFuture<Boolean> discarded = new CompletableFuture<>();

	/** Where its files are, once they have been fetched. */
	volatile @Nullable Path folder;

	volatile long startedAt;

	volatile Clock.Timer deadline = () -> {
	};

	final LoadPace pace;

	VersionLoad(Request request) {
		this.request = request;
		this.pace = new LoadPace(() -> request.urgent() || this.discarded.isDone());
	}

	/** Returns the time that counts towards the load timeout, which its rests do not. */
	Duration busyTime(long now) {
		return Duration.ofNanos(now - this.startedAt).minus(this.pace.rested());
	}

	void end(@Nullable LoadedVersion model, String detail, @Nullable Throwable failure, long now) {
		if (this.result.compareAndSet(null, new Result(model, detail, failure, now - this.startedAt))) {
			if (model == null) {
				discard();
			}
			this.request.onEnd().run();
		}
	}

	/** Frees the model, now or when it comes. */
	void discard() {
		this.discarded.complete(true);
	}

	/** Clients may read the reason, so it names the version's folder as NAME/NUMBER. */
	ModelLoadException explain(Throwable failure, String outlook) {
		TfException known = (failure instanceof TfException ours) ? ours : new TfException(StatusCode.INTERNAL,
				"It could not be examined: " + failure + ".",
				(failure instanceof OutOfMemoryError)
						? "Raise the heap to twice the size of saved_model.pb, or export the weights as variables, which stay off the heap."
						: "Check its files.");
		Path fetched = this.folder;
		String problem = (fetched == null) ? known.problem() : known.problem()
			.replace(ModelFolders.absolute(fetched), this.request.name() + "/" + this.request.version());
		return new ModelLoadException(known.code(), problem, known.fix() + outlook, failure);
	}

	/**
	 * What to load.
	 *
	 * @param urgent whether it must not yield to live calls
	 * @param prepare runs the callers' checks on the loading thread, so that no poll
	 * waits for them
	 */
	record Request(String name, long version, ModelSource.Version source, AdmissionOptions options, boolean urgent,
			Consumer<LoadedVersion> prepare, Runnable onEnd) {
	}

	/** How a load ended: with a model and the checks it passed, or with a failure. */
	record Result(@Nullable LoadedVersion model, String detail, @Nullable Throwable failure, long nanos) {
	}

}
