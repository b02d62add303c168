package io.tensorflux.internal.optimize;

import io.tensorflux.internal.graph.GraphCall;

/**
 * A rewritten graph that has passed its trial. Functions with the same graph share it.
 *
 * @param call runs it
 * @param arguments the calls that it may take
 * @param audit watches its answers, and says whether it is still in use
 */
record FasterGraph(GraphCall call, DeclaredArguments arguments, Audit audit) {

}
