package io.tensorflux.actuator.internal;

import java.util.function.Supplier;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.context.DefaultContext;

/** Publishes what a context's functions do, and the native memory that it holds. */
public final class TfMetrics implements MeterBinder {

	private final DefaultContext context;

	private final Supplier<ModelRepository> repository;

	public TfMetrics(TfContext context, Supplier<ModelRepository> repository) {
		this.context = DefaultContext.of(context);
		this.repository = repository;
	}

	@Override
	public void bindTo(MeterRegistry registry) {
		this.context.addListener(new CallMeters(registry));
		NativeRuntime runtime = this.context.runtime();
		bytes("tensorflux.native.memory", runtime::modelBytes).tag("holder", "models")
			.description("Weights held outside the heap")
			.register(registry);
		bytes("tensorflux.native.memory", () -> this.context.variables().stream().mapToLong(Descriptions::bytes).sum())
			.tag("holder", "variables")
			.description("Weights held outside the heap")
			.register(registry);
		bytes("tensorflux.native.resident", NativeRuntime::residentBytes)
			.description("Resident size of the whole process")
			.register(registry);
		Gauge.builder("tensorflux.native.objects", runtime::liveObjects)
			.description("Native sessions, handles and functions that are alive")
			.register(registry);
		Gauge.builder("tensorflux.storage.faults", () -> this.repository.get().storageFaults().size())
			.description("Model folders that are missing, emptied or unreadable")
			.register(registry);
	}

	private static Gauge.Builder<Supplier<Number>> bytes(String name, Supplier<Number> value) {
		return Gauge.builder(name, value).baseUnit(BaseUnits.BYTES);
	}

}
