package io.tensorflux.benchmarks;

import java.time.Duration;
import java.util.List;
import java.util.Locale;

import org.openjdk.jmh.util.ListStatistics;

import org.springframework.util.FileSystemUtils;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;

/** Swaps {@code mobilenet_v2} 20 times, and prints how long each first answer took. */
final class Swaps {

	private static final int SWAPS = 20;

	private static final int LATER_CALLS = 9;

	private Swaps() {
	}

	static void run() throws Exception {
		java.util.logging.Logger log = java.util.logging.Logger.getLogger(ModelRepository.class.getName());
		log.setLevel(java.util.logging.Level.WARNING);
		try (Scratch scratch = new Scratch();
				TfContext context = TfContext.create();
				ManagedRepository repository = ManagedRepository.create(context,
						new RepositoryOptions(Duration.ofMillis(100), Duration.ZERO, Long.MAX_VALUE),
						ModelOptions.DEFAULTS)) {
			FileSystemUtils.copyRecursively(Scratch.mobilenet(), scratch.folder.resolve("0"));
			TfModel model = repository.load("mobilenet_v2", scratch.folder);
			repository.poll(Duration.ofMillis(50));
			Client client = TfClients.create(Client.class, model);
			float[] image = Floats.random(224 * 224 * 3);
			Turns.medians(0, LATER_CALLS, List.of(() -> Turns.micros(() -> client.scores(image))));
			ListStatistics ratios = new ListStatistics();
			for (int version = 1; version <= SWAPS; version++) {
				FileSystemUtils.copyRecursively(Scratch.mobilenet(), scratch.folder.resolve(Integer.toString(version)));
				while (model.versions().get(0).version() != version) {
					Thread.sleep(1);
				}
				double first = Turns.micros(() -> client.scores(image));
				ratios.addValue(first
						/ Turns.medians(0, LATER_CALLS, List.of(() -> Turns.micros(() -> client.scores(image))))[0]);
				FileSystemUtils.deleteRecursively(scratch.folder.resolve(Integer.toString(version - 1)));
			}
			System.out.printf(Locale.ROOT,
					"swaps: first answer to usual time: median %.2fx, 90th percentile %.2fx, worst %.2fx (target 2x)%n",
					ratios.getPercentile(50), ratios.getPercentile(90), ratios.getMax());
			log.setLevel(null);
		}
	}

	interface Client {

		float[] scores(float[] image);

	}

}
