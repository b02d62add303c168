package io.tensorflux.internal.graph;

import java.util.regex.Pattern;

import org.tensorflow.proto.OpDef;

/** What an op does besides computing its outputs from its inputs, from least to most. */
public enum Effect {

	/** Nothing. */
	NONE,
	/** It reads state. Reads may overtake each other. */
	READS,
	/** It may change state, draw random numbers, or must run for its own sake. */
	WRITES;

	private static final Pattern READERS = Pattern.compile(
			"ReadVariableOp|ResourceGather(Nd)?|VariableShape|VarIsInitializedOp|LookupTable(Find|Size|Export)(V2)?|Queue(Size|IsClosed)(V2)?");

	public static Effect of(OpDef definition) {
		if (!definition.getIsStateful()) {
			return NONE;
		}
		return READERS.matcher(definition.getName()).matches() ? READS : WRITES;
	}

}
