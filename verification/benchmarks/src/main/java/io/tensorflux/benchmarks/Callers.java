package io.tensorflux.benchmarks;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.LongStream;

import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.translate.NoopTranslator;
import org.bytedeco.javacpp.Loader;
import org.openjdk.jmh.util.ListStatistics;
import org.tensorflow.internal.c_api.global.tensorflow;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

/**
 * The ways of calling a model with one float input, each of which runs as a {@link Side}.
 * For each batch size and number of callers on standard input, it calls for a moment and
 * prints the microseconds of a call, as verification/benchmarks/peer_caller.py does.
 */
public final class Callers {

	/** Far shorter than a slow spell of the machine, so that one hits all sides. */
	private static final long TURN_NANOS = 100_000_000;

	private static final int FIRST_AUDITS = 64;

	private Callers() {
	}

	/** Takes the side, the model's folder, its input's name and the shape of a row. */
	public static void main(String[] args) throws Exception {
		long[] shape = LongStream.concat(LongStream.of(-1), Arrays.stream(args).skip(3).mapToLong(Long::parseLong))
			.toArray();
		Path folder = Path.of(args[1]);
		Caller caller = switch (args[0]) {
			case "tf-java" -> tfJava(folder, args[2]);
			case "djl" -> djl(folder);
			default -> ours(folder, args[0]);
		};
		ExecutorService threads = Executors.newCachedThreadPool();
		BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
		for (String line = in.readLine(); line != null; line = in.readLine()) {
			String[] load = line.split(" ", -1);
			shape[0] = Long.parseLong(load[0]);
			int callers = Integer.parseInt(load[1]);
			float[] values = Floats.random((int) Shape.of(shape).size());
			if (callers == 1) {
				System.out.println(turn(caller, values, shape, TURN_NANOS).getPercentile(50));
				continue;
			}
			double callsInAMicrosecond = 0;
			for (Future<ListStatistics> micros : threads.invokeAll(Collections
				.<Callable<ListStatistics>>nCopies(callers, () -> turn(caller, values, shape, 4 * TURN_NANOS)))) {
				callsInAMicrosecond += 1 / micros.get().getMean();
			}
			System.out.println(1 / callsInAMicrosecond);
		}
		System.exit(0);
	}

	private static ListStatistics turn(Caller caller, float[] values, long[] shape, long nanos) throws Exception {
		ListStatistics micros = new ListStatistics();
		for (long begin = System.nanoTime(); System.nanoTime() - begin < nanos;) {
			long start = System.nanoTime();
			caller.call(values, shape);
			micros.addValue((System.nanoTime() - start) / 1e3);
		}
		return micros;
	}

	private static Caller ours(Path folder, String side) {
		TfContext context = Meters.turnOn(TfContext.builder()
			.session(SessionOptions.defaults().withXla(side.equals("xla")).withOneDnn(side.equals("bfloat16")))
			.build());
		LoadedVersion version = ManagedContext.of(context).load("model", folder, LoadOptions.DEFAULTS);
		// Random weights make answers sensitive, so bfloat16 gets any tolerance here.
		version.optimize(Map.of(), new OptimizeOptions(!side.equals("as-saved"), null,
				side.equals("bfloat16") ? Precision.BFLOAT16 : Precision.FLOAT32, 1));
		GraphFunction model = version.function();
		Caller caller = (values, shape) -> model.call(Tensor.of(values, shape)).single().toFloatArray();
		return ((Optimizable) model).optimization().isRewritten() ? afterFirstAudits(context, caller) : caller;
	}

	/**
	 * The audit repeats a model's first calls when it is idle, which would be during the
	 * peer's turn. So the first call goes on until those are over.
	 */
	private static Caller afterFirstAudits(TfContext context, Caller caller) {
		Semaphore audits = new Semaphore(0);
		ManagedContext.of(context).addListener(new CallListener() {

			@Override
			public void audited(FunctionId id, boolean agreed) {
				audits.release(agreed ? 1 : FIRST_AUDITS);
			}

		});
		AtomicBoolean isFirst = new AtomicBoolean(true);
		return (values, shape) -> {
			if (isFirst.get() && isFirst.getAndSet(false)) {
				for (int call = 0; call < FIRST_AUDITS; call++) {
					caller.call(values, shape);
					audits.acquireUninterruptibly();
				}
			}
			return caller.call(values, shape);
		};
	}

	private static Caller tfJava(Path folder, String input) {
		HandWritten model = new HandWritten(folder, input);
		return model::call;
	}

	private static Caller djl(Path folder) throws Exception {
		// DJL would otherwise download a library of its own, and report its use.
		System.setProperty("ai.djl.offline", "true");
		System.setProperty("OPT_OUT_TRACKING", "true");
		System.setProperty("TENSORFLOW_LIBRARY_PATH", Loader.load(tensorflow.class));
		Model model = Model.newInstance("peer", "TensorFlow");
		model.load(folder);
		Predictor<NDList, NDList> predictor = model.newPredictor(new NoopTranslator());
		return (values, shape) -> {
			try (NDManager manager = model.getNDManager().newSubManager();
					NDList answer = predictor
						.predict(new NDList(manager.create(values, new ai.djl.ndarray.types.Shape(shape))))) {
				return answer.singletonOrThrow().toFloatArray();
			}
		};
	}

	private interface Caller {

		float[] call(float[] values, long[] shape) throws Exception;

	}

}
