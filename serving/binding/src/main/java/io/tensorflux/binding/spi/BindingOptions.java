package io.tensorflux.binding.spi;

import java.lang.reflect.AnnotatedElement;
import java.util.List;
import java.util.function.Function;

import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.TfConverter;

/**
 * How one client's types are bound.
 *
 * @param converters the application's own conversions
 * @param ignoreUnknownFields whether a row may have unmarked fields that the model does
 * not take
 * @param missingIsNaN whether a null means NaN in all fields for float inputs
 * @param marks reads the annotations of one field, which may stand on its accessor, its
 * field or its constructor's parameter
 */
public record BindingOptions(List<TfConverter<?, ?>> converters, boolean ignoreUnknownFields, boolean missingIsNaN,
		Function<List<AnnotatedElement>, FieldMarks> marks) {

	public Missing missing(FieldMarks field) {
		return Missing.of(this.missingIsNaN || field.missingIsNaN(),
				"mark the field or the client with @TfMissingAsNaN");
	}

}
