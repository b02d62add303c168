package io.tensorflux.benchmarks;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.stream.LongStream;

import ai.djl.Model;
import ai.djl.inference.Predictor;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.translate.NoopTranslator;
import org.bytedeco.javacpp.Loader;
import org.tensorflow.internal.c_api.global.tensorflow;

import io.tensorflux.TfContext;

/**
 * The Java ways of calling a model with one float input, each of which runs as a
 * {@link Side}. For each batch size on standard input, it calls for a moment and prints
 * the microseconds of a call, as verification/benchmarks/peer_caller.py does.
 */
public final class Callers {

	private Callers() {
	}

	/** Takes the side, the model's folder, its input's name and the shape of a row. */
	public static void main(String[] args) throws Exception {
		long[] shape = LongStream.concat(LongStream.of(1), Arrays.stream(args).skip(3).mapToLong(Long::parseLong))
			.toArray();
		Path folder = Path.of(args[1]);
		Contestant side = args[0].equals("djl") ? djl(folder) : ours(folder, Rows.random(shape));
		BufferedReader in = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
		for (String line = in.readLine(); line != null; line = in.readLine()) {
			shape[0] = Long.parseLong(line);
			double micros = side.alone(Rows.random(shape));
			Quiet.await();
			System.out.println(micros);
		}
		System.exit(0);
	}

	private static Contestant ours(Path folder, Rows row) throws InterruptedException {
		Contestant side = Contestant.of("Tensorflux", Meters.turnOn(TfContext.create()).load(folder).function());
		for (int call = 0; call < Contestant.FIRST_AUDITS; call++) {
			Turns.keep(side.model().apply(row));
			Quiet.await();
		}
		return side;
	}

	private static Contestant djl(Path folder) throws Exception {
		// DJL would otherwise download a library of its own, and report its use.
		System.setProperty("ai.djl.offline", "true");
		System.setProperty("OPT_OUT_TRACKING", "true");
		System.setProperty("TENSORFLOW_LIBRARY_PATH", Loader.load(tensorflow.class));
		Model model = Model.newInstance("peer", "TensorFlow");
		model.load(folder);
		Predictor<NDList, NDList> predictor = model.newPredictor(new NoopTranslator());
		return new Contestant("DJL", rows -> {
			try (NDManager manager = model.getNDManager().newSubManager();
					NDList answer = predictor.predict(new NDList(rows.forDjl(manager)))) {
				return answer.singletonOrThrow().toFloatArray();
			}
			catch (ai.djl.translate.TranslateException failure) {
				throw new IllegalStateException(failure);
			}
		});
	}

}
