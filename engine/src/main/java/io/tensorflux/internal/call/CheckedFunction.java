package io.tensorflux.internal.call;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.internal.capi.NativeRuntime;

/**
 * The base of our functions. It matches arguments to the inputs, holds the runtime open,
 * and reports each call.
 */
public abstract class CheckedFunction implements GraphFunction {

	private final NativeRuntime runtime;

	private final CallListener listener;

	private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();

	private final Origin origin;

	private final List<TensorSpec> inputs;

	private final List<String> inputNames;

	protected CheckedFunction(NativeRuntime runtime, CallListener listener, Origin origin, List<TensorSpec> inputs) {
		this.runtime = runtime;
		this.listener = listener;
		this.origin = origin;
		this.inputs = List.copyOf(inputs);
		this.inputNames = List.copyOf(inputs.stream().map(TensorSpec::name).toList());
	}

	/** Runs the function on checked arguments, in the order of its inputs. */
	protected abstract Tensors run(List<Tensor> arguments);

	public final NativeRuntime runtime() {
		return this.runtime;
	}

	/**
	 * Lets another module keep something, such as a batcher, for as long as this function
	 * lives.
	 */
	public final <T> T attachment(Class<T> type, Supplier<T> create) {
		return type.cast(this.attachments.computeIfAbsent(type, key -> create.get()));
	}

	/**
	 * Makes a call that is not the user's, such as a probe. Listeners do not hear of it.
	 */
	public final Tensors callUnreported(Tensors arguments) {
		return this.runtime.use(() -> run(check(order(arguments), this.origin.model() == null)));
	}

	public final List<String> inputNames() {
		return this.inputNames;
	}

	public final Origin origin() {
		return this.origin;
	}

	@Override
	public final String name() {
		return this.origin.function();
	}

	@Override
	public final Tensors call(Tensors arguments) {
		return report(() -> check(order(arguments), true));
	}

	@Override
	public final Tensors call(Tensor... arguments) {
		return report(() -> checked(arguments));
	}

	/** Checks names and types, and leaves shapes to the graph, as TF Serving does. */
	public final Tensors callWithAnyShapes(Tensors arguments) {
		return report(() -> check(order(arguments), this.origin.model() == null));
	}

	@Override
	public String toString() {
		return this.origin.toString();
	}

	/** Checks positional arguments without making a call. */
	protected final List<Tensor> checked(Tensor[] arguments) {
		return check(position(arguments), true);
	}

	private Tensors report(Supplier<List<Tensor>> arguments) {
		long start = System.nanoTime();
		Throwable failure = null;
		this.runtime.enter();
		try {
			return run(arguments.get());
		}
		catch (RuntimeException | Error thrown) {
			failure = thrown;
			throw thrown;
		}
		finally {
			this.runtime.exit();
			this.listener.called(this.origin, System.nanoTime() - start, failure);
		}
	}

	private List<Tensor> order(Tensors arguments) {
		if (arguments.names().equals(this.inputNames)) {
			return arguments.values();
		}
		for (String name : arguments.names()) {
			if (!this.inputNames.contains(name)) {
				throw new InvalidInputException("The %s has no input '%s'.".formatted(this.origin, name),
						"Its inputs are " + this.inputs + ".");
			}
		}
		for (String name : this.inputNames) {
			if (!arguments.names().contains(name)) {
				throw new InvalidInputException("The input '%s' of %s is missing.".formatted(name, this.origin),
						"Pass all of " + this.inputs + ".");
			}
		}
		return this.inputNames.stream().map(arguments::get).toList();
	}

	private List<Tensor> position(Tensor[] arguments) {
		if (this.origin.model() != null && this.inputs.size() > 1) {
			throw new InvalidInputException(
					"The %s has several inputs, and a SavedModel gives them no order.".formatted(this.origin),
					"Pass them by name: " + this.inputs + ".");
		}
		if (arguments.length != this.inputs.size()) {
			throw new InvalidInputException("The %s takes %s arguments, but got %s.".formatted(this.origin,
					this.inputs.size(), arguments.length), "Pass " + this.inputs + ".");
		}
		return Tensors.of(this.inputNames, Arrays.asList(arguments)).values();
	}

	private List<Tensor> check(List<Tensor> arguments, boolean shapes) {
		for (int i = 0; i < arguments.size(); i++) {
			TensorSpec spec = this.inputs.get(i);
			Tensor argument = arguments.get(i);
			if (shapes ? !spec.accepts(argument) : spec.type() != argument.type()) {
				throw new InvalidInputException("The %s expects %s, but got %s%s.".formatted(this.origin, spec,
						argument.type(), Arrays.toString(argument.shape().asArray())), fix(spec, argument));
			}
		}
		return arguments;
	}

	private static String fix(TensorSpec spec, Tensor argument) {
		DType type = spec.type();
		if (type != null && type != argument.type()) {
			return "Make the tensor from values of that type"
					+ ((type == DType.STRING || argument.type() == DType.STRING) ? "."
							: ", or convert it with cast(DType." + type.name() + ").");
		}
		return (argument.rank() + 1 == spec.shape().numDimensions())
				? "One row needs a batch axis too: reshape it with a leading 1."
				: "Give it that shape; -1 stands for any length.";
	}

}
