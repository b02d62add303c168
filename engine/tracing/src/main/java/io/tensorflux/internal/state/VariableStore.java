package io.tensorflux.internal.state;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.types.family.TType;

import io.tensorflux.ClosedException;
import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.Initializer;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.trace.CallLock;

/**
 * The variables of one context. A variable is known by its name, type and shape, so an
 * object that outlives a reset finds its place again.
 */
public final class VariableStore {

	final NativeRuntime runtime;

	/** Calls that change variables share this lock. Saves and restores take it alone. */
	final CallLock consistency;

	private final Map<TensorSpec, EagerHandle> handles = new ConcurrentHashMap<>();

	private final Map<String, DefaultVariable<?>> live = new ConcurrentSkipListMap<>();

	/** The stores of trainable models, each with a name space of its own. */
	private final List<VariableStore> stores = new CopyOnWriteArrayList<>();

	private boolean removed;

	public VariableStore(NativeRuntime runtime) {
		this(runtime, new CallLock(false));
	}

	private VariableStore(NativeRuntime runtime, CallLock consistency) {
		this.runtime = runtime;
		this.consistency = consistency;
	}

	/**
	 * Adds a store whose variables are listed, saved and reset with these, but may have
	 * the same names.
	 */
	public VariableStore newStore() {
		VariableStore store = new VariableStore(this.runtime, this.consistency);
		this.stores.add(store);
		return store;
	}

	/** Frees the variables of a store for good. */
	public void remove(VariableStore store) {
		this.stores.remove(store);
		synchronized (store) {
			store.clear();
			store.removed = true;
		}
	}

	/** Creates a variable, or returns the one that has this name already. */
	public <T extends TType> DefaultVariable<T> declare(String name, DType type, Initializer initializer,
			boolean trainable) {
		if (name.isBlank() || name.chars().anyMatch(Character::isISOControl)) {
			throw new ConfigurationException("A variable's name is blank or has control characters.",
					"Give it a printable name.");
		}
		Tensor first = initializer.create(type);
		if (first.type() != type || (trainable && !type.isFloating())) {
			throw new InvalidInputException(
					"The %svariable '%s' is declared as %s, and its first value is %s."
						.formatted(trainable ? "trainable " : "", name, type, first.type()),
					"Give a value of the declared type. Only floating-point variables can be trainable.");
		}
		DefaultVariable<T> variable = new DefaultVariable<>(this, new TensorSpec(name, type, first.shape()),
				() -> EagerHandle.of(this.runtime, initializer.create(type)), trainable);
		this.runtime.use(() -> revive(variable, () -> EagerHandle.of(this.runtime, first)));
		return variable;
	}

	/**
	 * Creates a variable whose first value is in the context already. Each handle that is
	 * supplied gets closed.
	 */
	public DefaultVariable<?> declare(TensorSpec spec, Supplier<EagerHandle> first, boolean trainable) {
		DefaultVariable<?> variable = new DefaultVariable<>(this, spec, first, trainable);
		revive(variable, first);
		return variable;
	}

	public List<TfVariable<?>> list() {
		return Stream.concat(Stream.of(this), this.stores.stream())
			.<TfVariable<?>>flatMap(store -> store.live.values().stream())
			.sorted(Comparator.comparing(TfVariable::name))
			.toList();
	}

	public synchronized void clear() {
		this.stores.forEach(VariableStore::clear);
		this.runtime.ifOpen(() -> this.live.values().forEach(variable -> {
			EagerHandle handle = handle(variable);
			this.live.remove(variable.name());
			EagerCall.once(this.runtime, "DestroyResourceOp", "", Attrs.map("ignore_lookup_error", true),
					List.of(handle), 0);
		}));
	}

	/** Runs work while no call that changes a variable is running. */
	void betweenCalls(Runnable work) {
		this.consistency.hold(true, this.runtime.deadline(), () -> {
			work.run();
			return null;
		});
	}

	/**
	 * Writes the variables between calls. Once it has begun, nothing stops it halfway.
	 */
	public void assignAll(List<DefaultVariable<?>> variables, List<EagerHandle> values) {
		betweenCalls(() -> IntStream.range(0, variables.size())
			.forEach(i -> write(variables.get(i).handle(), variables.get(i).type(), values.get(i))));
	}

	/** Returns the handle, and first initialises the variable if a reset removed it. */
	EagerHandle handle(DefaultVariable<?> variable) {
		return variable.equals(this.live.get(variable.name()))
				? Objects.requireNonNull(this.handles.get(variable.spec())) : revive(variable, variable.firstValue());
	}

	private synchronized EagerHandle revive(DefaultVariable<?> variable, Supplier<EagerHandle> first) {
		if (this.removed) {
			throw new ClosedException("The " + variable + " belongs to a TrainableModel that is closed.",
					"Load it again.");
		}
		DefaultVariable<?> present = this.live.get(variable.name());
		if (present != null && (!present.equals(variable) || present.isTrainable() != variable.isTrainable())) {
			throw new ConfigurationException(
					"There is already a variable %s, trainable: %s. It cannot also be %s, trainable: %s."
						.formatted(present.spec(), present.isTrainable(), variable.spec(), variable.isTrainable()),
					"Give one of them another name.");
		}
		EagerHandle handle = this.handles.computeIfAbsent(variable.spec(), spec -> {
			Map<String, AttrValue> attributes = new HashMap<>(variable.definition().getAttrMap());
			attributes.put("shared_name", Attrs.of(FunctionDefs.freshName(spec.name())));
			return this.runtime.keep(
					EagerCall.once(this.runtime, "VarHandleOp", this.runtime.defaultDevice(), attributes, List.of(), 1)
						.get(0));
		});
		if (present == null) {
			try (EagerHandle value = first.get()) {
				write(handle, variable.type(), value);
			}
			this.live.put(variable.name(), variable);
		}
		return handle;
	}

	private void write(EagerHandle variable, DType type, EagerHandle value) {
		EagerCall.once(this.runtime, "AssignVariableOp", "", Attrs.map("dtype", type.dataType()),
				List.of(variable, value), 0);
	}

}
