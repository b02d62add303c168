package io.tensorflux.autoconfigure;

import org.springframework.context.SmartLifecycle;

import io.tensorflux.protocol.spi.ServedModels;

/** Has the protocols drain while the servers shut down. */
final class DrainLifecycle implements SmartLifecycle {

	private final ServedModels models;

	private final ShutdownPeriod period;

	private volatile boolean running;

	DrainLifecycle(ServedModels models, ShutdownPeriod period) {
		this.models = models;
		this.period = period;
	}

	@Override
	public void start() {
		this.models.resume();
		this.running = true;
	}

	@Override
	public void stop() {
		this.running = false;
		this.models.drainWithin(this.period.forCalls());
	}

	@Override
	public boolean isRunning() {
		return this.running;
	}

	/** The web server goes on while its context is paused, so the protocols must too. */
	@Override
	public boolean isPauseable() {
		return false;
	}

	@Override
	public int getPhase() {
		return ShutdownPeriod.PHASE;
	}

}
