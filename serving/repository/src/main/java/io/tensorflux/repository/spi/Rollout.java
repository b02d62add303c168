package io.tensorflux.repository.spi;

import java.util.Optional;
import java.util.Set;

import org.jspecify.annotations.Nullable;

/**
 * Decides which of a model's admitted versions may take the calls that name none. The
 * repository calls it in the middle of an update of the model, so no method may ask for a
 * review. The defaults approve every version at once.
 */
public interface Rollout {

	Rollout NONE = new Rollout() {
	};

	/** Runs before each update, and may read what other replicas have decided. */
	default void refresh(ModelSource location) {
	}

	default boolean isApproved(long version) {
		return true;
	}

	/**
	 * Returns why that version must not be served. One that is neither approved nor
	 * rejected is untried.
	 */
	default Optional<String> rejection(long version) {
		return Optional.empty();
	}

	/** Approves an untried version, because no other can answer. */
	default void approveAsFirst(long version) {
	}

	/** Hears what is loaded after each look at the versions. */
	default void published(Versions versions) {
	}

	/** Tells whether the next call goes to that candidate. Any thread may ask. */
	default boolean drawsCanary(long candidate) {
		return false;
	}

	/**
	 * A model's versions at one moment.
	 *
	 * @param listed all that its source holds
	 * @param live the highest that takes calls that name none
	 * @param candidate the untried one that is loaded, and answers nobody
	 */
	record Versions(Set<Long> listed, @Nullable AdmittedVersion live, @Nullable AdmittedVersion candidate) {
	}

}
