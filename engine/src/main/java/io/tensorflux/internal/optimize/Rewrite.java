package io.tensorflux.internal.optimize;

/** The kinds of rewrite that a report counts. */
enum Rewrite {

	FROZEN_VARIABLE("variables frozen"), FOLDED_CONSTANT("constants folded"),
	FOLDED_SCALE("batch norms and scales folded"), FUSED_BIAS("biases fused"), FUSED_ACTIVATION("activations fused"),
	FOLDED_PADDING("paddings folded"), FUSED_LAYER_NORM("layer norms fused"),
	FUSED_ATTENTION("attention products fused"), ONEDNN_KERNEL("oneDNN kernels named"),
	KEPT_WEIGHT("weights kept in oneDNN's order");

	final String label;

	Rewrite(String label) {
		this.label = label;
	}

}
