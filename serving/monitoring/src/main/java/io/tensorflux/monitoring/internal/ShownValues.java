package io.tensorflux.monitoring.internal;

import java.util.function.DoublePredicate;
import java.util.function.Predicate;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.spi.Vocabulary;

/**
 * Which values of a feature may label its bins. A frequent category is what some caller
 * sent, and so is each decile, so by default only the model's own values may.
 */
record ShownValues(Predicate<String> categories, DoublePredicate numbers) {

	static final ShownValues ALL = new ShownValues(category -> true, number -> true);

	static final ShownValues NONE = new ShownValues(category -> false, number -> false);

	/** Returns the default for a feature of that input or output. */
	static ShownValues of(Feature feature, TensorSpec source, @Nullable Vocabulary vocabulary) {
		if (source.type() == DType.BOOL || feature.name().equals(source.name() + FeatureSet.TOP)) {
			return ALL;
		}
		if (source.type() == DType.STRING) {
			return new ShownValues(
					category -> FeatureSet.isLength(category)
							|| (vocabulary != null && vocabulary.countUnknown(Tensor.scalar(category)) == 0),
					NONE.numbers);
		}
		// Of an output, three digits of a probability tell nothing about who asked.
		return new ShownValues(NONE.categories,
				feature.side().equals("output") ? number -> number >= 0 && number <= 1 : number -> vocabulary != null
						&& number == Math.rint(number) && vocabulary.countUnknown(Tensor.scalar((long) number)) == 0);
	}

}
