package io.tensorflux.server;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.availability.ApplicationAvailabilityBean;
import org.springframework.boot.availability.AvailabilityState;
import org.springframework.boot.availability.ReadinessState;

import io.tensorflux.ModelRepository;

/**
 * Keeps the server from being ready until it serves a model. A rolling deployment would
 * otherwise replace servers that answer with one that cannot. The probes of Actuator,
 * HTTP and gRPC all ask this bean.
 */
final class ServerAvailability extends ApplicationAvailabilityBean {

	private final ObjectProvider<ModelRepository> repository;

	/**
	 * Only an operator unloads the last model, and must then be able to reach the server
	 * to load another.
	 */
	private volatile boolean hasServed;

	ServerAvailability(ObjectProvider<ModelRepository> repository) {
		this.repository = repository;
	}

	@Override
	public <S extends AvailabilityState> @Nullable S getState(Class<S> stateType) {
		S state = super.getState(stateType);
		if (state != ReadinessState.ACCEPTING_TRAFFIC || this.hasServed) {
			return state;
		}
		if (this.repository.getObject().models().isEmpty()) {
			return stateType.cast(ReadinessState.REFUSING_TRAFFIC);
		}
		this.hasServed = true;
		return state;
	}

}
