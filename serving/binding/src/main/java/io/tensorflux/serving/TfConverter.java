package io.tensorflux.serving;

import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Tensor;

/**
 * Teaches typed clients one more type, by turning it into a type that they know, such as
 * a number, a string, a list or a {@link Tensor}. In Spring, declare it as a bean. It
 * also applies inside lists, and comes before the built-in conversions.
 *
 * @param <T> the application's type. Its subtypes are converted on the way to a model
 * too.
 * @param <S> the type that stands for it
 */
public final class TfConverter<T, S> {

	// The binder reads these fields reflectively, which keeps them out of the API.
	final Class<T> type;

	final Class<S> standIn;

	final @Nullable Function<? super T, ? extends S> toModel;

	final @Nullable Function<? super S, ? extends T> fromModel;

	private TfConverter(Class<T> type, Class<S> standIn, @Nullable Function<? super T, ? extends S> toModel,
			@Nullable Function<? super S, ? extends T> fromModel) {
		this.type = type;
		this.standIn = standIn;
		this.toModel = toModel;
		this.fromModel = fromModel;
	}

	/**
	 * Converts inputs and outputs. What a function throws becomes an error that names the
	 * field.
	 */
	public static <T, S> TfConverter<T, S> of(Class<T> type, Class<S> standIn, Function<? super T, ? extends S> toModel,
			Function<? super S, ? extends T> fromModel) {
		return new TfConverter<>(type, standIn, toModel, fromModel);
	}

	/** Converts only inputs. */
	public static <T, S> TfConverter<T, S> forInputs(Class<T> type, Class<S> standIn,
			Function<? super T, ? extends S> toModel) {
		return new TfConverter<>(type, standIn, toModel, null);
	}

	/** Converts only outputs. */
	public static <T, S> TfConverter<T, S> forOutputs(Class<T> type, Class<S> standIn,
			Function<? super S, ? extends T> fromModel) {
		return new TfConverter<>(type, standIn, null, fromModel);
	}

}
