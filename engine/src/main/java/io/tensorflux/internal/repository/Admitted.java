package io.tensorflux.internal.repository;

import io.tensorflux.internal.capi.Gate;
import io.tensorflux.internal.model.LoadedModel;

/**
 * A version that passed admission.
 *
 * @param model what answers
 * @param files the files that it was loaded from
 * @param detail what it passed
 * @param gate counts its leases, and frees it after the last
 */
record Admitted(LoadedModel model, FolderState files, String detail, Gate gate) {
}
