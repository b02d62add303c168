package io.tensorflux.demo;

import java.util.Map;

import org.springframework.stereotype.Component;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TUint8;

import io.tensorflux.TfFunction;
import io.tensorflux.TfInput;

/** Prepares images as the model saw them in training. */
@Component
class Preprocessing {

	/** Scales bytes to the range 0 to 1. The result has the name of the model's input. */
	@TfFunction
	Map<String, Operand<TFloat32>> scale(Ops tf, @TfInput(shape = { -1, FashionImages.PIXELS }) Operand<TUint8> image) {
		return Map.of("pixels", tf.math.div(tf.dtypes.cast(image, TFloat32.class), tf.constant(255f)));
	}

}
