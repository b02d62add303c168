package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.GraphFunction;
import io.tensorflux.TfContext;
import io.tensorflux.benchmarks.OnnxRuntimePeer.Threading;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.OptimizeOptions;
import io.tensorflux.spi.Precision;

/**
 * Each {@link KerasModel} on Tensorflux, TF Java and ONNX Runtime, which take short turns
 * in one JVM: for one row, for a batch, and with a caller on each core.
 */
final class ModelSpeed {

	private static final int ROUNDS = Integer.getInteger("rounds", 9);

	private static final String OURS = "Tensorflux";

	private static final String INT8 = "int8";

	private static final String TF_JAVA = "TF Java";

	private static final String DEFAULTS = Threading.DEFAULTS.toString();

	/**
	 * A deep network with random weights magnifies rounding. This is a share of the
	 * largest value.
	 */
	private static final double TOLERANCE = 1e-2;

	/**
	 * A setting of ONNX Runtime that is this much slower than another in the warm-up is
	 * not measured.
	 */
	private static final double HOPELESS = 1.4;

	/** Below this, Java code is a part of a call that matters, and a turn is cheap. */
	private static final double QUICK_MICROS = 3000;

	private final KerasModel model;

	private final Map<String, GraphFunction> ours = new LinkedHashMap<>();

	private final List<Contestant> sides = new ArrayList<>();

	private final List<AutoCloseable> peers = new ArrayList<>();

	private ModelSpeed(KerasModel model) {
		this.model = model;
	}

	static void run() throws Exception {
		List<Double> besideDefaults = new ArrayList<>();
		for (KerasModel model : KerasModel.selected()) {
			besideDefaults.addAll(new ModelSpeed(model).measure());
		}
		Figures.ratio("geometric mean of " + besideDefaults.size() + " lines", "ONNX Runtime's defaults",
				Math.exp(besideDefaults.stream().mapToDouble(Math::log).average().orElseThrow()), 1.15);
	}

	/** Returns our speed beside ONNX Runtime's defaults under each load. */
	private List<Double> measure() throws Exception {
		try (TfContext context = Meters.turnOn(TfContext.create())) {
			// We choose a back end by measuring, so we load before the peers' threads
			// exist.
			loadOurs(context);
			loadPeers();
			ModelInput row = this.model.rows(1);
			ModelInput batch = this.model.rows(this.model.batch());
			checkAnswers(row);
			checkAnswers(batch);
			passFirstAudits(row);
			int cores = Runtime.getRuntime().availableProcessors();
			List<Double> ratios = List.of(line("one row", this.model.targetForOneRow(), side -> () -> side.alone(row)),
					line("batch of " + batch.count(), 1, side -> () -> side.alone(batch)),
					line(cores + " callers", 1, side -> side.together(row, cores)));
			// This comes last, so that it shows a graph that the audit has retired.
			this.ours.forEach((label, function) -> Figures.note("%s, %s: %s%n", this.model, label,
					((Optimizable) function).optimization()));
			return ratios;
		}
		finally {
			for (AutoCloseable peer : this.peers) {
				peer.close();
			}
		}
	}

	private void loadOurs(TfContext context) {
		this.ours.put(OURS, context.load(this.model.folder()).function());
		if (this.model == KerasModel.ENCODER) {
			LoadedVersion version = ManagedContext.of(context).load(INT8, this.model.folder(), LoadOptions.DEFAULTS);
			// Random weights make answers sensitive, so int8 gets any tolerance here.
			version.optimize(Map.of(), new OptimizeOptions(null, null, Precision.INT8, 1));
			this.ours.put(INT8, version.function());
		}
		this.ours.forEach((label, function) -> this.sides.add(Contestant.of(label, function)));
	}

	private void loadPeers() throws Exception {
		this.sides.add(new Contestant(TF_JAVA, onTfJava(this.model.folder())::call));
		Function<ModelInput, ModelInput> prepare = Function.identity();
		if (this.model == KerasModel.JPEG) {
			// ONNX Runtime has no decoder, and TensorFlow's is quicker than ImageIO.
			HandWritten decoder = onTfJava(this.model.folder().resolve("decoder"));
			prepare = files -> ModelInput.of(decoder.call(files), files.count(), 224, 224, 3);
		}
		for (Threading threading : Threading.values()) {
			OnnxRuntimePeer peer = new OnnxRuntimePeer(this.model.onnxFile(), threading);
			this.peers.add(peer);
			this.sides.add(new Contestant(threading.toString(), prepare.andThen(peer::call)));
		}
	}

