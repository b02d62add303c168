package io.tensorflux.internal.call;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.internal.bounds.SizeLimit;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;

/**
 * The base of our functions. It matches arguments to the inputs, holds the runtime open,
 * and reports each call.
 */
public abstract class CheckedFunction implements ManagedFunction {

	private final ManagedContext context;

	/** Null for a function that needs no native library. */
	private final @Nullable NativeRuntime runtime;

	private final Map<Class<?>, Object> attachments = new ConcurrentHashMap<>();

	private final FunctionId id;

	private final List<TensorSpec> inputs;

	private final List<String> inputNames;

	protected CheckedFunction(ManagedContext context, @Nullable NativeRuntime runtime, FunctionId id,
			List<TensorSpec> inputs) {
		this.context = context;
		this.runtime = runtime;
		this.id = id;
		this.inputs = List.copyOf(inputs);
		this.inputNames = List.copyOf(inputs.stream().map(TensorSpec::name).toList());
	}

	/** Runs the function on checked arguments, in the order of its inputs. */
	protected abstract Tensors run(List<Tensor> arguments, CallControl control);

	/**
	 * Runs the function once on several sets of arguments, joined along their first axis.
	 */
	protected Tensors runJoined(List<List<Tensor>> parts, CallControl control) {
		return run(IntStream.range(0, this.inputs.size())
			.mapToObj(input -> Tensor.concat(parts.stream().map(part -> part.get(input)).toList()))
			.toList(), control);
	}

	@Override
	public final ManagedContext context() {
		return this.context;
	}

	@Override
	public final <T> T attachment(Class<T> type, Supplier<T> create) {
		Object kept = this.attachments.get(type);
		return type.cast((kept != null) ? kept : this.attachments.computeIfAbsent(type, key -> create.get()));
	}

	/**
	 * Returns the function for just these arguments, which is a variant of this one if
	 * inputs with defaults are left out.
	 */
	protected CheckedFunction forArguments(Tensors arguments) {
		return this;
	}

	@Override
	public final Tensors run(List<Tensors> parts, boolean checkShapes, CallControl control) {
		CheckedFunction variant = forArguments(parts.get(0));
		if (!equals(variant)) {
			return variant.run(parts, checkShapes, control);
		}
		Tensors outputs = runInRuntime(check(order(parts.get(0)), checkShapes || this.id.model() == null), parts,
				control);
		Set<String> wanted = control.wantedOutputs();
		if (wanted == null) {
			return outputs;
		}
		Map<String, Tensor> kept = outputs.toMap();
		kept.keySet().retainAll(wanted);
		return Tensors.of(kept);
	}

	/** Holds the runtime open for one run. Several parts are joined. */
	private Tensors runInRuntime(List<Tensor> first, List<Tensors> parts, CallControl control) {
		if (this.runtime != null) {
			this.runtime.enter();
		}
		try {
			return (parts.size() > 1) ? runJoined(parts.stream().map(this::order).toList(), control)
					: run(first, control);
		}
		finally {
			if (this.runtime != null) {
				this.runtime.exit();
			}
		}
	}

	public final List<String> inputNames() {
		return this.inputNames;
	}

	@Override
	public final FunctionId id() {
		return this.id;
	}

	@Override
	public final String name() {
		return this.id.function();
	}

	@Override
	public final Tensors call(Tensors arguments) {
		CheckedFunction variant = forArguments(arguments);
		return variant.report(() -> variant.check(variant.order(arguments), true));
	}

	@Override
	public final Tensors call(Tensor... arguments) {
		// An input with a default may have joined the one that callers pass by position.
		if (this.id.model() != null && this.inputs.size() > 1 && arguments.length == 1) {
			Optional<TensorSpec> only = inputSpecs().only();
			if (only.isPresent()) {
				return call(Tensors.of(only.get().name(), arguments[0]));
			}
		}
		return report(() -> checked(arguments));
	}

	@Override
	public String toString() {
		return this.id.toString();
	}

	/** Checks positional arguments without making a call. */
	protected final List<Tensor> checked(Tensor[] arguments) {
		if (this.id.model() != null && this.inputs.size() > 1) {
			throw new InvalidInputException(
					"The %s has several inputs, and a model gives them no order.".formatted(this.id),
					"Pass them by name: " + this.inputs + ".");
		}
		if (arguments.length != this.inputs.size()) {
			throw new InvalidInputException(
					"The %s takes %s arguments, but got %s.".formatted(this.id, this.inputs.size(), arguments.length),
					"Pass " + this.inputs + ".");
		}
		return check(Tensors.of(this.inputNames, Arrays.asList(arguments)).values(), true);
	}

	private Tensors report(Supplier<List<Tensor>> arguments) {
		CallListener.Call call = context().listener().started(this.id, null);
		Tensors results;
		List<Tensor> checked;
		try {
			checked = arguments.get();
			results = runInRuntime(checked, List.of(), CallControl.NONE);
		}
		catch (RuntimeException | Error failure) {
			call.ended(0, failure);
			throw failure;
		}
		if (call != CallListener.Call.UNHEARD && !vocabularies().isEmpty()) {
			reportUnknownValues(Tensors.of(this.inputNames, checked));
		}
		call.ended((checked.isEmpty() || checked.get(0).rank() == 0) ? 1 : checked.get(0).dim(0), null);
		return results;
	}

	protected final List<Tensor> order(Tensors arguments) {
		if (arguments.names().equals(this.inputNames)) {
			return arguments.values();
		}
		for (String name : arguments.names()) {
			if (!this.inputNames.contains(name)) {
				throw new InvalidInputException("The %s has no input '%s'.".formatted(this.id, name),
						"Its inputs are " + this.inputs + ".");
			}
		}
		for (String name : this.inputNames) {
			if (!arguments.names().contains(name)) {
				throw new InvalidInputException("The input '%s' of %s is missing.".formatted(name, this.id),
						"Pass all of " + this.inputs + ".");
			}
		}
		return this.inputNames.stream().map(arguments::get).toList();
	}

	protected final List<Tensor> check(List<Tensor> arguments, boolean shapes) {
		for (int i = 0; i < arguments.size(); i++) {
			TensorSpec spec = this.inputs.get(i);
			Tensor argument = arguments.get(i);
			if (argument.isRagged() && !inputSpecs().ragged().contains(spec.name())) {
				throw new InvalidInputException("The %s expects %s, but got a ragged tensor.".formatted(this.id, spec),
						"Pad its rows to one length.");
			}
			if (shapes ? !spec.accepts(argument) : spec.type() != argument.type()) {
				throw new InvalidInputException("The %s expects %s, but got %s%s.".formatted(this.id, spec,
						argument.type(), Arrays.toString(argument.shape().asArray())), fix(spec, argument));
			}
			if (!argument.isRagged() && argument.size() == 0) {
				SizeLimit.checkEmpty(spec, argument, this.context.sessionOptions().maxTensorSize());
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
