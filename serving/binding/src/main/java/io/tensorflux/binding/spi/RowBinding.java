package io.tensorflux.binding.spi;

import java.util.List;
import java.util.Map;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;
import io.tensorflux.binding.internal.ClientSource;
import io.tensorflux.binding.internal.ImpliedSignature;
import io.tensorflux.binding.internal.RowCodec;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.SavedSignature;
import io.tensorflux.spi.Vocabulary;

/** A method's types, paired with the signature of one version. It is thread-safe. */
public interface RowBinding {

	/**
	 * Throws {@link ConfigurationException} unless the types fit the function.
	 * @param subject what the message starts with, such as the method's name
	 */
	static RowBinding of(String subject, RowTypes types, ServedFunction function, BindingOptions options) {
		return new RowCodec(subject, types, function, options);
	}

	/** Returns the signature that these methods would fit, for a fake model. */
	static DeclaredSignature impliedSignature(List<RowTypes> methods, BindingOptions options) {
		return new ImpliedSignature(methods, options).signature();
	}

	/** Returns the source file of a client that fits. The package name may be empty. */
	static String clientSource(String model, String packageName, List<SavedSignature> signatures) {
		return ClientSource.client(model, packageName, signatures);
	}

	/** Throws {@link ConfigurationException} if a vocabulary lacks an enum's constant. */
	void checkEnums(Map<String, Vocabulary> vocabularies);

	/** Returns the name of the field that gives each input, or each example's feature. */
	Map<String, String> fieldsByInput();

	/** Returns one row of the inputs, or throws an error that names the field. */
	Tensors encode(@Nullable Object[] arguments);

	/** Returns the result for one row of the outputs and the arguments that led to it. */
	Object decode(Tensors outputs, @Nullable Object[] arguments);

	/** Returns the names of the outputs that a result is made of, or null for all. */
	@Nullable Set<String> outputs();

	/** Tells whether one call can take many {@linkplain RowTypes#item() items}. */
	boolean takesLists();

	/**
	 * Returns the arguments of one call for all items, which must not be empty. Each item
	 * in turn takes its place among the method's arguments.
	 */
	Tensors encodeList(@Nullable Object[] arguments, List<?> items);

	/** Returns a result for each item, from the outputs of such a call. */
	List<Object> decodeList(Tensors outputs, @Nullable Object[] arguments, List<?> items);

	/** Returns the row of such outputs that belongs to one of that many items. */
	Tensors rowOf(Tensors outputs, int index, int count);

}
