package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.Map;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.tensorflow.Result;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.SessionFunction;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.types.TFloat32;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;

/** One call of a SavedModel, from a {@code float[]} to a {@code float[]}. */
@State(org.openjdk.jmh.annotations.Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class ModelCallBenchmark {

	@Param({ "echo_f32", "fashion_mlp" })
	public String model;

	private String input;

	private float[] row;

	@Setup
	public void makeRow() {
		this.input = this.model.equals("echo_f32") ? "x" : "pixels";
		this.row = Floats.random(this.model.equals("echo_f32") ? 4 : 784);
	}

	@Benchmark
	public float[] tensorflux(Ours ours) {
		return ours.function.call(Map.of(this.input, Tensor.of(this.row, 1, this.row.length))).single().toFloatArray();
	}

	@Benchmark
	public float[] peer(Peer peer) {
		try (TFloat32 tensor = TFloat32.tensorOf(Shape.of(1, this.row.length), DataBuffers.of(this.row, true, false));
				Result result = peer.function.call(Map.of(this.input, tensor))) {
			return Floats.read(result);
		}
	}

	/** Made only in the JVM that measures us. */
	@State(org.openjdk.jmh.annotations.Scope.Benchmark)
	public static class Ours {

		private TfContext context;

		private GraphFunction function;

		@Setup
		public void load(ModelCallBenchmark benchmark) {
			this.context = Meters.turnOn(TfContext.create());
			this.function = this.context.load(Path.of("testdata/models", benchmark.model)).function();
		}

		@TearDown
		public void close() {
			this.context.close();
		}

	}

	/** TF Java's {@link SessionFunction}, looked up once. */
	@State(org.openjdk.jmh.annotations.Scope.Benchmark)
	public static class Peer {

		private SavedModelBundle bundle;

		private SessionFunction function;

		@Setup
		public void load(ModelCallBenchmark benchmark) {
			this.bundle = SavedModelBundle.load("testdata/models/" + benchmark.model + "/1", "serve");
			this.function = this.bundle.function("serving_default");
		}

		@TearDown
		public void close() {
			this.bundle.close();
		}

	}

}
