package io.tensorflux.spi;

import java.util.Locale;

/**
 * The type in which convolutions and matrix products are computed. Traced functions that
 * apply a model always compute in float32.
 */
public enum Precision {

	/** As the model was saved. */
	FLOAT32,

	/** Faster on some processors, and answers move by up to about one percent. */
	BFLOAT16,

	/**
	 * For matrix products with a weight, on ONNX Runtime. Answers move by a percent or
	 * more. The weight must have 16 KB or more. Each row of an input has its own scale,
	 * so one caller's values never change another's answer.
	 */
	INT8;

	@Override
	public String toString() {
		return name().toLowerCase(Locale.ROOT);
	}

}
