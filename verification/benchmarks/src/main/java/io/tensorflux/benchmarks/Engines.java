package io.tensorflux.benchmarks;

import java.util.List;

/**
 * Whole calls of two models, beside Python and DJL. Each side has a process of its own.
 */
final class Engines {

	private static final int ROUNDS = 15;

	private static final List<Side> SIDES = List.of(new Side("Tensorflux", "tensorflux"), new Side("Python", "python"),
			new Side("DJL", "djl"));

	private Engines() {
	}

	static void run() throws Exception {
		compare("mobilenet_v2", List.of(Scratch.mobilenet().toString(), "image", "224", "224", "3"), 8, 4);
		compare("fashion_mlp", List.of("testdata/models/fashion_mlp/1", "pixels", "784"), 256, 40);
	}

	private static void compare(String name, List<String> model, int largeBatch, int warmUp) throws Exception {
		List<Integer> batches = List.of(1, largeBatch);
		List<double[]> results = Side.measure(SIDES, model, batches, warmUp, ROUNDS);
		for (int batch = 0; batch < batches.size(); batch++) {
			double[] micros = results.get(batch);
			for (int i = 1; i < SIDES.size(); i++) {
				Figures.report(name + ", batch of " + batches.get(batch), micros[0], SIDES.get(i).label(), micros[i],
						1);
			}
		}
	}

}
