package io.tensorflux.repository.internal;

import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.repository.spi.Rollout;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.Gate;

/**
 * A version that passed admission.
 *
 * @param model what answers
 * @param files the files that it was loaded from
 * @param detail what it passed
 * @param gate counts its leases, and frees it after the last
 */
record AdmittedVersion(LoadedVersion model, FolderState files, String detail, Gate gate) {

	Rollout.Loaded forRollout() {
		return new Rollout.Loaded(this.model, this.gate);
	}

}
