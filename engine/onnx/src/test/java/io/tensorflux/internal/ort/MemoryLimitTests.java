package io.tensorflux.internal.ort;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TString;
import org.tensorflow.types.family.TType;

import io.tensorflux.Backend;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.spi.Optimizable;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

/**
 * Each test runs in a process that is told that its container is small. The system does
 * not enforce that limit, so the process checks its own peak.
 */
@EnabledOnOs(OS.LINUX)
class MemoryLimitTests {

	private static final int LIMIT_MB = 768;

	private static final int CALLERS = 8;

	/** Twelve tensors of this many floats exceed the limit. */
	private static final int FLOATS = 20_000_000;

	@TempDir
	Path folder;

	@Test
	void callsOnOnnxRuntimeStayWithinTheLimitAndItsArenasGiveMemoryBack() throws Exception {
		run("ONNX");
	}

	@Test
	void tensorsThatAddUpAreRefusedInTracesAndEagerScopes() throws Exception {
		run("sum");
	}

	@Test
	@Tag("slow")
	void callsOnTensorFlowStayWithinTheLimit() throws Exception {
		run("TENSORFLOW");
	}

	@Test
	@Tag("slow")
	void kernelsTakeTurnsForTheirOwnWorkingMemory() throws Exception {
		run("kernel");
	}

	@Test
	@Tag("slow")
	void aLoopThatHoardsSmallTensorsIsStopped() throws Exception {
		run("loop");
	}

	@Test
	@Tag("slow")
	void aKernelThatWouldNotNoticeARefusalWaitsInstead() throws Exception {
		run("parser");
	}

	@Test
	@Tag("slow")
	void aCompiledFunctionIsRefusedItsBuffers() throws Exception {
		run("xla");
	}

	private void run(String scenario) throws Exception {
		// The limit on data only protects the machine, should the guard fail.
		Process process = new ProcessBuilder("sh", "-c", "ulimit -d 4000000 2>/dev/null; exec \"$@\"", "sh",
				Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-XX:TieredStopAtLevel=1",
				"-XX:MaxRAM=" + LIMIT_MB + "m", "-Xmx64m", "-XX:ActiveProcessorCount=" + CALLERS, "-cp",
				System.getProperty("java.class.path"), Scenarios.class.getName(), scenario, this.folder.toString())
			.redirectErrorStream(true)
			.start();
		String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
		assertThat(process.waitFor()).as(output).isZero();
	}

	static final class Scenarios {

		public static void main(String[] args) throws Exception {
			Backend backend = args[0].equals("ONNX") ? Backend.ONNX : Backend.TENSORFLOW;
			try (TfContext context = TfContext.builder()
				.session(SessionOptions.defaults().withBackend(backend))
				.build()) {
				switch (args[0]) {
					case "sum" -> tensorsThatAddUp(context);
					case "kernel" -> workingMemory(context);
					case "parser" -> uncheckedTensors(context);
					case "loop" -> hoardingLoop(context);
					case "xla" -> compiled(context);
					default -> burst(context, backend, Path.of(args[1]));
				}
				assertThat(megabytes("VmHWM") - megabytes("RssFile")).as("the peak").isLessThan(LIMIT_MB);
			}
		}

		private static void burst(TfContext context, Backend backend, Path folder) throws Exception {
			GraphFunction model = context
				.load(context.export(folder, context.define("pairs").input("x", DType.FLOAT32, -1).body((tf, in) -> {
					Operand<TFloat32> x = in.get(0);
					Operand<TFloat32> pairs = tf.linalg.matMul(tf.expandDims(x, tf.constant(1)),
							tf.expandDims(x, tf.constant(0)));
					return tf.max(tf.math.exp(pairs), tf.constant(1));
				})))
				.function();
			if (backend == Backend.ONNX) {
				assertThat(((Optimizable) model).optimization().toString()).contains("on ONNX Runtime");
			}
			long start = megabytes("RssAnon");
			Supplier<Float> large = () -> model.call(Tensor.zeros(DType.FLOAT32, 5000)).single().toFloatArray()[0];
			assertThat(large.get()).isEqualTo(1f);
			awaitLessThan(start + 60);
			assertRefused(() -> model.call(Tensor.zeros(DType.FLOAT32, 11_300)));
			callAtOnce(() -> assertThat(large.get()).isEqualTo(1f));
			// glibc serves tensors of this size from its arenas, and keeps them there.
			for (int round = 0; round < 4; round++) {
				callAtOnce(() -> model.call(Tensor.zeros(DType.FLOAT32, 2500)));
			}
			assertThat(model.call(Tensor.zeros(DType.FLOAT32, 500)).single().toFloatArray()).containsOnly(1f);
			awaitLessThan(start + 60);
		}

		private static void tensorsThatAddUp(TfContext context) {
			GraphFunction traced = context.define("sum")
				.input("size", DType.INT32, 1)
				.body((tf, in) -> sumOfTwelve(tf, in.get(0)));
			assertRefused(() -> traced.call(Tensor.of(new int[] { FLOATS })));
			assertThat(traced.call(Tensor.of(new int[] { 100_000 })).single().toFloat()).isEqualTo(66f);
			assertRefused(() -> context.eager(tf -> sumOfTwelve(tf, tf.array(FLOATS))));
			assertThat(context.eager(tf -> sumOfTwelve(tf, tf.array(100_000))).single().toFloat()).isEqualTo(66f);
		}

