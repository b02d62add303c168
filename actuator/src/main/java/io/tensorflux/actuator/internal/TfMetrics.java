package io.tensorflux.actuator.internal;

import java.util.function.Supplier;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.serving.spi.observation.CallObservations;
import io.tensorflux.spi.ManagedContext;

/** Publishes what a context's functions do, and the native memory that it holds. */
public final class TfMetrics implements MeterBinder {

	private final ManagedContext context;

	private final Supplier<ModelRepository> repository;

	private final Supplier<CallObservations> observations;

	/** The observations give each call's timer its name and tags. */
	public TfMetrics(TfContext context, Supplier<ModelRepository> repository, Supplier<CallObservations> observations) {
		this.observations = observations;
		this.context = ManagedContext.of(context);
		this.repository = repository;
	}

	@Override
	public void bindTo(MeterRegistry registry) {
		CallMeters calls = new CallMeters(registry);
		this.context.addListener(calls);
		this.observations.get().addEndListener(calls);
		bytes("tensorflux.native.memory", this.context::modelBytes).tag("holder", "models")
			.description("Weights held outside the heap")
			.register(registry);
		bytes("tensorflux.native.memory", () -> this.context.variables().stream().mapToLong(Descriptions::bytes).sum())
			.tag("holder", "variables")
			.description("Weights held outside the heap")
			.register(registry);
		bytes("tensorflux.native.resident", this.context::residentBytes)
			.description("Resident size of the whole process")
			.register(registry);
		Gauge.builder("tensorflux.native.objects", this.context::liveObjects)
			.description("Native sessions, handles and functions that are alive")
			.register(registry);
		Gauge.builder("tensorflux.stuck", () -> StuckWork.find(this.context, this.repository.get()).size())
			.description("Calls and loads that should have stopped, and that TensorFlow cannot stop")
			.register(registry);
		Gauge.builder("tensorflux.storage.faults", () -> this.repository.get().storageFaults().size())
			.description("Model folders that are missing, emptied or unreadable")
			.register(registry);
	}

	private static Gauge.Builder<Supplier<Number>> bytes(String name, Supplier<Number> value) {
		return Gauge.builder(name, value).baseUnit(BaseUnits.BYTES);
	}

}
