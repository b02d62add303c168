package io.tensorflux.demo;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

import org.springframework.context.event.EventListener;
import org.springframework.stereotype.Component;

import io.tensorflux.monitoring.RolloutEvent;

/**
 * Keeps each step of each rollout. Tensorflux decides them, by the limits in
 * {@code application.properties}.
 */
@Component
class Rollouts {

	private final List<RolloutEvent> steps = new CopyOnWriteArrayList<>();

	@EventListener
	void on(RolloutEvent step) {
		// The first version has nothing to be compared with.
		if (step.version() > 1) {
			this.steps.add(step);
		}
	}

	List<RolloutEvent> steps() {
		return List.copyOf(this.steps);
	}

}