		private static Operand<TFloat32> sumOfTwelve(Ops tf, Operand<TInt32> size) {
			List<Operand<TFloat32>> terms = IntStream.range(0, 12)
				.<Operand<TFloat32>>mapToObj(term -> tf.fill(size, tf.constant((float) term)))
				.toList();
			return tf.max(tf.math.addN(terms), tf.constant(0));
		}

		/** Each call's kernel makes vectors of 96 MB with C++'s {@code new}. */
		private static void workingMemory(TfContext context) throws Exception {
			GraphFunction fill = context.define("fill")
				.input("shape", DType.INT64, 2)
				.body((tf, in) -> tf.max(tf.sparse
					.sparseFillEmptyRows(tf.constant(new long[][] { { 0, 0 } }), tf.array(7), in.get(0), tf.constant(0))
					.outputValues(), tf.constant(0)));
			Tensor small = Tensor.of(new long[] { 10, 2 });
			assertThat(fill.call(small).single().toInt()).isEqualTo(7);
			callAtOnce(
					() -> assertThat(fill.call(Tensor.of(new long[] { 12_000_000, 2 })).single().toInt()).isEqualTo(7));
			assertThat(fill.call(small).single().toInt()).isEqualTo(7);
		}

		/** Each empty example gets 40 KB of defaults, so a call takes 120 MB. */
		private static void uncheckedTensors(TfContext context) throws Exception {
			GraphFunction parse = context.define("parse").input("examples", DType.STRING, -1).body((tf, in) -> {
				Operand<TString> none = tf.slice(in.get(0), tf.array(0), tf.array(0));
				Output<?> values = tf.io
					.parseExample(in.get(0), none, none, tf.array("x"), none,
							List.of(tf.fill(tf.array(10_000), tf.constant(3f))), 0L, List.of(), List.of(), List.of(),
							List.of(Shape.of(10_000)))
					.denseValues()
					.get(0);
				return tf.max(values.expect(TFloat32.class), tf.array(0, 1));
			});
			Tensor examples = Tensor.of(Collections.nCopies(3000, "").toArray(String[]::new));
			callAtOnce(() -> assertThat(parse.call(examples).single().toFloat()).isEqualTo(3f));
			assertThat(parse.call(examples).single().toFloat()).isEqualTo(3f);
		}

		private static void compiled(TfContext context) {
			GraphFunction pairs = context.define("pairs").input("x", DType.FLOAT32, -1).xla(true).body((tf, in) -> {
				Operand<TFloat32> x = in.get(0);
				return tf.math.add(tf.expandDims(x, tf.constant(1)), tf.expandDims(x, tf.constant(0)));
			});
			assertRefused(() -> pairs.call(Tensor.zeros(DType.FLOAT32, 16_000)));
			assertThat(pairs.call(Tensor.of(new float[] { 1, 2 })).single().toFloatArray()).containsExactly(2, 3, 3, 4);
		}

		/** Its tensors are just too small to be refused, so it fills the memory fast. */
		private static void hoardingLoop(TfContext context) {
			GraphFunction hoard = context.define("hoard").input("rounds", DType.INT32).body((tf, in) -> {
				Operand<TInt32> rounds = in.get(0);
				Operand<? extends TType> list = tf.emptyTensorList(tf.array(16_000), tf.constant(-1), TInt32.class);
				return tf.tensorListLength(Control
					.whileLoop(tf, List.of(tf.constant(0), list), (t, v) -> t.math.less(v.get(0), rounds), (t, v) -> {
						Operand<TInt32> round = v.get(0);
						return List.of(t.math.add(round, t.constant(1)),
								t.tensorListPushBack(v.get(1), t.fill(t.array(16_000), round)));
					})
					.get(1));
			});
			// How far it gets depends on when the watchdog looks.
			for (int attempt = 0; attempt < 3; attempt++) {
				assertRefused(() -> hoard.call(Tensor.scalar(40_000)));
			}
			assertThat(hoard.call(Tensor.scalar(100)).single().toInt()).isEqualTo(100);
		}

		/** Which of the calls find room depends on their timing. */
		private static void callAtOnce(Runnable call) throws Exception {
			ExecutorService callers = Executors.newFixedThreadPool(CALLERS);
			Callable<Boolean> attempt = () -> {
				try {
					call.run();
				}
				catch (TfException failure) {
					assertThat(failure.code()).as(failure.getMessage()).isEqualTo(StatusCode.RESOURCE_EXHAUSTED);
				}
				return true;
			};
			List<Future<Boolean>> calls = callers.invokeAll(Collections.nCopies(CALLERS, attempt));
			callers.shutdown();
			for (Future<Boolean> ended : calls) {
				ended.get();
			}
		}

		private static void assertRefused(ThrowingCallable call) {
			assertThatExceptionOfType(TfException.class).isThrownBy(call)
				.withMessageContaining("too little memory left")
				.satisfies(failure -> assertThat(failure.code()).isEqualTo(StatusCode.RESOURCE_EXHAUSTED));
		}

		private static void awaitLessThan(long megabytes) throws Exception {
			for (int look = 0; look < 900 && megabytes("RssAnon") >= megabytes; look++) {
				Thread.sleep(100);
			}
			assertThat(megabytes("RssAnon")).as("what the process still holds").isLessThan(megabytes);
		}

		private static long megabytes(String name) throws IOException {
			return Files.readAllLines(Path.of("/proc/self/status"))
				.stream()
				.filter(line -> line.startsWith(name))
				.mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")) >> 10)
				.sum();
		}

	}

}
