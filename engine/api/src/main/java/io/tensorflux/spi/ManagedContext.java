package io.tensorflux.spi;

import java.nio.file.Path;
import java.util.SortedMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfDataset;

/** The context as the other modules see it. */
public interface ManagedContext extends TfContext {

	/** Throws unless Tensorflux made the context. */
	static ManagedContext of(TfContext context) {
		if (context instanceof ManagedContext ours) {
			return ours;
		}
		throw new ConfigurationException(
				"The TfContext is a " + context.getClass().getName() + ", which Tensorflux did not make.",
				"Make it with TfContext.builder().");
	}

	/** Loads the SavedModel in exactly that folder or archive. */
	LoadedVersion load(String name, Path location, LoadOptions options);

	/** Makes a function that runs Java code, and checks arguments as a model does. */
	ManagedFunction javaFunction(FunctionId id, DeclaredSignature signature, UnaryOperator<Tensors> body);

	/**
	 * Reads the signatures that a SavedModel or an archive declares, by name, without
	 * TensorFlow. Those with types that no tensor holds are left out.
	 */
	SortedMap<String, DeclaredSignature> readSignatures(Path location, LoadOptions options);

	/** Frees the traces of a function. Its next call traces it again. */
	void clearTraces(String function);

	/** Returns the records of a file, which is compressed if its name ends in .gz. */
	TfDataset tfRecords(Path file);

	void addListener(CallListener listener);

	/** Returns a listener that passes everything on to those that were added. */
	CallListener listener();

	/**
	 * Returns what another module keeps under that type for as long as this context
	 * lives, creating it the first time.
	 */
	<T> T attachment(Class<T> type, Supplier<T> create);

	/**
	 * Returns the pools and the timer that end with this context, without starting it.
	 */
	ContextThreads threads();

	/** Returns how many native sessions, handles and functions are alive. */
	long liveObjects();

	/** Returns the size of the graphs and weights of the models that are loaded. */
	long modelBytes();

	/** Returns the resident size of the whole process. */
	long residentBytes();

}
