package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.IntStream;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.TfOperators;

/**
 * Rows of {@code fashion_mlp} in a Flux, from a {@code float[]} to a {@code float[]}.
 * Times are for one row.
 */
final class StreamSpeed {

	private static final int BATCH = 256;

	private static final int BATCHED_ROWS = 16_384;

	/** Rows that get a call each are slower, so a turn has fewer. */
	private static final int SINGLE_ROWS = 4096;

	private StreamSpeed() {
	}

	static void run() throws Exception {
		float[] pixels = Floats.random(784 + BATCHED_ROWS);
		List<float[]> rows = IntStream.range(0, BATCHED_ROWS)
			.mapToObj(row -> Arrays.copyOfRange(pixels, row, row + 784))
			.toList();
		List<float[]> few = rows.subList(0, SINGLE_ROWS);
		try (TfContext context = Meters.turnOn(TfContext.create())) {
			GraphFunction model = context.load(Path.of("testdata/models/fashion_mlp")).function();
			HandWritten theirs = new HandWritten();
			double[] micros = measure(List
				.of(turn(rows, () -> flux(rows, model)), turn(rows, () -> loop(rows, model)), turn(few, () -> Flux
					.fromIterable(few)
					.flatMapSequential(
							row -> Mono.fromCallable(() -> theirs.scores(row)).subscribeOn(Schedulers.boundedElastic()))
					.blockLast())));
			Figures.report("Flux, each row", micros[0], "a bare loop of 256", micros[1], 0.85);
			Figures.report("Flux, each row", micros[0], "flatMapSequential", micros[2], 12);
			GraphFunction own = new Wrapper(model);
			micros = measure(List.of(turn(few, () -> flux(few, own)), turn(few, () -> few.forEach(row -> Turns
				.keep(own.call(Tensors.of("pixels", Tensor.of(row, 1, 784))).single().toFloatArray())))));
			Figures.report("Flux, a user's function", micros[0], "a plain loop", micros[1], 0.8);
		}
	}

	private static double[] measure(List<Callable<Double>> turns) throws Exception {
		Turns.warm(turns);
		return Turns.medians(10, 21, turns);
	}

	private static Callable<Double> turn(List<float[]> rows, Runnable work) {
		return Turns.inQuiet(() -> Turns.micros(work) / rows.size());
	}

	private static void flux(List<float[]> rows, GraphFunction model) {
		Flux.fromIterable(rows)
			.map(row -> Tensors.of("pixels", Tensor.of(row)))
			.transform(TfOperators.infer(model))
			.doOnNext(answer -> Turns.keep(answer.single().toFloatArray()))
			.blockLast();
	}

	private static void loop(List<float[]> rows, GraphFunction model) {
		float[] batch = new float[BATCH * 784];
		for (int start = 0; start < rows.size(); start += BATCH) {
			for (int row = 0; row < BATCH; row++) {
				System.arraycopy(rows.get(start + row), 0, batch, row * 784, 784);
			}
			Turns.keep(model.call(Tensor.of(batch, BATCH, 784)).single().toArray(float[][].class));
		}
	}

	/** A user's own function. It shows no graph, so its rows are never batched. */
	private record Wrapper(GraphFunction model) implements GraphFunction {

		@Override
		public String name() {
			return "own";
		}

		@Override
		public FunctionSignature signature() {
			return this.model.signature();
		}

		@Override
		public Tensors call(Tensors arguments) {
			return this.model.call(arguments);
		}

		@Override
		public Tensors call(Tensor... arguments) {
			return this.model.call(arguments);
		}

	}

}
