package io.tensorflux;

import java.util.Optional;

/**
 * Where one version of a model stands. In Spring, each change is published as an
 * application event.
 *
 * @param model the model's name
 * @param version the number of the version's folder
 * @param state where it stands
 * @param detail what it was admitted on, what it waits for, or why it was refused
 * @param refusal the reason and the fix, if the files that are now in its folder were
 * refused. An available version can have one: it still answers from its earlier files.
 */
public record VersionStatus(String model, long version, State state, String detail, Optional<TfException> refusal) {

	/** The states of a version. */
	public enum State {

		/** Its files changed within the quiet period. */
		WAITING,

		/** It is being loaded, checked and warmed up. */
		LOADING,

		/** It takes calls. */
		AVAILABLE,

		/**
		 * It failed admission. It is tried again when its files change, and also after a
		 * while if the reason may pass.
		 */
		REFUSED,

		/** It takes no new calls, and is freed when the running ones have ended. */
		RETIRED

	}

}
