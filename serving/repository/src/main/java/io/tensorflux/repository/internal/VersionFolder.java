package io.tensorflux.repository.internal;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.ModelFolders;

/**
 * What is known about the folder of one version: its files, the load of them that is
 * under way, and why they were refused. The lock of its {@link ModelVersionManager}
 * guards it.
 */
final class VersionFolder {

	private final String model;

	private final long version;

	private final VersionLoader loader;

	private ModelSource.Version source;

	private FolderState files;

	private long unchangedSince;

	/**
	 * Whether it is to be loaded again, although it is served and its files are the same.
	 */
	private boolean reloadWanted;

	private @Nullable VersionLoad load;

	/** What the load gave, until it is handed to the routing. */
	private @Nullable AdmittedVersion admitted;

	private @Nullable TfException refusal;

	/** The load that failed for a reason that may pass, and when to try again. */
	private @Nullable VersionLoad failedLoad;

	private long retryAt;

	private int failures;

	VersionFolder(String model, long version, ModelSource.Version source, VersionLoader loader) {
		this.model = model;
		this.version = version;
		this.loader = loader;
		this.source = source;
		this.files = source.files();
		this.unchangedSince = loader.clock.nanoTime();
	}

	FolderState files() {
		return this.files;
	}

	Optional<TfException> refusal() {
		return Optional.ofNullable(this.refusal);
	}

	/**
	 * Returns a load's result. Ask before {@link #look}, which may find that it is
	 * outdated.
	 */
	VersionLoad.@Nullable Result loadResult() {
		return (this.load != null && this.admitted == null) ? this.load.result() : null;
	}

	/**
	 * Looks at the files again. If the model's have changed, it starts over with them.
	 */
	void look(ModelSource.Version present) {
		FolderState now = present.files();
		if (!now.sameModel(this.files)) {
			discardLoad();
			forgetRefusal();
		}
		this.unchangedSince = now.equals(this.files) ? this.unchangedSince : this.loader.clock.nanoTime();
		this.source = present;
		this.files = now;
	}

	boolean isQuiet(Duration period, QuietCheck check) {
		return check == QuietCheck.NONE || this.loader.clock.nanoTime() - this.unchangedSince >= period.toNanos()
				|| (check == QuietCheck.FILE_TIMES && this.files.changed().plus(period).isBefore(Instant.now()));
	}

	/** Tells whether a load should start, given what is being served from this folder. */
	boolean needsLoad(@Nullable AdmittedVersion served) {
		if (this.load != null) {
			return false;
		}
		if (this.refusal != null) {
			return this.failedLoad != null && !this.failedLoad.isRunning()
					&& this.loader.clock.nanoTime() - this.retryAt >= 0;
		}
		return this.reloadWanted || served == null || !served.files().sameModel(this.files);
	}

	void startLoad(AdmissionOptions options, Consumer<LoadedVersion> prepare, Runnable onEnd) {
		this.reloadWanted = false;
		this.load = new VersionLoad(this.model, this.version, this.source, options, prepare, onEnd);
		this.loader.submit(this.load);
	}

	/** Tells whether a load is under way or waits to be served. */
	boolean hasLoad() {
		return this.load != null;
	}

	/** Tells whether a first try is under way. Nothing waits for a retry. */
	boolean isLoading() {
		return this.load != null && this.admitted == null && this.refusal == null;
	}

	@Nullable AdmittedVersion admitted() {
		return this.admitted;
	}

	void admit(AdmittedVersion passed) {
		this.admitted = passed;
		forgetRefusal();
	}

	/**
	 * Refuses the version for a load that failed, and plans a retry if the reason may
	 * pass.
	 */
	void loadFailed(Throwable failure, Duration loadTime) {
		VersionLoad failed = this.load;
		boolean retry = RetryPolicy.mayPass(failure);
		refuse(failure, retry ? " It will be tried again." : "");
		if (retry) {
			this.failedLoad = failed;
			this.retryAt = this.loader.clock.nanoTime() + RetryPolicy.delay(++this.failures, loadTime).toNanos();
		}
	}

	/** Refuses the version until its files change. */
	void refuse(Throwable failure) {
		refuse(failure, "");
	}

	/** Clients may read the reason, so it names the version's folder as NAME/NUMBER. */
	private void refuse(Throwable failure, String outlook) {
		TfException known = (failure instanceof TfException ours) ? ours : new TfException(StatusCode.INTERNAL,
				"It could not be examined: " + failure + ".",
				(failure instanceof OutOfMemoryError)
						? "Raise the heap to twice the size of saved_model.pb, or export the weights as variables, which stay off the heap."
						: "Check its files.");
		String problem = Optional.ofNullable(this.load)
			.map(started -> started.folder)
			.map(folder -> known.problem().replace(ModelFolders.absolute(folder), this.model + "/" + this.version))
			.orElse(known.problem());
		discardLoad();
		this.failedLoad = null;
		this.refusal = new ModelLoadException(known.code(), problem, known.fix() + outlook, failure);
	}

	void forgetRefusal() {
		this.refusal = null;
		this.failedLoad = null;
		this.failures = 0;
	}

	void requestReload() {
		forgetRefusal();
		this.reloadWanted = true;
	}

	/**
	 * Hears which model is now served under this version's number, and lets go of any
	 * other.
	 */
	void published(@Nullable AdmittedVersion served, boolean wanted) {
		this.reloadWanted = false;
		if (this.admitted != null && this.admitted.equals(served)) {
			this.load = null;
			this.admitted = null;
		}
		else if (!wanted || this.admitted != null) {
			discardLoad();
		}
	}

	void discardLoad() {
		Optional.ofNullable(this.load).ifPresent(VersionLoad::discard);
		this.load = null;
		this.admitted = null;
	}

}
