package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

import org.tensorflow.ConcreteFunction;
import org.tensorflow.Operand;
import org.tensorflow.Result;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.TfClients;

/**
 * Calls of a few microseconds, from a Java array to a Java array, taking turns in one
 * warm JVM.
 */
@SuppressWarnings("ArrayRecordComponent")
final class SmallCalls {

	private static final int TURN_MILLIS = 20;

	private static final double CLIENT_TARGET = 0.85;

	private SmallCalls() {
	}

	static void run() throws Exception {
		try (TfContext context = Meters.turnOn(TfContext.create())) {
			besideTfJava(context, "echo_f32", "x", 4, 10);
			GraphFunction fashion = besideTfJava(context, "fashion_mlp", "pixels", 784, 3.5);
			traced(context);
			Fashion client = TfClients.create(Fashion.class, fashion);
			float[] pixels = Floats.random(784);
			compare("client, fashion_mlp", () -> client.scores(pixels), "raw tensors",
					() -> fashion.call(Tensor.of(pixels, 1, 784)).single().toFloatArray(), CLIENT_TARGET);
			records(context.load(Path.of("testdata/models/payment_risk")).function());
		}
	}

	private static GraphFunction besideTfJava(TfContext context, String model, String input, int length, double target)
			throws Exception {
		Path folder = Path.of("testdata/models", model, "1");
		GraphFunction ours = context.load(folder).function();
		HandWritten theirs = new HandWritten(folder, input);
		float[] row = Floats.random(length);
		compare(model + ", one call", () -> ours.call(Map.of(input, Tensor.of(row, 1, length))).single().toFloatArray(),
				"SessionFunction", () -> theirs.scores(row), target);
		return ours;
	}

	private static void traced(TfContext context) throws Exception {
		float[] row = Floats.random(4);
		// It is undeclared, so that each call also looks its trace up.
		GraphFunction ours = context.define("line").input("x").body((tf, in) -> line(tf, in.get(0)));
		try (ConcreteFunction theirs = ConcreteFunction.create(tf -> {
			Operand<TFloat32> x = tf.placeholder(TFloat32.class);
			return org.tensorflow.Signature.builder().input("x", x).output("y", line(tf, x)).build();
		})) {
			compare("small traced function", () -> ours.call(Tensor.of(row)).single().toFloatArray(),
					"ConcreteFunction.call", () -> {
						try (TFloat32 tensor = TFloat32.vectorOf(row);
								Result result = theirs.call(Map.of("x", tensor))) {
							return Floats.read(result);
						}
					}, 10);
		}
	}

	private static Operand<TFloat32> line(Ops tf, Operand<TFloat32> x) {
		return tf.math.add(tf.math.mul(x, tf.constant(2f)), tf.constant(1f));
	}

	private static void records(GraphFunction function) throws Exception {
		Risks client = TfClients.create(Risks.class, function);
		Payment row = new Payment(12.5f, "DE", 30, Floats.random(16), true);
		compare("client, payment_risk", () -> client.score(row), "raw tensors", () -> {
			Tensors answer = function.call(Map.of("amount", Tensor.of(new float[] { row.amount() }), "country",
					Tensor.of(new String[] { row.country() }), "card_age_days",
					Tensor.of(new long[] { row.cardAgeDays() }), "history", Tensor.of(row.history(), 1, 16), "online",
					Tensor.of(new boolean[] { row.online() })));
			return new Risk(answer.get("probability").toFloat(), answer.get("flagged").toBoolean());
		}, CLIENT_TARGET);
	}

	private static void compare(String work, Supplier<?> ours, String peer, Supplier<?> theirs, double target)
			throws Exception {
		List<Callable<Double>> turns = List.of(Turns.repeating(TURN_MILLIS, ours),
				Turns.repeating(TURN_MILLIS, theirs));
		Turns.warm(turns);
		double[] micros = Turns.medians(40, 101, turns);
		Figures.report(work, micros[0], peer, micros[1], target);
	}

	interface Fashion {

		float[] scores(float[] pixels);

	}

	interface Risks {

		Risk score(Payment payment);

	}

	record Payment(float amount, String country, long cardAgeDays, float[] history, boolean online) {
	}

	record Risk(float probability, boolean flagged) {
	}

}
