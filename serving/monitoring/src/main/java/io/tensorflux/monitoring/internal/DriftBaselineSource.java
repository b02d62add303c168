package io.tensorflux.monitoring.internal;

import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.ElementBuffer;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.explain.spi.BaselineSource;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.SavedSignature;

/**
 * Makes a typical row from a version's baseline for drift: the median of each number, and
 * the most frequent of each category.
 * <p>
 * A caller who is never shown that row can still search for it, since a feature that
 * equals the baseline's has no attribution. So a baseline from the first traffic gives
 * exactly only the values that its drift report may show.
 */
public final class DriftBaselineSource implements BaselineSource {

	/** Rounding towards zero keeps an id within the range that the model knows. */
	private static final MathContext BLURRED = new MathContext(3, RoundingMode.DOWN);

	static void watch(SavedSignature function, FunctionDrift drift) {
		watched(function).drift = drift;
	}

	private static Watched watched(SavedSignature function) {
		return function.attachment(Watched.class, Watched::new);
	}

	@Override
	public Optional<Tensors> typicalRow(SavedSignature function) {
		Map<Feature, Distribution> shipped = BaselineFile.read(function.folder()).get(function.name());
		if (shipped != null) {
			return row(function, feature -> Optional.ofNullable(shipped.get(feature)), feature -> ShownValues.ALL);
		}
		return Optional.ofNullable(watched(function).drift)
			.flatMap(drift -> row(function, drift::baselineOf,
					feature -> drift.shown().getOrDefault(feature, ShownValues.NONE)));
	}

	private static Optional<Tensors> row(SavedSignature function, Function<Feature, Optional<Distribution>> baseline,
			Function<Feature, ShownValues> shown) {
		Map<String, Tensor> row = new LinkedHashMap<>();
		for (TensorSpec input : function.inputSpecs().specs()) {
			Shape shape = Rows.rowOf(input).shape();
			DType type = Objects.requireNonNull(input.type());
			ElementBuffer elements = ElementBuffer.of(type, Missing.REFUSED);
			boolean isCode = function.vocabularies().containsKey(input.name());
			for (int i = 0; i < shape.size(); i++) {
				// A wide input has one distribution for all its elements.
				Stream.of(input.name() + "[" + i + "]", input.name(), input.name() + ".mean")
					.map(name -> new Feature("input", name))
					.flatMap(feature -> baseline.apply(feature)
						.map(spread -> typical(spread, type, isCode, shown.apply(feature)))
						.stream())
					.findFirst()
					.ifPresent(elements::add);
			}
			if (elements.size() == shape.size()) {
				row.put(input.name(), elements.toTensor(shape.asArray()));
			}
			else if (!function.inputSpecs().optional().contains(input.name())) {
				return Optional.empty();
			}
		}
		return Optional.of(Tensors.of(row));
	}

	private static Object typical(Distribution spread, DType type, boolean isCode, ShownValues shown) {
		if (type == DType.STRING || type == DType.BOOL) {
			String category = spread.categories()
				.entrySet()
				.stream()
				.filter(entry -> entry.getValue() > spread.missing() && !FeatureSet.isLength(entry.getKey())
						&& shown.categories().test(entry.getKey()))
				.max(Map.Entry.comparingByValue())
				.map(Map.Entry::getKey)
				.orElse("");
			return (type == DType.BOOL) ? (Object) Boolean.parseBoolean(category) : category;
		}
		if (spread.edges().isEmpty() || spread.missing() > 0.5) {
			return type.isFloating() ? (Object) Double.NaN : (Object) 0L;
		}
		double number = (isCode ? mostFrequent(spread) : Optional.<Double>empty()).orElseGet(() -> median(spread));
		BigDecimal exact = BigDecimal.valueOf(number);
		BigDecimal given = shown.numbers().test(number) ? exact : exact.round(BLURRED);
		return type.isFloating() ? (Object) given.doubleValue()
				: given.setScale(0, RoundingMode.HALF_EVEN).toBigInteger();
	}

	/** A frequent number has a bin of its own, between two adjacent doubles. */
	private static Optional<Double> mostFrequent(Distribution spread) {
		List<Double> edges = spread.edges();
		return IntStream.range(1, edges.size())
			.filter(bin -> edges.get(bin - 1) == Math.nextDown(edges.get(bin)))
			.boxed()
			.max(Comparator.comparing(spread.shares()::get))
			.map(edges::get);
	}

	private static double median(Distribution spread) {
		// The shares are estimates, so the middle decile may hold a little under half.
		double wanted = 0.49 * (1 - spread.missing());
		int bin = 0;
		for (double below = spread.shares().get(0); below < wanted && bin < spread.edges().size() - 1;) {
			below += spread.shares().get(++bin);
		}
		double edge = spread.edges().get(bin);
		return spread.edges().contains(Math.nextUp(edge)) ? Math.nextUp(edge) : edge;
	}

	/** Where a function keeps its drift, if that is watched. */
	private static final class Watched {

		volatile @Nullable FunctionDrift drift;

	}

}
