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
import io.tensorflux.internal.setup.ContextFactory;
import io.tensorflux.internal.trace.EagerScope;
import io.tensorflux.spi.CallControl;

/** The functions of one context by name, and the settings that they share. */
public final class FunctionRegistry {

	final NativeRuntime runtime;

	final ContextFactory.Options options;

	final String defaultDevice;

	final ConcurrentMap<String, DefaultTracedFunction> functions = new ConcurrentSkipListMap<>();

	/** The traces of all functions, also of unlisted ones, so that a reset frees them. */
	private final Set<TraceCache> caches = Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

	public FunctionRegistry(NativeRuntime runtime, ContextFactory.Options options) {
		this.runtime = runtime;
		this.defaultDevice = runtime.defaultDevice();
		this.options = options;
	}

	/** Registers a function without tracing it. */
	public DefaultTracedFunction register(FunctionDefinition definition) {
		DefaultTracedFunction function = unlisted(definition);
		function.cache.listed = function;
		if (this.functions.putIfAbsent(definition.name(), function) != null) {
			throw new ConfigurationException("There is already a function named '" + definition.name() + "'.",
					"Give one of them another name, or remove the first.");
		}
		return function;
	}

	/** Makes a function that has no entry under its name. */
	public DefaultTracedFunction unlisted(FunctionDefinition definition) {
		TraceCache cache = new TraceCache(this, definition);
		this.caches.add(cache);
		return new DefaultTracedFunction(cache, List.of());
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
			function.cache.remove();
		}
		return function != null;
	}

	public void clear() {
		this.functions.clear();
		Arrays.stream(this.caches.toArray(new TraceCache[0])).forEach(TraceCache::remove);
	}

	/** Runs code in an eager scope and reads what it returns. */
	public Tensors eager(String device, CallControl control, Function<Ops, ? extends @Nullable Object> code) {
		return EagerScope.run(this.runtime, device.isEmpty() ? this.defaultDevice : device, control, scope -> {
			ResultStructure results = new ResultStructure(scope.ops(), code.apply(scope.ops()));
			return Tensors.of(results.names(), results.values.stream().map(scope::read).toList());
		});
	}

}
