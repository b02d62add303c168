package io.tensorflux.serving.spi.binding;

import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.ServedFunction;

/**
 * A method's parameters and result, paired with the signature of one version. It is safe
 * to use from many threads.
 */
public final class RowBinding {

	private final RowEncoder encoder;

	private final RowDecoder decoder;

	/**
	 * Throws {@link ConfigurationException} unless they fit.
	 * @param subject what the message starts with, such as the method's name
	 * @param parameters each reads its value from the array of arguments
	 */
	public RowBinding(String subject, List<Property> parameters, Property result, ServedFunction function,
			BindingOptions options) {
		Mismatches mismatches = new Mismatches(options);
		this.encoder = new RowEncoder(parameters, function, options, mismatches);
		this.decoder = new RowDecoder(result, function, this.encoder, options, mismatches);
		mismatches.throwIfAny(subject, function);
	}

	/** Returns one row of the inputs, or throws an error that names the field. */
	public Tensors encode(@Nullable Object[] arguments) {
		return this.encoder.encode(arguments);
	}

	/**
	 * Returns the result for one row of the outputs, and for the arguments that led to
	 * it.
	 */
	public Object decode(Tensors outputs, @Nullable Object[] arguments) {
		return this.decoder.decode(outputs, arguments);
	}

}
