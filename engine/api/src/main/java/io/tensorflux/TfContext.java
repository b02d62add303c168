package io.tensorflux;

import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.ConfigProto;
import org.tensorflow.types.family.TType;

import io.tensorflux.internal.setup.ContextFactory;

/**
 * Owns everything native: devices, models, traced functions, variables and queues. An
 * application needs one; in Spring it is a bean. Safe to use from many threads.
 */
public interface TfContext extends AutoCloseable {

	/**
	 * Makes a context with the default options.
	 * @throws NativeLibraryException if TensorFlow cannot be loaded
	 */
	static TfContext create() {
		return builder().build();
	}

	/** Starts a context with other options. */
	static Builder builder() {
		return new Builder();
	}

	/**
	 * Loads a SavedModel, or the highest version in a folder of versions. It also takes
	 * an ONNX file, or an archive of a SavedModel, which is unpacked to a temporary
	 * folder for as long as the model is loaded.
	 * @throws ModelLoadException if it is missing or broken
	 */
	ModelVersion load(Path location);

	/**
	 * Loads a private copy of a SavedModel, or of the highest version in a folder of
	 * versions, to train it.
	 * @throws ModelLoadException if it is missing or broken
	 */
	TrainableModel loadTrainable(Path location);

	/** Starts the declaration of a function. */
	FunctionBuilder define(String name);

	/** Returns the registered functions, sorted by name. */
	List<TracedFunction> functions();

	/**
	 * Returns a registered function.
	 * @throws UnknownNameException if none has that name
	 */
	TracedFunction function(String name);

	/** Tells whether a function of that name is registered. */
	boolean hasFunction(String name);

	/**
	 * Frees a function's name and traces; running calls finish first. Whoever still holds
	 * the function can go on calling it, which traces and registers it again.
	 * @return whether there was one
	 */
	boolean removeFunction(String name);

	/**
	 * Removes every function and variable, and frees their names. Objects that are still
	 * held, such as beans, start afresh when next used. Models and queues stay. A call or
	 * iteration that is using a variable at that moment may fail.
	 */
	void reset();

	/**
	 * Runs ops at once, on this thread, and frees all their values when the code returns.
	 * The timeout covers the whole scope.
	 * @param code returns an operand, null for nothing, or a list, map or record of those
	 * @return their values, named as a {@link TracedFunction}'s results are
	 */
	Tensors eager(Function<Ops, ? extends @Nullable Object> code);

	/**
	 * Creates a variable, trainable if it is floating-point. If one of that name, type
	 * and shape exists, it is returned as it is, so a traced body may declare its own.
	 * @throws ConfigurationException if the name belongs to a different variable
	 */
	default <T extends TType> TfVariable<T> variable(String name, Class<T> type, Tensor value) {
		return variable(name, type, wanted -> value);
	}

	/** Creates a variable from an initialiser, trainable if it is floating-point. */
	default <T extends TType> TfVariable<T> variable(String name, Class<T> type, Initializer initializer) {
		return variable(name, type, initializer, DType.find(type).filter(DType::isFloating).isPresent());
	}

	/** Creates a variable, trainable or not. */
	default <T extends TType> TfVariable<T> variable(String name, Class<T> type, Tensor value, boolean trainable) {
		return variable(name, type, wanted -> value, trainable);
	}

	/** Creates a variable from an initialiser, trainable or not. */
	<T extends TType> TfVariable<T> variable(String name, Class<T> type, Initializer initializer, boolean trainable);

	/** Returns the variables, optimisers' state included, sorted by name. */
	List<TfVariable<?>> variables();

	/**
	 * Creates a queue of at most that many elements, each made of these tensors. The name
	 * is for messages.
	 */
	TfQueue queue(String name, int capacity, TensorSpec... element);

	/** Exports one function as {@code serving_default}. */
	default Path export(Path modelFolder, TracedFunction function) {
		return export(modelFolder, Map.of(ModelVersion.DEFAULT_SIGNATURE, function));
	}

