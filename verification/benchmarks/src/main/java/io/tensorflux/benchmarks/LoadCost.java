package io.tensorflux.benchmarks;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

import io.tensorflux.Backend;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.spi.ManagedContext;

/**
 * What loading each {@link KerasModel} costs in time and memory: with the defaults, on
 * TensorFlow alone, and without rewrites. Each load has a process of its own.
 */
public final class LoadCost {

	private static final double MEGABYTE = 1 << 20;

	private LoadCost() {
	}

	static void run() throws Exception {
		for (KerasModel model : KerasModel.selected()) {
			Cost defaults = measure("defaults", model);
			Cost tensorflow = measure("tensorflow", model);
			Cost asSaved = measure("as-saved", model);
			// The peer's file is the weights and little else. A Keras export has them
			// twice.
			double weights = Files.size(model.onnxFile()) / MEGABYTE;
			double working = Math.max(0, asSaved.megabytes() - weights);
			Figures.note(
					"%s, with %.1f MB of weights%n  defaults:           %s%n  backend=tensorflow: %s%n  no rewrites:        %s",
					model, weights, defaults, tensorflow, asSaved);
			Figures.note("  %.2fx the time of backend=tensorflow (at most 2x, %s)",
					defaults.millis() / tensorflow.millis(),
					Figures.verdict(defaults.millis() <= 2 * tensorflow.millis()));
			Figures.note(
					"  %.0f MB (at most twice the weights and the %.0f MB that the saved graph needs beside them, %s)",
					defaults.megabytes(), working, Figures.verdict(defaults.megabytes() <= 2 * weights + working));
		}
	}

	private static Cost measure(String side, KerasModel model) throws Exception {
		Process process = new ProcessBuilder(Scratch.javaCommand(LoadCost.class, List.of(side, model.toString())))
			.redirectError(ProcessBuilder.Redirect.INHERIT)
			.start();
		Cost cost = new Cost(Side.number(process), Side.number(process), Side.number(process), Side.number(process));
		process.waitFor();
		return cost;
	}

	/** Takes the side and the model's name, and prints the parts of a {@link Cost}. */
	public static void main(String[] args) throws InterruptedException {
		KerasModel model = KerasModel.named(args[1]);
		ModelInput row = model.rows(1);
		try (TfContext context = TfContext.builder()
			.session(SessionOptions.defaults()
				.withOptimize(!args[0].equals("as-saved"))
				.withBackend(args[0].equals("tensorflow") ? Backend.TENSORFLOW : Backend.AUTO))
			.build()) {
			// A small model comes first, since a process pays for its libraries only
			// once.
			System.out.println(load(context, Scratch.MODULE.resolve("../../testdata/models/fashion_mlp"),
					ModelInput.random(1, 784)));
			double before = resident(context);
			System.out.println(before);
			System.out.println(load(context, model.folder(), row));
			System.out.println(resident(context) - before);
		}
	}

	/** Loads a model and warms it up as admission does, and returns the milliseconds. */
	private static double load(TfContext context, Path folder, ModelInput row) {
		return Turns.micros(() -> {
			ModelVersion version = context.load(folder);
			for (String name : version.signatureNames()) {
				IntStream.range(0, 3).forEach(call -> version.function(name).call(row.forTensorflux()));
			}
		}) / 1e3;
	}

	private static double resident(TfContext context) throws InterruptedException {
		Quiet.await();
		// The heap is fixed and touched, so only what lives in it counts.
		System.gc();
		return (ManagedContext.of(context).residentBytes() - Runtime.getRuntime().freeMemory()) / MEGABYTE;
	}

	/**
	 * The time and the resident memory of starting with a small model, and what the
	 * measured model adds.
	 */
	private record Cost(double startMillis, double startMegabytes, double millis, double megabytes) {

		@Override
		public String toString() {
			return String.format(Locale.ROOT, "%6.0f ms and %4.0f MB more, after a start of %.0f ms and %.0f MB",
					this.millis, this.megabytes, this.startMillis, this.startMegabytes);
		}

	}

}
