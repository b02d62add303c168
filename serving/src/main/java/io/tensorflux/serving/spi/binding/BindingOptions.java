package io.tensorflux.serving.spi.binding;

import java.lang.reflect.AnnotatedElement;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * How one client's types are bound.
 *
 * @param converters the application's own conversions
 * @param ignoreUnknownFields whether a row may have unmarked fields that the model does
 * not take
 * @param marks reads the annotations of one field, which may stand on its accessor, its
 * field or its constructor's parameter
 */
public record BindingOptions(List<? extends Converter<?, ?>> converters, boolean ignoreUnknownFields,
		Function<List<AnnotatedElement>, FieldMarks> marks) {

	Optional<? extends Converter<?, ?>> converter(JavaType type, boolean input) {
		return this.converters.stream().filter(converter -> converter.converts(type.boxed(), input)).findFirst();
	}

}
