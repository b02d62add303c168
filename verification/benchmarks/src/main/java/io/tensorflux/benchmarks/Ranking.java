package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfShared;

/**
 * Ranks 500 items through a client, beside one direct call. Both go from the items'
 * records to the scores.
 */
@SuppressWarnings("ArrayRecordComponent")
final class Ranking {

	private static final int ITEMS = 500;

	private static final int WIDTH = 4;

	private static final int UNITS = 128;

	private Ranking() {
	}

	static void run() throws Exception {
		try (TfContext context = Meters.turnOn(TfContext.create())) {
			compare("500 items, one product", context.load(Path.of("testdata/ranking/ranker")).function());
			compare("500 items, two layers",
					context.define("layers")
						.input("item", DType.FLOAT32, -1, WIDTH)
						.input("user", DType.FLOAT32, WIDTH)
						.body((tf, in) -> {
							Operand<TFloat32> pairs = tf.math.mul(in.<TFloat32>get(0), in.<TFloat32>get(1));
							return tf.sum(layer(tf, layer(tf, pairs, WIDTH), UNITS), tf.constant(1));
						}));
		}
	}

	private static Operand<TFloat32> layer(Ops tf, Operand<TFloat32> x, int width) {
		return tf.nn.relu(tf.linalg.matMul(x,
				tf.constant(Tensor.of(Floats.random(width * UNITS), width, UNITS).toArray(float[][].class))));
	}

	private static List<Float> direct(GraphFunction function, Shopper shopper, List<Item> items) {
		float[] flat = new float[items.size() * WIDTH];
		for (int i = 0; i < items.size(); i++) {
			System.arraycopy(items.get(i).item(), 0, flat, i * WIDTH, WIDTH);
		}
		List<Float> scores = new ArrayList<>(items.size());
		for (float score : function
			.call(Map.of("user", Tensor.of(shopper.user()), "item", Tensor.of(flat, items.size(), WIDTH)))
			.single()
			.toFloatArray()) {
			scores.add(score);
		}
		return scores;
	}

	/** Reads every score, so that no list can put off its work. */
	private static float best(List<Float> scores) {
		float best = Float.NEGATIVE_INFINITY;
		for (float score : scores) {
			best = Math.max(best, score);
		}
		return best;
	}

	private static void compare(String work, GraphFunction function) throws Exception {
		Ranker client = TfClients.create(Ranker.class, function);
		Shopper shopper = new Shopper(Floats.random(WIDTH));
		List<Item> items = Stream.generate(() -> new Item(Floats.random(WIDTH))).limit(ITEMS).toList();
		List<Callable<Double>> turns = List.of(Turns.repeating(20, () -> best(client.rank(shopper, items))),
				Turns.repeating(20, () -> best(direct(function, shopper, items))));
		Turns.warm(turns);
		double[] micros = Turns.medians(40, 101, turns);
		Figures.report(work, micros[0], "one direct call", micros[1], 0.9);
	}

	interface Ranker {

		List<Float> rank(@TfShared Shopper shopper, List<Item> items);

	}

	record Shopper(float[] user) {
	}

	record Item(float[] item) {
	}

}
