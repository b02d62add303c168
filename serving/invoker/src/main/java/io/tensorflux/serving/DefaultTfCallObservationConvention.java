package io.tensorflux.serving;

import java.util.Objects;

import io.micrometer.common.KeyValue;
import io.micrometer.common.KeyValues;

/**
 * Tags a call with its {@code model}, {@code version}, {@code function} and
 * {@code outcome}. A traced function has the model and version {@code none}.
 */
public class DefaultTfCallObservationConvention implements TfCallObservationConvention {

	/** Makes the convention. It keeps no state. */
	public DefaultTfCallObservationConvention() {
	}

	@Override
	public KeyValues getLowCardinalityKeyValues(TfCallObservationContext context) {
		String model = context.getModel();
		return KeyValues.of(KeyValue.of("function", context.getFunction()),
				KeyValue.of("model", Objects.requireNonNullElse(model, KeyValue.NONE_VALUE)),
				KeyValue.of("outcome", context.getOutcome()),
				KeyValue.of("version", (model != null) ? Long.toString(context.getVersion()) : KeyValue.NONE_VALUE));
	}

}
