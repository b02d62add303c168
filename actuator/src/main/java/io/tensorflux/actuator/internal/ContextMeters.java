package io.tensorflux.actuator.internal;

import java.util.Map;
import java.util.function.Supplier;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.BaseUnits;
import io.micrometer.core.instrument.binder.MeterBinder;

import io.tensorflux.ModelRepository;
import io.tensorflux.serving.spi.CallObservations;
import io.tensorflux.spi.ManagedContext;

/** Publishes what a context's functions do, and the native memory that it holds. */
public record ContextMeters(ManagedContext context, Supplier<ModelRepository> repository,
		Supplier<CallObservations> observations) implements MeterBinder {

	@Override
	public void bindTo(MeterRegistry registry) {
		CallMeters calls = new CallMeters(registry);
		this.context.addListener(calls);
		this.observations.get().addEndListener(calls);
		Map<String, Supplier<Number>> weights = Map.of("models", this.context::modelBytes, "variables",
				() -> this.context.variables().stream().mapToLong(ContextDescriptions::bytes).sum());
		weights.forEach((holder, bytes) -> Gauge.builder("tensorflux.native.memory", bytes)
			.tag("holder", holder)
			.baseUnit(BaseUnits.BYTES)
			.description("Weights held outside the heap")
			.register(registry));
		Gauge.builder("tensorflux.native.resident", this.context::residentBytes)
			.baseUnit(BaseUnits.BYTES)
			.description("Resident size of the whole process")
			.register(registry);
		Gauge.builder("tensorflux.native.objects", this.context::liveObjects)
			.description("Native sessions, handles and functions that are alive")
			.register(registry);
		Gauge.builder("tensorflux.stuck", () -> ModelsHealth.stuckWork(this.context, this.repository.get()).size())
			.description("Calls and loads that should have stopped, and that TensorFlow cannot stop")
			.register(registry);
		Gauge.builder("tensorflux.storage.faults", () -> this.repository.get().storageFaults().size())
			.description("Model folders that are missing, emptied or unreadable")
			.register(registry);
	}

}
