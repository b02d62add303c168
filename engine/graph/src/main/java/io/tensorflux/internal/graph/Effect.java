package io.tensorflux.internal.graph;

import org.tensorflow.proto.OpDef;

/** What an op does besides computing its outputs from its inputs, from least to most. */
public enum Effect {

	/** Nothing. */
	NONE,
	/** It reads state. Reads may overtake each other. */
	READS,
	/** It may change state, draw random numbers, or must run for its own sake. */
	WRITES;

	public static Effect of(OpDef definition) {
		if (!definition.getIsStateful()) {
			return NONE;
		}
		String op = definition.getName();
		return (OpTrait.READS_STATE.includes(op) || OpTrait.READS_QUEUE.includes(op)) ? READS : WRITES;
	}

}
