package io.tensorflux.repository.spi;

import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

import org.jspecify.annotations.Nullable;

/**
 * Decides which of a model's admitted versions may take the calls that name none. The
 * repository calls it in the middle of an update of the model, so no method may ask for a
 * review. The defaults approve every version at once.
 */
public interface Rollout {

	Rollout NONE = new Rollout() {
	};

	/**
	 * Runs before each update, and may read what other replicas have decided. It throws a
	 * {@link io.tensorflux.ModelLoadException} if the model must not be served.
	 */
	default void refresh(ModelSource location, long oldestListed) {
	}

	/**
	 * Hears of a version before it is asked about that number. What it then says is about
	 * the files that the number holds now.
	 * @param fingerprint names those files, or is empty while they change. Its first call
	 * for new files is slow.
	 */
	default void found(long version, Supplier<Optional<String>> fingerprint) {
	}

	default boolean isApproved(long version) {
		return true;
	}

	/**
	 * Tells whether the files that it was loaded from are approved, whatever its folder
	 * holds now.
	 */
	default boolean isApproved(AdmittedVersion version) {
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
	default void approveAsFirst(AdmittedVersion version) {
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
	 * @param candidate the untried one that is loaded, and answers nobody. It has the
	 * live one's number if its files were copied over that one's.
	 */
	record Versions(Set<Long> listed, @Nullable AdmittedVersion live, @Nullable AdmittedVersion candidate) {
	}

}
