package io.tensorflux.binding.internal;

import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.spi.Vocabulary;

/**
 * A method's parameters and result, paired with the signature of one version. It is safe
 * to use from many threads.
 */
public final class RowBinding {

	private final String misfit;

	private final RowEncoder encoder;

	private final RowDecoder decoder;

	/**
	 * Throws {@link ConfigurationException} unless they fit.
	 * @param subject what the message starts with, such as the method's name
	 * @param parameters each reads its value from the array of arguments
	 */
	public RowBinding(String subject, List<Property> parameters, Property result, ServedFunction function,
			BindingOptions options) {
		this.misfit = subject + " does not fit the " + function.function();
		Mismatches mismatches = new Mismatches(options);
		this.encoder = new RowEncoder(parameters, function, options, mismatches);
		this.decoder = new RowDecoder(result, function, this.encoder, options, mismatches);
		mismatches.throwIfAny(subject, function);
	}

	/**
	 * Throws {@link ConfigurationException} if an input's vocabulary lacks one of its
	 * enum's constants.
	 */
	public void checkEnums(Map<String, Vocabulary> vocabularies) {
		List<String> misses = this.encoder.misses(vocabularies);
		if (!misses.isEmpty()) {
			throw new ConfigurationException(this.misfit + ":\n\n    " + String.join("\n    ", misses) + "\n",
					VocabularyCheck.FIX);
		}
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
