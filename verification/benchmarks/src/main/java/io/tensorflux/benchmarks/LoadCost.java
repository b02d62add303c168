package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.stream.IntStream;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.support.MadeUpInputs;

/**
 * Loads a model and warms it up as admission does, then prints the milliseconds that took
 * and the resident megabytes.
 */
public final class LoadCost {

	private LoadCost() {
	}

	/** Takes the side and the model's folder. */
	public static void main(String[] args) {
		try (TfContext context = TfContext.builder()
			.session(SessionOptions.defaults().withOptimize(!args[0].equals("as-saved")))
			.build()) {
			long start = System.nanoTime();
			ModelVersion model = context.load(Path.of(args[1]));
			for (String name : model.signatureNames()) {
				GraphFunction function = model.function(name);
				IntStream.range(0, 3).forEach(call -> function.call(MadeUpInputs.of(function)));
			}
			System.out.println((System.nanoTime() - start) / 1e6);
			// The heap is fixed and touched, so only what lives in it counts.
			System.gc();
			System.out.println((ManagedContext.of(context).residentBytes() - Runtime.getRuntime().freeMemory()) >> 20);
		}
	}

}
