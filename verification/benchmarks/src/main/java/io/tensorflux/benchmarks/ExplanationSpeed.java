package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;

import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.TfBaseline;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.serving.Explanation;

/**
 * One explanation through a typed client, beside the same method in
 * verification/benchmarks/peer_shapley.py. The two processes take turns.
 */
final class ExplanationSpeed {

	private static final int IN_TURN = 50;

	private static final double FRAUD_MICROS = 10_000;

	private ExplanationSpeed() {
	}

	static void run() throws Exception {
		for (String name : List.of("twenty_features", "twelve_features")) {
			double[] micros = measure("models/payment_risk", name);
			Figures.report("explain " + name.replace('_', ' '), micros[0], "NumPy and TensorFlow", micros[1], 5);
		}
		double[] micros = measure("lookups/fraud", "fraud");
		Figures.note("One explanation of fraud: %.0f us, and %.0f us in Python (target %.0f us, %s)", micros[0],
				micros[1], FRAUD_MICROS, Figures.verdict(micros[0] < FRAUD_MICROS));
	}

	private static double[] measure(String folder, String name) throws Exception {
		Path model = Path.of("testdata", folder);
		Process python = new ProcessBuilder(Scratch.python(), "verification/benchmarks/peer_shapley.py",
				model.resolve("1").toString(), name)
			.redirectError(ProcessBuilder.Redirect.DISCARD)
			.start();
		JsonNode given = JsonMapper.shared().readTree(Path.of("testdata/explanations/shapley.json")).get(name);
		Map<?, ?> row = JsonMapper.shared().treeToValue(given.get("row"), Map.class);
		Map<?, ?> baseline = JsonMapper.shared().treeToValue(given.get("baseline"), Map.class);
		try (TfContext context = TfContext.create();
				ManagedRepository repository = ManagedRepository.create(context,
						new RepositoryOptions(Duration.ZERO, Duration.ZERO, 0), ModelOptions.DEFAULTS)) {
			Explaining client = TfClients.create(Explaining.class, repository.load(name, model));
			Callable<Double> ours = () -> FineTuningStep.meanMicros(IN_TURN,
					() -> Turns.keep(client.explain(row, baseline)));
			Side.ask(python, 1);
			Turns.warm(List.of(ours));
			return Turns.medians(3, Integer.getInteger("rounds", 21), List.of(ours, () -> Side.ask(python, IN_TURN)));
		}
		finally {
			python.destroy();
		}
	}

	interface Explaining {

		Explanation<Tensors> explain(Map<?, ?> row, @TfBaseline Map<?, ?> baseline);

	}

}
