package io.tensorflux.internal.optimize;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import io.tensorflux.internal.graph.Program;

/**
 * What the passes have made, and a back end compiles. Its weights are constants, and it
 * fails each call that only the saved graph may take.
 *
 * @param program takes the original's arguments, and then the resources
 * @param resources its large weights and its tables
 * @param counts how often each kind of rewrite was made
 */
public record FrozenGraph(Program program, List<CapturedState> resources, Map<Rewrite, Integer> counts) {

	/** Folded constants alone gain nothing, as TensorFlow folds the saved ones too. */
	boolean mayBeFaster() {
		return this.counts.keySet().stream().anyMatch(rewrite -> rewrite != Rewrite.FOLDED_CONSTANT);
	}

	Map<String, Integer> countsByLabel() {
		Map<String, Integer> labelled = new LinkedHashMap<>();
		this.counts.forEach((rewrite, count) -> labelled.put(rewrite.label, count));
		return Collections.unmodifiableMap(labelled);
	}

}