	private HandWritten onTfJava(Path folder) {
		HandWritten peer = new HandWritten(folder, "x");
		this.peers.add(peer::close);
		return peer;
	}

	private void checkAnswers(ModelInput rows) {
		Map<String, float[]> answers = new LinkedHashMap<>();
		this.sides.forEach(side -> answers.put(side.label(), side.model().apply(rows)));
		float[] right = Objects.requireNonNull(answers.get(TF_JAVA));
		double largest = IntStream.range(0, right.length).mapToDouble(i -> Math.abs(right[i])).max().orElseThrow();
		answers.forEach((label, answer) -> {
			double limit = largest * (label.equals(INT8) ? 1 : TOLERANCE);
			if (answer.length != right.length
					|| !IntStream.range(0, right.length).allMatch(i -> Math.abs(answer[i] - right[i]) <= limit)) {
				throw new IllegalStateException(
						"On " + this.model + ", the side '" + label + "' does not answer as TF Java does.");
			}
		});
	}

	private void passFirstAudits(ModelInput row) throws Exception {
		// The first audits run while the peers warm up. Their queue holds only half of
		// them.
		for (int half = 0; half < 2; half++) {
			for (Contestant side : this.sides) {
				int calls = this.ours.containsKey(side.label()) ? Contestant.FIRST_AUDITS / 2 : 2;
				IntStream.range(0, calls).forEach(call -> Turns.keep(side.model().apply(row)));
			}
			Quiet.await();
		}
	}

	private double line(String load, double target, Function<Contestant, Callable<Double>> turnOf) throws Exception {
		Map<String, Callable<Double>> turns = new LinkedHashMap<>();
		this.sides.forEach(side -> turns.put(side.label(), Turns.inQuiet(turnOf.apply(side))));
		Map<String, Double> first = medians(turns, 1);
		double quickest = micros(first, bestSetting(first));
		if (quickest < QUICK_MICROS) {
			// Each load takes other paths, which the JVM has to compile.
			Turns.warm(List.copyOf(turns.values()));
		}
		else {
			Stream.of(Threading.ONE_THREAD, Threading.ALL_CORES)
				.map(Threading::toString)
				.filter(label -> micros(first, label) > HOPELESS * quickest)
				.forEach(turns::remove);
		}
		Map<String, Double> result = medians(turns, ROUNDS);
		String work = this.model + ", " + load;
		double ours = micros(result, OURS);
		String best = bestSetting(result);
		Figures.report(work, ours, TF_JAVA, micros(result, TF_JAVA), target);
		Figures.report(work, ours, "ONNX Runtime at its best", micros(result, best), 0.95);
		Figures.note("%-28s its best is %s; its defaults take %.1f us, so %.2fx", "", best, micros(result, DEFAULTS),
				micros(result, DEFAULTS) / ours);
		if (result.containsKey(INT8)) {
			Figures.report(work + ", int8", micros(result, INT8), "our float32", ours, 1.4);
		}
		return micros(result, DEFAULTS) / ours;
	}

	private static Map<String, Double> medians(Map<String, Callable<Double>> turns, int rounds) throws Exception {
		double[] micros = Turns.medians(0, rounds, List.copyOf(turns.values()));
		List<String> labels = List.copyOf(turns.keySet());
		return IntStream.range(0, micros.length).boxed().collect(Collectors.toMap(labels::get, i -> micros[i]));
	}

	private static String bestSetting(Map<String, Double> result) {
		return Stream.of(Threading.values())
			.map(Threading::toString)
			.filter(result::containsKey)
			.min(Comparator.comparingDouble(label -> micros(result, label)))
			.orElseThrow();
	}

	private static double micros(Map<String, Double> result, String label) {
		return Objects.requireNonNull(result.get(label));
	}

}
