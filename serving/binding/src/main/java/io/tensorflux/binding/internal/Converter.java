package io.tensorflux.binding.internal;

import java.util.Objects;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

/**
 * The part of a user's converter that only the binder calls, and that is therefore kept
 * out of the API.
 *
 * @param <T> the application's type
 * @param <S> the type that stands for it
 */
public abstract class Converter<T, S> {

	private final Class<T> type;

	private final Class<S> standIn;

	private final @Nullable Function<? super T, ? extends S> toModel;

	private final @Nullable Function<? super S, ? extends T> fromModel;

	protected Converter(Class<T> type, Class<S> standIn, @Nullable Function<? super T, ? extends S> toModel,
			@Nullable Function<? super S, ? extends T> fromModel) {
		this.type = type;
		this.standIn = standIn;
		this.toModel = toModel;
		this.fromModel = fromModel;
	}

	/** Tells whether it converts an input, or an output, of that type. */
	boolean converts(Class<?> candidate, boolean input) {
		return input ? this.toModel != null && this.type.isAssignableFrom(candidate)
				: this.fromModel != null && this.type == candidate;
	}

	/** Returns the type that stands for the application's. */
	Class<S> standIn() {
		return this.standIn;
	}

	/**
	 * Converts an input to the stand-in, or the stand-in to an output. It must
	 * {@linkplain #converts convert} that way.
	 */
	@SuppressWarnings("unchecked")
	Object convert(Object value, boolean input) {
		return input ? Objects.requireNonNull(this.toModel).apply((T) value)
				: Objects.requireNonNull(this.fromModel).apply((S) value);
	}

}
