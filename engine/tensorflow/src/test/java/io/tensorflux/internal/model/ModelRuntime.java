package io.tensorflux.internal.model;

import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.List;

import io.tensorflux.DeviceOptions;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.internal.call.CallListeners;
import io.tensorflux.internal.capi.ConfigProtos;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.threads.BoundedThreads;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.ManagedContext;

/** A real runtime that loads models, with just as much of a context as that needs. */
public final class ModelRuntime {

	private static final ImportableSignature.OpsImporter NO_TRACER = (tf, signature, arguments) -> {
		throw new AssertionError("Tests that apply a model belong in engine/tracing");
	};

	private final CallListeners listeners = new CallListeners();

	private final BoundedThreads threads = new BoundedThreads(true);

	private final SessionOptions options;

	private final NativeRuntime runtime;

	public ModelRuntime(SessionOptions options) {
		this.options = options;
		this.runtime = new NativeRuntime((ManagedContext) Proxy.newProxyInstance(getClass().getClassLoader(),
				new Class<?>[] { ManagedContext.class }, (proxy, method, arguments) -> answer(method)));
	}

	private Object answer(Method method) {
		return switch (method.getName()) {
			case "threads" -> this.threads;
			case "listener" -> this.listeners;
			case "sessionOptions" -> this.options;
			case "deviceOptions" -> DeviceOptions.defaults();
			case "config" -> ConfigProtos.build(this.options, DeviceOptions.defaults(), List.of());
			case "devices" -> this.runtime.devices();
			default -> throw new AssertionError("The runtime is not expected to call " + method);
		};
	}

	public ModelVersion load(Path location) {
		return LoadedModel.loadLatest(this.runtime, location, NO_TRACER);
	}

	public LoadedVersion load(String name, Path location, LoadOptions loadOptions) {
		return LoadedModel.load(this.runtime, name, location, loadOptions, NO_TRACER);
	}

	void addListener(CallListener listener) {
		this.listeners.add(listener);
	}

	public SessionOptions sessionOptions() {
		return this.options;
	}

	public long liveObjects() {
		return this.runtime.liveObjects();
	}

	public void close() {
		this.runtime.close();
		this.threads.close();
	}

}
