package io.tensorflux.benchmarks;

import java.util.List;
import java.util.Map;

/**
 * Whole calls of two models by us, beside each peer and beside each of TensorFlow's
 * options.
 */
final class Engines {

	private static final int ROUNDS = 41;

	private static final List<Side> PEERS = List.of(Side.OURS, Side.TF_JAVA, Side.PYTHON, new Side("DJL", "djl"));

	private static final List<Side> OPTIONS = List.of(Side.OURS,
			new Side("oneDNN on", "tensorflux", Map.of("TF_ENABLE_ONEDNN_OPTS", "1")),
			new Side("no rewrites", "as-saved"), new Side("XLA", "xla"));

	private Engines() {
	}

	static void run() throws Exception {
		compare("mobilenet_v2", List.of(Scratch.mobilenet().toString(), "image", "224", "224", "3"), 8, 8);
		compare("fashion_mlp", List.of("testdata/models/fashion_mlp/1", "pixels", "784"), 256, 40);
	}

	private static void compare(String name, List<String> model, int largeBatch, int warmUp) throws Exception {
		List<Side.Load> loads = List.of(new Side.Load(1, 1), new Side.Load(largeBatch, 1));
		List<double[]> peers = Side.measure(PEERS, model, loads, warmUp, ROUNDS);
		List<double[]> options = Side.measure(OPTIONS, model, loads, warmUp, ROUNDS / 4);
		for (int load = 0; load < loads.size(); load++) {
			String work = name + ", " + loads.get(load);
			for (int i = 1; i < PEERS.size(); i++) {
				Figures.report(work, peers.get(load)[0], PEERS.get(i).label(), peers.get(load)[i], 1);
			}
			for (int i = 1; i < OPTIONS.size(); i++) {
				Figures.note("%s: with %s, %.2fx the default speed", work, OPTIONS.get(i).label(),
						options.get(load)[0] / options.get(load)[i]);
			}
		}
	}

}
