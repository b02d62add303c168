package io.tensorflux.kafka.internal;

import java.util.List;

import org.springframework.context.SmartLifecycle;

/**
 * Starts the pipelines once the application is up, and stops them before its models
 * close.
 */
public final class Pipelines implements SmartLifecycle {

	final List<Pipeline> all;

	private volatile boolean running;

	public Pipelines(List<Pipeline> all) {
		this.all = List.copyOf(all);
	}

	@Override
	public void start() {
		this.all.forEach(Pipeline::start);
		this.running = true;
	}

	@Override
	public void stop() {
		this.running = false;
		this.all.forEach(Pipeline::stop);
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

}
