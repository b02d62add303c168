package io.tensorflux.spi;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;

import org.tensorflow.proto.StepStats;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;

/** A function that the engine made, with what a scheduler needs to know about it. */
public interface ManagedFunction extends GraphFunction {

	/** Returns its name in messages and meters. */
	FunctionId id();

	/** Returns the context that it belongs to. */
	ManagedContext context();

	/**
	 * Returns what another module keeps under that type for as long as this function
	 * lives, creating it the first time.
	 */
	<T> T attachment(Class<T> type, Supplier<T> create);

	/**
	 * Returns the signature that it had last. Unlike {@link #signature()}, this does not
	 * trace again after the traces were cleared, so an event loop may call it.
	 */
	default FunctionSignature knownSignature() {
		return signature();
	}

	/** Returns its inputs, without tracing. */
	default InputSpecs inputSpecs() {
		return InputSpecs.of(knownSignature().inputs());
	}

	/**
	 * Returns the vocabulary of each input that goes straight into a lookup table, by the
	 * input's name. The first time, it may block to read the tables.
	 */
	default Map<String, Vocabulary> vocabularies() {
		return Map.of();
	}

	/**
	 * Runs a check on the vocabularies now, and again before a model that this function
	 * applies is swapped. A version for which the check throws is refused. The check
	 * replaces any other with an equal key.
	 */
	default void requireOfVocabularies(Object key, Consumer<Map<String, Vocabulary>> check) {
		check.accept(vocabularies());
	}

	/** Tells the listeners how many values of the arguments are in no vocabulary. */
	default void reportUnknownValues(Tensors arguments) {
		vocabularies().forEach((input, vocabulary) -> {
			if (arguments.names().contains(input)) {
				context().listener().unknownValues(id(), input, vocabulary.countUnknown(arguments.get(input)));
			}
		});
	}

	/**
	 * Tells whether the rows of arguments with these types and inner shapes may be merged
	 * and split.
	 * @param exact whether to judge these very shapes even if the declared ones are
	 * proven, which tells more about the outputs' shapes
	 */
	RowProof rowProof(Tensors arguments, boolean exact);

	/**
	 * Returns the type of an op that changes state or draws random numbers, if the graph
	 * that these arguments would run has one. Java code counts as such an op.
	 */
	Optional<String> stateWriter(Tensors arguments);

	/** Tells whether these arguments would change a variable or queue of the context. */
	default boolean changesContext(Tensors arguments) {
		return false;
	}

	/**
	 * Runs it once, without telling the listeners of a call.
	 * @param parts sets of arguments that differ at most in their first axis, along which
	 * they are joined
	 * @param checkShapes false leaves a model's shapes to its graph, as TF Serving does
	 */
	Tensors run(List<Tensors> parts, boolean checkShapes, CallControl control);

	/** Returns the types of the ops that a call may run, as known without tracing. */
	default Set<String> opTypes() {
		return Set.of();
	}

	/** Runs it once, and returns how long each op took. The call must change no state. */
	StepStats profile(Tensors arguments, Duration timeout);

}
