package io.tensorflux.internal.function;

import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import org.tensorflow.op.Ops;

import io.tensorflux.ConfigurationException;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.trace.EagerScope;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.CallListener;

/** The functions of one context by name, and the settings that they share. */
public final class FunctionRegistry {

	final NativeRuntime runtime;

	final CallListener listener;

	final boolean runEagerly;

	final int maxTraces;

	private final String defaultDevice;

	private final ConcurrentMap<String, DefaultTracedFunction> functions = new ConcurrentSkipListMap<>();

	/** Also those that lost their name to another, so that a reset reaches them. */
	private final Set<TraceCache> caches = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

	public FunctionRegistry(NativeRuntime runtime, CallListener listener, String defaultDevice, boolean runEagerly,
			int maxTraces) {
		this.runtime = runtime;
		this.listener = listener;
		this.defaultDevice = defaultDevice;
		this.runEagerly = runEagerly;
		this.maxTraces = maxTraces;
	}

	/** Registers a function without tracing it. */
	public DefaultTracedFunction register(Definition definition) {
		DefaultTracedFunction function = create(definition, true);
		if (this.functions.putIfAbsent(definition.name(), function) != null) {
			throw new ConfigurationException("There is already a function named '" + definition.name() + "'.",
					"Give one of them another name, or remove the first.");
		}
		return function;
	}

	/** Makes a function that has no entry under its name. */
	public DefaultTracedFunction unlisted(Definition definition) {
		return create(definition, false);
	}

	public List<TracedFunction> list() {
		return List.copyOf(this.functions.values());
	}

	public DefaultTracedFunction get(String name) {
		DefaultTracedFunction function = this.functions.get(name);
		if (function == null) {
			throw new UnknownNameException("There is no function '" + name + "'.", this.functions.keySet());
		}
		return function;
	}

	public boolean has(String name) {
		return this.functions.containsKey(name);
	}

	public boolean remove(String name) {
		DefaultTracedFunction function = this.functions.remove(name);
		if (function != null) {
			function.cache.clear();
			function.cache.swapCheck.unwatchAll();
		}
		return function != null;
	}

	public void clear() {
		this.functions.clear();
		Arrays.stream(this.caches.toArray(new TraceCache[0])).forEach(cache -> {
			cache.clear();
			cache.swapCheck.unwatchAll();
		});
	}

	/** Runs code in an eager scope and reads what it returns. */
	public Tensors eager(String device, CallControl control, Function<Ops, ? extends @Nullable Object> code) {
		return EagerScope.run(this.runtime, device.isEmpty() ? this.defaultDevice : device, control, scope -> {
			Structure results = new Structure(scope.ops(), code.apply(scope.ops()));
			return Tensors.of(results.names(), results.values().stream().map(scope::read).toList());
		});
	}

	/** Gives a function that was removed its name back, if that is still free. */
	void revive(DefaultTracedFunction function) {
		this.functions.putIfAbsent(function.name(), function);
	}

	String device(Definition definition) {
		return definition.device().isEmpty() ? "" : this.runtime.requireDevice(definition.device());
	}

	private DefaultTracedFunction create(Definition definition, boolean listed) {
		String device = device(definition);
		TraceCache cache = new TraceCache(this, definition, device.isEmpty() ? this.defaultDevice : device);
		this.caches.add(cache);
		return new DefaultTracedFunction(this, definition, cache, listed);
	}

	/** The context, as this package sees it. */
	public interface Owner {

		FunctionRegistry registry();

	}

}
