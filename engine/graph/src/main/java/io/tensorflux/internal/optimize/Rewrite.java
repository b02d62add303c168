package io.tensorflux.internal.optimize;

/** The kinds of rewrite that a report counts. */
public enum Rewrite {

	FROZEN_VARIABLE("variables frozen"), FOLDED_CONSTANT("constants folded"),
	FOLDED_SCALE("batch norms and scales folded"), FOLDED_PADDING("paddings folded"),
	FLATTENED_PRODUCT("sequence products flattened"), FUSED_NORM("layer norms fused"),
	FUSED_ACTIVATION("activations fused"), FUSED_DILATION("dilated convolutions fused"),
	FUSED_LOOP("recurrent layers fused");

	final String label;

	Rewrite(String label) {
		this.label = label;
	}

}
