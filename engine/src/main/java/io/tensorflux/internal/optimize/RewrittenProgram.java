package io.tensorflux.internal.optimize;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.trace.Resource;

/**
 * What the passes have made.
 *
 * @param program takes the original's arguments, and then the resources
 * @param resources its large weights and its tables
 * @param counts how often each kind of rewrite was made
 */
record RewrittenProgram(Program program, List<Resource> resources, Map<Rewrite, Integer> counts) {

	boolean usesOneDnn() {
		return this.counts.containsKey(Rewrite.ONEDNN_KERNEL);
	}

	/**
	 * oneDNN's activations, norms and softmax may turn NaN into a number. Its products do
	 * not.
	 */
	boolean mayHideNan() {
		return usesOneDnn() && Stream.of(Rewrite.FUSED_ACTIVATION, Rewrite.FUSED_LAYER_NORM, Rewrite.FUSED_ATTENTION)
			.anyMatch(this.counts::containsKey);
	}

	Map<String, Integer> countsByLabel() {
		Map<String, Integer> labelled = new LinkedHashMap<>();
		this.counts.forEach((rewrite, count) -> labelled.put(rewrite.label, count));
		return Collections.unmodifiableMap(labelled);
	}

}
