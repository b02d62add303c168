package io.tensorflux.binding.internal;

import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;
import io.tensorflux.binding.spi.BindingOptions;
import io.tensorflux.binding.spi.RowBinding;
import io.tensorflux.binding.spi.RowTypes;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.spi.Vocabulary;

/** Binds both directions, and reports all of their mismatches in one table. */
public final class RowCodec implements RowBinding {

	private final String misfit;

	private final RowEncoder encoder;

	private final RowDecoder decoder;

	public RowCodec(String subject, RowTypes types, ServedFunction function, BindingOptions options) {
		this.misfit = subject + " does not fit the " + function.function();
		MismatchTable mismatches = new MismatchTable(options);
		this.encoder = new RowEncoder(RowField.parameters(types), function, options, mismatches);
		this.decoder = new RowDecoder(RowField.result(types), function, this.encoder, options, mismatches);
		mismatches.throwIfAny(subject, function);
	}

	@Override
	public void checkEnums(Map<String, Vocabulary> vocabularies) {
		List<String> misses = this.encoder.misses(vocabularies);
		if (!misses.isEmpty()) {
			throw new ConfigurationException(this.misfit + ":\n\n    " + String.join("\n    ", misses) + "\n",
					VocabularyCheck.FIX);
		}
	}

	@Override
	public Tensors encode(@Nullable Object[] arguments) {
		return this.encoder.encode(arguments);
	}

	@Override
	public Object decode(Tensors outputs, @Nullable Object[] arguments) {
		return this.decoder.decode(outputs, arguments);
	}

}
