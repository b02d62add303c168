package io.tensorflux.benchmarks;

import java.util.Map;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.tensorflow.ConcreteFunction;
import org.tensorflow.Operand;
import org.tensorflow.Result;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;

/**
 * One call of {@code 2x + 1} on four floats, from a {@code float[]} to a {@code float[]}.
 */
@State(org.openjdk.jmh.annotations.Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class TracedCallBenchmark {

	private final float[] row = Floats.random(4);

	@Benchmark
	public float[] tensorflux(Ours ours) {
		return ours.function.call(Tensor.of(this.row)).single().toFloatArray();
	}

	@Benchmark
	public float[] peer(Peer peer) {
		try (TFloat32 tensor = TFloat32.vectorOf(this.row); Result result = peer.function.call(Map.of("x", tensor))) {
			return Floats.read(result);
		}
	}

	private static Operand<TFloat32> body(Ops tf, Operand<TFloat32> x) {
		return tf.math.add(tf.math.mul(x, tf.constant(2f)), tf.constant(1f));
	}

	/** Undeclared, so that each call also looks its trace up. */
	@State(org.openjdk.jmh.annotations.Scope.Benchmark)
	public static class Ours {

		private TfContext context;

		private GraphFunction function;

		@Setup
		public void define() {
			this.context = Meters.turnOn(TfContext.create());
			this.function = this.context.define("line").input("x").body((tf, in) -> body(tf, in.get(0)));
		}

		@TearDown
		public void close() {
			this.context.close();
		}

	}

	/** TF Java's {@link ConcreteFunction}, built once. */
	@State(org.openjdk.jmh.annotations.Scope.Benchmark)
	public static class Peer {

		private ConcreteFunction function;

		@Setup
		public void define() {
			this.function = ConcreteFunction.create(tf -> {
				Operand<TFloat32> x = tf.placeholder(TFloat32.class);
				return org.tensorflow.Signature.builder().input("x", x).output("y", body(tf, x)).build();
			});
		}

		@TearDown
		public void close() {
			this.function.close();
		}

	}

}
