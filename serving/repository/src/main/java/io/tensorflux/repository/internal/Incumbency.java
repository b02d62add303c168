package io.tensorflux.repository.internal;

import java.util.Map;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TfException;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.spi.LoadedVersion;

/**
 * Guards the live version's callers against the version in one folder. Only the steps of
 * the model's manager use it, except for {@link #prepare}.
 */
final class Incumbency {

	/** Why the version is refused or kept aside at present, if the live one is why. */
	@Nullable Succession holding;

	private final long version;

	private final ServedModel model;

	/** The latest comparison, which is kept since it calls both versions. */
	private volatile @Nullable Succession compared;

	/** Its files as they were while nothing was live, when it had no callers to break. */
	private @Nullable Map<String, Object> filesBeforeAnyCaller;

	Incumbency(long version, ServedModel model) {
		this.version = version;
		this.model = model;
	}

	/**
	 * Notes files that were there first. If an older version stands in for them, as when
	 * their download fails, they may still take over.
	 */
	void sawWithoutLiveVersion(FolderState files) {
		this.filesBeforeAnyCaller = files.model();
	}

	/** Compares on the loading thread, so that no poll waits for the calls. */
	void prepare(LoadedVersion loaded) {
		compare(loaded);
	}

	/** Returns the objections to a version that no operator has overruled. */
	Optional<Succession> objections(LoadedVersion loaded, FolderState files) {
		try {
			return files.model().equals(this.filesBeforeAnyCaller) ? Optional.empty()
					: compare(loaded).filter(found -> (found.change().isPresent() || found.damage().isPresent())
							&& !this.model.notes.isAccepted(found));
		}
		catch (TfException failure) {
			// The live version changed after the load, and comparing with the new one
			// failed.
			return this.model.routing.live()
				.map(live -> new Succession(live, loaded, Optional.empty(), Optional.of(failure)));
		}
	}

	/** Returns which of the objections refuses a version that is wanted in that way. */
	Optional<TfException> refusal(Succession objections, VersionChoice.Wish wish) {
		// The live version cannot step aside, since it would leave its callers nothing.
		boolean mayDiffer = wish.mayChange() || (wish.named() && objections.live().number() != this.version);
		return objections.damage().or(() -> objections.change().filter(change -> !mayDiffer));
	}

	/** Tells whether the reason for a refusal has gone, so that it is worth a new try. */
	boolean isLifted(VersionChoice.Wish wish) {
		return this.holding != null
				&& (this.model.notes.isAccepted(this.holding) || refusal(this.holding, wish).isEmpty());
	}

	/**
	 * Forgets comparisons with a version that is no longer live, and tells whether one of
	 * them was holding this version back.
	 */
	boolean forgetAllBut(Optional<AdmittedVersion> live) {
		Succession latest = this.compared;
		if (latest != null && !live.equals(Optional.of(latest.live()))) {
			this.compared = null;
		}
		boolean outdated = this.holding != null && !live.equals(Optional.of(this.holding.live()));
		this.holding = outdated ? null : this.holding;
		return outdated;
	}

	/**
	 * Going back to a lower version is the operator's own decision, and is not judged.
	 * But a rollback must not land on one that was held back.
	 */
	private Optional<Succession> compare(LoadedVersion loaded) {
		AdmittedVersion live = this.model.routing.live().orElse(null);
		if (live == null || live.model().equals(loaded)
				|| (live.number() > this.version && !this.model.notes.doubts(this.version))) {
			return Optional.empty();
		}
		Succession latest = this.compared;
		if (latest != null && latest.live().equals(live) && latest.next().equals(loaded)) {
			return Optional.of(latest);
		}
		if (!live.gate().enter()) {
			return Optional.empty();
		}
		try {
			latest = Succession.of(this.model, live, loaded);
			this.compared = latest;
			return Optional.of(latest);
		}
		finally {
			live.gate().exit();
		}
	}

}
