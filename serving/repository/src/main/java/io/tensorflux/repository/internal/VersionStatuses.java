package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.LongFunction;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.VersionStatus;
import io.tensorflux.VersionStatus.State;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.repository.spi.ModelSource;

/** Keeps where the versions of one model stand, and tells of each change. */
final class VersionStatuses {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private static final int RETIRED_KEPT = 10;

	private final NavigableMap<Long, VersionStatus> statuses = new ConcurrentSkipListMap<>(Comparator.reverseOrder());

	private final String model;

	private final Duration quietPeriod;

	private final Consumer<VersionStatus> listener;

	private volatile Set<Long> listed = Set.of();

	/** Tells what is to be said of a served version in place of the usual. */
	volatile LongFunction<Optional<String>> remarks = version -> Optional.empty();

	VersionStatuses(String model, Duration quietPeriod, Consumer<VersionStatus> listener) {
		this.model = model;
		this.quietPeriod = quietPeriod;
		this.listener = listener;
	}

	/** Returns them, the highest version first. */
	List<VersionStatus> list() {
		return List.copyOf(this.statuses.values());
	}

	/**
	 * Describes the versions after a change of routing.
	 * @param waiting the versions that are in their quiet period
	 * @param refusals tells why a version's present files must not be served
	 */
	void update(Routing earlier, Routing next, Set<Long> listed, Set<Long> waiting,
			LongFunction<Optional<TfException>> refusals) {
		this.listed = listed;
		Set<Long> described = new HashSet<>(next.versions().keySet());
		next.versions().forEach((version, served) -> {
			Optional<TfException> refusal = refusals.apply(version);
			Optional<String> remark = this.remarks.apply(version);
			if (remark.isPresent()) {
				post(version, State.AVAILABLE, remark.get(), refusal);
				return;
			}
			post(version, State.AVAILABLE, refusal
				.map(reason -> "it answers as before, though its folder was refused. " + reason.getMessage())
				.orElse(served.detail() + (listed.contains(version) ? "" : "; its folder is gone")
						+ ((next.candidate() != null && next.candidate().number() == version
								&& !served.equals(next.candidate())) ? "; new files in its folder are on trial" : "")),
					refusal);
		});
		for (long version : earlier.versions().keySet()) {
			if (!described.contains(version)) {
				post(version, State.RETIRED,
						next.versions().isEmpty() ? "the model was unloaded" : "other versions have taken over");
			}
		}
		AdmittedVersion candidate = next.candidate();
		if (candidate != null && described.add(candidate.number())) {
			post(candidate.number(), State.LOADING,
					"it is admitted, and on trial beside the live version; " + candidate.detail());
		}
		for (long version : listed) {
			Optional<TfException> refusal = refusals.apply(version);
			if ((refusal.isPresent() || waiting.contains(version)) && described.add(version)) {
				post(version, refusal.isPresent() ? State.REFUSED : State.WAITING,
						refusal.map(TfException::getMessage)
							.orElse("its files must stay unchanged for " + this.quietPeriod.toMillis() + " ms"),
						refusal);
			}
		}
		int retired = 0;
		for (VersionStatus status : list()) {
			if ((status.state() == State.RETIRED) ? ++retired > RETIRED_KEPT : !described.contains(status.version())) {
				this.statuses.remove(status.version());
			}
		}
	}

	/** Says why the highest version is not served, if it is refused or none is served. */
	Optional<ModelLoadException> failure(ModelSource source) {
		List<VersionStatus> current = list().stream().filter(status -> status.state() != State.RETIRED).toList();
		TfException reason = current.isEmpty() ? null : current.get(0).refusal().orElse(null);
		if (reason != null) {
			return Optional.of(new ModelLoadException(reason.code(), "Version %s of model '%s' in %s was refused. %s"
				.formatted(current.get(0).version(), this.model, source, reason.problem()), reason.fix(), reason));
		}
		if (current.stream().anyMatch(status -> status.state() == State.AVAILABLE)) {
			return Optional.empty();
		}
		List<Long> waiting = current.stream()
			.filter(status -> status.state() == State.WAITING)
			.map(VersionStatus::version)
			.toList();
		return Optional.of(new ModelLoadException(StatusCode.NOT_FOUND,
				"The model '%s' has no version to serve: %s holds %s, of which %s are still changing."
					.formatted(this.model, source, this.listed, waiting),
				"Name a version that exists, and let its copy finish.", null));
	}

	void post(long version, State state, String detail) {
		post(version, state, detail, Optional.empty());
	}

	private void post(long version, State state, String detail, Optional<TfException> refusal) {
		VersionStatus status = new VersionStatus(this.model, version, state, detail, refusal);
		VersionStatus earlier = this.statuses.put(version, status);
		if (earlier == null || earlier.state() != state || !earlier.detail().equals(detail)) {
			LOG.log(refusal.isPresent() ? Level.ERROR : Level.INFO, () -> "Version %s of model '%s' is %s: %s"
				.formatted(version, this.model, state.name().toLowerCase(Locale.ROOT), detail));
			this.listener.accept(status);
		}
	}

}
