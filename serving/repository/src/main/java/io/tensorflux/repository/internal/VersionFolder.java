package io.tensorflux.repository.internal;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.TfException;
import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.repository.spi.ModelSource;

/**
 * What is known about the folder of one version: its files, the load of them that is
 * under way, and why they were refused.
 */
final class VersionFolder {

	private final VersionLoader loader;

	private FolderState files = new FolderState(Map.of(), Map.of(), Instant.MIN);

	private long unchangedSince;

	/** Whether to load it again, although it is served and its files are the same. */
	private boolean reloadWanted;

	private @Nullable VersionLoad load;

	/** What the load gave, until it is handed to the routing. */
	private @Nullable AdmittedVersion admitted;

	private @Nullable TfException refusal;

	private RetryPolicy.@Nullable Retry retry;

	VersionFolder(VersionLoader loader) {
		this.loader = loader;
	}

	FolderState files() {
		return this.files;
	}

	Optional<TfException> refusal() {
		return Optional.ofNullable(this.refusal);
	}

	@Nullable AdmittedVersion admitted() {
		return this.admitted;
	}

	/**
	 * Looks at the files again, and starts over if the model's have changed.
	 * @return the result of a load that has ended, if its files are still the same
	 */
	Optional<VersionLoad.Result> look(ModelSource.Version source) {
		// The result is taken first, so that the files are compared after the load's end.
		VersionLoad.Result result = (this.load != null && this.admitted == null) ? this.load.result() : null;
		FolderState now = source.files();
		if (!now.model().equals(this.files.model())) {
			startOver();
		}
		this.unchangedSince = now.equals(this.files) ? this.unchangedSince : this.loader.clock.nanoTime();
		this.files = now;
		return Optional.ofNullable(hasLoad() ? result : null);
	}

	boolean isQuiet(QuietCheck check) {
		return check == QuietCheck.NONE || this.loader.isQuietSince(this.unchangedSince)
				|| (check == QuietCheck.FILE_TIMES
						&& this.files.changed().plus(this.loader.options.quietPeriod()).isBefore(Instant.now()));
	}

	/** Tells whether a load should start, given what is being served from this folder. */
	boolean needsLoad(@Nullable AdmittedVersion served) {
		if (this.load != null) {
			return false;
		}
		if (this.refusal != null) {
			return this.retry != null && this.retry.isDue(this.loader.clock.nanoTime());
		}
		return this.reloadWanted || served == null || !served.files().model().equals(this.files.model());
	}

	/**
	 * Tells whether samples that came late have shown that the served version is wrong.
	 */
	boolean disproves(AdmittedVersion served) {
		return this.refusal != null && this.refusal.code() == Admission.WRONG_ANSWERS
				&& withoutSamples(served.files()).equals(withoutSamples(this.files));
	}

	void start(VersionLoad next) {
		this.reloadWanted = false;
		this.load = next;
		this.loader.submit(next);
	}

	/** Tells whether a load is under way or waits to be served. */
	boolean hasLoad() {
		return this.load != null;
	}

	/** Tells whether a first try is under way. Nothing waits for a retry. */
	boolean isLoading() {
		return this.load != null && this.admitted == null && this.refusal == null;
	}

	void admit(AdmittedVersion passed) {
		this.admitted = passed;
		forgetRefusal();
	}

	/** Refuses the version, and plans a retry if the reason may pass. */
	void loadFailed(Throwable failure, Duration loadTime) {
		VersionLoad failed = Objects.requireNonNull(this.load);
		RetryPolicy.Retry next = RetryPolicy.mayPass(failure)
				? RetryPolicy.next(this.retry, failed, loadTime, this.loader.clock.nanoTime()) : null;
		refuse(failed.explain(failure, (next != null) ? " It will be tried again." : ""));
		this.retry = next;
	}

	/** Refuses the version until its files change. */
	void refuse(TfException reason) {
		discardLoad();
		this.retry = null;
		this.refusal = (reason instanceof ModelLoadException) ? reason
				: new ModelLoadException(reason.code(), reason.problem(), reason.fix(), reason);
	}

	void forgetRefusal() {
		this.refusal = null;
		this.retry = null;
	}

	void startOver() {
		discardLoad();
		forgetRefusal();
	}

	void requestReload() {
		forgetRefusal();
		this.reloadWanted = true;
	}

	/** Hears what is now served under this version's number, and frees any other load. */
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

	private static Map<String, Object> withoutSamples(FolderState state) {
		Map<String, Object> rest = new HashMap<>(state.model());
		rest.keySet().removeIf(name -> name.startsWith("assets.extra"));
		return rest;
	}

}
