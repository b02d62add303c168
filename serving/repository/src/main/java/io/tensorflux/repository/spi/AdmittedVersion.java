package io.tensorflux.repository.spi;

import io.tensorflux.internal.support.Gate;
import io.tensorflux.spi.LoadedVersion;

/**
 * A version in memory that passed admission.
 *
 * @param files the files that it was loaded from
 * @param fingerprint names what those files held, or is empty if no rollout asked
 * @param detail which checks it passed
 * @param gate must be entered to call it, and frees it after the last call
 */
public record AdmittedVersion(LoadedVersion model, FolderState files, String fingerprint, String detail, Gate gate) {

	public long number() {
		return this.model.version();
	}

}
