package io.tensorflux.internal.model;

import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;

/**
 * What the functions of one loaded model share.
 *
 * @param runtime the runtime that it lives in
 * @param session its session
 */
record ModelSession(NativeRuntime runtime, NativeSession session) {
}