	/**
	 * Writes fully declared functions, with the variables and models that they use, as
	 * one SavedModel. It appears in the model's folder all at once, numbered after the
	 * highest version there.
	 * <p>
	 * The export is tried before it appears, and nothing is written if it can never run.
	 * It is loaded, and each function is called once on made-up inputs, unless it may
	 * reach outside the model, as by writing a file. No variable of this context changes
	 * by that. A function that uses a queue, or returns nothing, cannot be exported. What
	 * a killed export left in the folder is removed by the next.
	 * @param signatures the functions by the name that each gets
	 * @return the new version's folder
	 */
	Path export(Path modelFolder, Map<String, ? extends TracedFunction> signatures);

	/**
	 * Exports a function as the default signature of the next version in an object store.
	 * See {@link #export(URI, Map)}.
	 */
	default URI export(URI modelLocation, TracedFunction function) {
		return export(modelLocation, Map.of(ModelVersion.DEFAULT_SIGNATURE, function));
	}

	/**
	 * Exports functions as the next version under an {@code s3://} or {@code gs://}
	 * location, and returns where that is. Its {@code saved_model.pb} is written last, so
	 * no reader can load it half done. It needs the storage module and the store's SDK.
	 */
	URI export(URI modelLocation, Map<String, ? extends TracedFunction> signatures);

	/** Returns the devices that TensorFlow found. */
	List<Device> devices();

	/** Returns the session options that it was made with. */
	SessionOptions sessionOptions();

	/** Returns the device options that it was made with. */
	DeviceOptions deviceOptions();

	/** Returns TensorFlow's configuration, after the customizers. */
	ConfigProto config();

	/**
	 * Refuses new calls with a {@link ClosedException}, waits up to the
	 * {@linkplain SessionOptions#shutdownTimeout() shutdown timeout} for running ones,
	 * cancels those that are left, and frees everything. Closing twice is harmless.
	 */
	@Override
	void close();

	/** Collects the options of a context. */
	final class Builder {

		private final List<ConfigCustomizer> customizers = new ArrayList<>();

		private SessionOptions session = SessionOptions.defaults();

		private DeviceOptions devices = DeviceOptions.defaults();

		private boolean runEagerly;

		private boolean lazy;

		private int maxTraces = 32;

		private Builder() {
		}

		/** Sets threads, timeouts, XLA and op libraries. */
		public Builder session(SessionOptions options) {
			this.session = options;
			return this;
		}

		/** Sets the devices and placement. */
		public Builder devices(DeviceOptions options) {
			this.devices = options;
			return this;
		}

		/** Adds a customizer. They run in the order added. */
		public Builder customizer(ConfigCustomizer customizer) {
			this.customizers.add(customizer);
			return this;
		}

		/**
		 * Runs the Java body of every traced function on each call, op by op, for
		 * debugging.
		 */
		public Builder runEagerly(boolean eagerly) {
			this.runEagerly = eagerly;
			return this;
		}

		/**
		 * Puts off loading the native library and checking the devices until a model,
		 * function or variable needs them. Off by default.
		 */
		public Builder lazy(boolean later) {
			this.lazy = later;
			return this;
		}

		/**
		 * Sets how many traces one function keeps, by default 32. The least recently used
		 * goes first.
		 */
		public Builder maxTraces(int count) {
			this.maxTraces = OptionChecks.count("max-traces", count);
			return this;
		}

		/**
		 * Makes the context.
		 * @throws ConfigurationException if a device is absent or an op library does not
		 * load
		 * @throws NativeLibraryException if TensorFlow cannot be loaded
		 */
		public TfContext build() {
			return ServiceLoader.load(ContextFactory.class, TfContext.class.getClassLoader())
				.findFirst()
				.orElseThrow(() -> new ConfigurationException("Only the API of Tensorflux is on the class path.",
						"Depend on io.tensorflux:tensorflux-engine, and keep META-INF/services if you merge jars."))
				.create(new ContextFactory.Options(this.session, this.devices, List.copyOf(this.customizers),
						this.runEagerly, this.maxTraces, this.lazy));
		}

	}

}
