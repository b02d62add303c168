package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;

import org.tensorflow.Operand;
import org.tensorflow.op.image.DecodeImage;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TUint8;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;

/**
 * One function from a JPEG to the best five classes, beside the same three steps as
 * separate calls.
 */
final class Composition {

	private static final int TURN_MILLIS = 50;

	private Composition() {
	}

	static void run() throws Exception {
		compare("fashion_mlp", Path.of("testdata/models/fashion_mlp"), 28, 1);
		compare("mobilenet_v2", Scratch.mobilenet(), 224, 3);
	}

	private static void compare(String name, Path folder, int side, long channels) throws Exception {
		try (TfContext context = TfContext.create()) {
			GraphFunction model = context.load(folder).function();
			long[] oneRow = model.signature().inputs().get(0).shape().asArray();
			oneRow[0] = 1;
			TracedFunction decode = context.define("decode").input("file", DType.STRING).body((tf, in) -> {
				Operand<TUint8> picture = tf.image.decodeImage(in.get(0), TUint8.class,
						DecodeImage.channels(channels).expandAnimations(false));
				Operand<TFloat32> small = tf.image.resizeBilinear(tf.expandDims(picture, tf.constant(0)),
						tf.array(side, side));
				return tf.reshape(tf.math.div(small, tf.constant(255f)), tf.constant(oneRow));
			});
			TracedFunction best = context.define("best")
				.input("scores", DType.FLOAT32, 1, -1)
				.body((tf, in) -> tf.nn.topK(in.<TFloat32>get(0), tf.constant(5), TInt32.class).indices());
			TracedFunction fused = context.define("fused")
				.input("file", DType.STRING)
				.body((tf, in) -> best.apply(tf, model.apply(tf, decode.apply(tf, in.get(0)).get(0)).get(0)));
			Tensor file = Tensor.ofByteString(Rows.jpeg(2 * side, 2 * side));
			List<Callable<Double>> turns = List.of(Turns.inQuiet(Turns.repeating(TURN_MILLIS, () -> fused.call(file))),
					Turns.inQuiet(Turns.repeating(TURN_MILLIS,
							() -> best.call(model.call(decode.call(file).single()).single()))));
			Turns.warm(turns);
			double[] micros = Turns.medians(15, 31, turns);
			Figures.report("fused " + name, micros[0], "separate calls", micros[1], 1);
		}
	}

}
