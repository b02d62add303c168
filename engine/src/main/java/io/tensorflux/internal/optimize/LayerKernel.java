package io.tensorflux.internal.optimize;

import java.util.List;

/** The kernels that compute a {@link Layer}, and what each can do in the same pass. */
enum LayerKernel {

	ONEDNN_CONVOLUTION("_MklNativeFusedConv2D", true, Activation.RELU, Activation.RELU6, Activation.ELU,
			Activation.SWISH, Activation.HARD_SWISH),

	ONEDNN_DEPTHWISE("_MklNativeFusedDepthwiseConv2dNative", false, Activation.RELU, Activation.RELU6, Activation.ELU,
			Activation.HARD_SWISH),

	ONEDNN_PRODUCT("_MklNativeFusedMatMul", false, Activation.RELU, Activation.RELU6, Activation.ELU, Activation.TANH,
			Activation.SIGMOID, Activation.GELU, Activation.TANH_GELU),

	/**
	 * Setting the fused kernel up takes longer than a product of one row. This one needs
	 * no setting up, and is as fast for many rows.
	 */
	ONEDNN_BARE_PRODUCT("_MklMatMul", false),

	CONVOLUTION("_FusedConv2D", true, Activation.RELU, Activation.RELU6, Activation.ELU),

	DEPTHWISE("DepthwiseConv2dNative", false),

	PRODUCT("_FusedMatMul", false, Activation.RELU, Activation.RELU6, Activation.ELU);

	final String op;

	/** Whether it can scale its result, so that large weights need no scaled copy. */
	final boolean scales;

	@SuppressWarnings("ImmutableEnumChecker")
	private final List<Activation> activations;

	LayerKernel(String op, boolean scales, Activation... activations) {
		this.op = op;
		this.scales = scales;
		this.activations = List.of(activations);
	}

	static LayerKernel of(Layer layer, Kernels kernels) {
		boolean portable = kernels == Kernels.PORTABLE;
		if (layer.isDepthwise()) {
			return portable ? DEPTHWISE : ONEDNN_DEPTHWISE;
		}
		if (layer.product.getOp().equals("Conv2D")) {
			return portable ? CONVOLUTION : ONEDNN_CONVOLUTION;
		}
		// A product that is reshaped afterwards runs over a sequence, so it has many rows
		// even for one input.
		boolean manyRows = layer.reshape != null;
		return portable ? PRODUCT
				: ((manyRows || kernels == Kernels.ONEDNN_BFLOAT16) ? ONEDNN_PRODUCT : ONEDNN_BARE_PRODUCT);
	}

	boolean addsBias() {
		return this.op.contains("Fused");
	}

	/** Tells whether it copies the weights into an order of its own. */
	boolean reordersWeights() {
		return this.op.startsWith("_MklNativeFused");
	}

	boolean applies(Activation activation) {
		return this.activations.contains(activation);
	}

}
