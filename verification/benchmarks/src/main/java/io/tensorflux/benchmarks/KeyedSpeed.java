package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.KeyedState;
import io.tensorflux.reactive.TfOperators;

/**
 * Readings of 10,000 sensors through {@code smoother}, each with its own level. Times are
 * for one row.
 */
final class KeyedSpeed {

	private static final int KEYS = 10_000;

	private static final int ROWS = Integer.getInteger("rows", 100_000);

	private KeyedSpeed() {
	}

	static void run() throws Exception {
		Random random = new Random(1);
		List<Reading> readings = IntStream.range(0, ROWS)
			.mapToObj(row -> new Reading("sensor-" + random.nextInt(KEYS), random.nextInt(100)))
			.toList();
		try (TfContext context = Meters.turnOn(TfContext.create())) {
			GraphFunction model = context.load(Path.of("testdata/state/smoother")).function();
			Flux<Reading> source = Flux.fromIterable(readings);
			List<Callable<Double>> turns = Stream
				.of(keyed(source, model), grouped(source, model, Flux::map),
						grouped(source, model,
								(group, call) -> group.concatMap(reading -> Mono.fromCallable(() -> call.apply(reading))
									.subscribeOn(Schedulers.boundedElastic()))))
				.map(levels -> turn(levels, expectedSum(readings)))
				.toList();
			// A turn of the peers takes seconds, and so warms them by itself.
			Turns.warm(turns.subList(0, 1));
			double[] micros = Turns.medians(2, 5, turns);
			Figures.report("10,000 keys, each row", micros[0], "groupBy, blocking calls", micros[1], 10);
			Figures.report("10,000 keys, each row", micros[0], "groupBy, boundedElastic", micros[2], 10);
		}
	}

	private static Callable<Double> turn(Flux<Float> levels, double expected) {
		return Turns.inQuiet(() -> Turns.micros(() -> {
			double sum = Objects.requireNonNull(levels.reduce(0.0, (total, level) -> total + level).block());
			if (Math.abs(sum - expected) > 1e-3) {
				throw new IllegalStateException("The levels add up to " + sum + ", and not to " + expected + ".");
			}
		}) / ROWS);
	}

	private static double expectedSum(List<Reading> readings) {
		Map<String, Float> levels = new HashMap<>();
		return readings.stream()
			.mapToDouble(reading -> levels.merge(reading.sensor(), reading.x() / 2, (level, half) -> level / 2 + half))
			.sum();
	}

	private static Flux<Float> keyed(Flux<Reading> readings, GraphFunction model) {
		return readings
			.transform(TfOperators.inferKeyed(model, Reading::sensor,
					reading -> Tensors.of("x", Tensor.scalar(reading.x())), KeyedState.feeding("next_level", "level")))
			.map(outcome -> outcome.answer().orElseThrow().get("y").toFloat());
	}

	/** What a user would write by hand. Its answers do not keep the stream's order. */
	private static Flux<Float> grouped(Flux<Reading> readings, GraphFunction model,
			BiFunction<Flux<Reading>, Function<Reading, Float>, Flux<Float>> eachRow) {
		return readings.groupBy(Reading::sensor).flatMap(group -> {
			Tensor[] level = { Tensor.zeros(DType.FLOAT32, 1) };
			return eachRow.apply(group, reading -> {
				Tensors answer = model.call(Tensors.of("level", level[0], "x", Tensor.of(new float[] { reading.x() })));
				level[0] = answer.get("next_level");
				return answer.get("y").toFloat();
			});
		}, KEYS);
	}

	private record Reading(String sensor, float x) {
	}

}
