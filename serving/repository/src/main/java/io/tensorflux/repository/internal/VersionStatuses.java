package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfException;
import io.tensorflux.VersionStatus;

/** Keeps where the versions of one model stand, and tells of each change. */
final class VersionStatuses {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private static final int RETIRED_KEPT = 10;

	private final NavigableMap<Long, VersionStatus> statuses = new ConcurrentSkipListMap<>(Comparator.reverseOrder());

	private final String model;

	private final Consumer<VersionStatus> listener;

	VersionStatuses(String model, Consumer<VersionStatus> listener) {
		this.model = model;
		this.listener = listener;
	}

	List<VersionStatus> list() {
		return List.copyOf(this.statuses.values());
	}

	void post(long version, VersionStatus.State state, String detail, Optional<TfException> refusal) {
		VersionStatus status = new VersionStatus(this.model, version, state, detail, refusal);
		VersionStatus earlier = this.statuses.put(version, status);
		if (earlier == null || earlier.state() != state || !earlier.detail().equals(detail)) {
			LOG.log(refusal.isPresent() ? Level.ERROR : Level.INFO, () -> "Version %s of model '%s' is %s: %s"
				.formatted(version, this.model, state.name().toLowerCase(Locale.ROOT), detail));
			try {
				this.listener.accept(status);
			}
			catch (RuntimeException broken) {
				LOG.log(Level.WARNING, "A listener failed", broken);
			}
		}
	}

	/**
	 * Forgets the versions that are not among these and were not served, and old retired
	 * ones.
	 */
	void keep(Set<Long> versions) {
		int retired = 0;
		for (VersionStatus status : list()) {
			if ((status.state() == VersionStatus.State.RETIRED) ? ++retired > RETIRED_KEPT
					: !versions.contains(status.version())) {
				this.statuses.remove(status.version());
			}
		}
	}

}
