package io.tensorflux.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The models of verification/benchmarks/make_heavy_models.py, beside TF Java, Python and
 * ONNX Runtime.
 */
final class HeavyModels {

	private static final int WARM_UP = 5;

	private static final int ROUNDS = 15;

	private static final List<String> PICTURE = List.of("224", "224", "3");

	private static final List<Model> MODELS = List.of(new Model("mobilenet_v2", PICTURE, 1.5),
			new Model("resnet50", PICTURE, 1.15), new Model("efficientnet_b0", PICTURE, 1.3),
			new Model("encoder", List.of("128", "256"), 1.1));

	private static final Side ONNX = new Side("ONNX Runtime", "onnx");

	private static final Side BFLOAT16 = new Side("bfloat16", "bfloat16");

	private HeavyModels() {
	}

	static void run() throws Exception {
		List<Side.Load> loads = List.of(new Side.Load(1, 1), new Side.Load(8, 1),
				new Side.Load(1, Runtime.getRuntime().availableProcessors()));
		Path folder = export();
		for (Model model : MODELS) {
			List<double[]> results = Side.measure(List.of(Side.OURS, Side.TF_JAVA, Side.PYTHON, ONNX, BFLOAT16),
					model.arguments(folder), loads, WARM_UP, ROUNDS);
			for (int load = 0; load < loads.size(); load++) {
				String work = "Keras " + model.name() + ", " + loads.get(load);
				double[] micros = results.get(load);
				Figures.report(work, micros[0], Side.TF_JAVA.label(), micros[1], model.target());
				Figures.report(work, micros[0], ONNX.label(), micros[3], 1 / 1.15);
				Figures.note("%s: Python takes %.1f us, so %.2fx", work, micros[2], micros[2] / micros[0]);
				Figures.note("%s: bfloat16 takes %.1f us, so %.2fx TF Java and %.2fx ONNX Runtime", work, micros[4],
						micros[1] / micros[4], micros[3] / micros[4]);
			}
		}
	}

	/** Compares what a load costs with and without the rewrites. */
	static void loading() throws Exception {
		Path folder = export();
		for (Model model : MODELS) {
			double[] with = load(Side.OURS, model.arguments(folder));
			double[] without = load(new Side("no rewrites", "as-saved"), model.arguments(folder));
			Figures.note(
					"%s: admitted after %.0f ms, %.2fx the time without rewrites (target 2x); %.0f MB resident, %.2fx (target 1.2x)",
					model.name(), with[0], with[0] / without[0], with[1], with[1] / without[1]);
		}
	}

	private static double[] load(Side side, List<String> model) throws IOException {
		Process process = side.start(LoadCost.class, model);
		return new double[] { Side.number(process), Side.number(process) };
	}

	private static Path export() throws IOException, InterruptedException {
		Path folder = Path.of(System.getenv().getOrDefault("HEAVY_MODELS", "verification/benchmarks/target/heavy"));
		if (new ProcessBuilder(Scratch.python(), "-B", "verification/benchmarks/make_heavy_models.py",
				folder.toString())
			.inheritIO()
			.start()
			.waitFor() != 0) {
			throw new IllegalStateException("Set PYTHON to an interpreter that has TensorFlow, ONNX and ONNX Runtime.");
		}
		return folder;
	}

	/** A model, the shape of its rows, and its target beside TF Java. */
	private record Model(String name, List<String> row, double target) {

		List<String> arguments(Path folder) {
			return Stream.concat(Stream.of(folder.resolve(this.name).toString(), "x"), this.row.stream()).toList();
		}

	}

}
