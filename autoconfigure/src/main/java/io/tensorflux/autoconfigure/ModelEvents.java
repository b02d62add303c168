package io.tensorflux.autoconfigure;

import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;

import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.ContextRefreshedEvent;

/**
 * Publishes each change of a version's status, and each step of a rollout. Those of
 * start-up are held back until the application's listeners exist.
 */
@Lazy(false)
final class ModelEvents implements ApplicationListener<ContextRefreshedEvent> {

	private static final System.Logger LOG = System.getLogger(ModelEvents.class.getName());

	private final ApplicationEventPublisher publisher;

	private final Queue<Object> pending = new ConcurrentLinkedQueue<>();

	private final AtomicInteger requests = new AtomicInteger();

	private volatile boolean started;

	ModelEvents(ApplicationEventPublisher publisher) {
		this.publisher = publisher;
	}

	void publish(Object event) {
		this.pending.add(event);
		publishPending();
	}

	@Override
	public void onApplicationEvent(ContextRefreshedEvent event) {
		this.started = true;
		publishPending();
	}

	/** The first thread to arrive publishes for the others too, so that none waits. */
	private void publishPending() {
		if (!this.started || this.requests.getAndIncrement() > 0) {
			return;
		}
		do {
			for (Object next = this.pending.poll(); next != null; next = this.pending.poll()) {
				try {
					this.publisher.publishEvent(next);
				}
				catch (RuntimeException broken) {
					LOG.log(Level.WARNING, "A listener failed", broken);
				}
			}
		}
		while (this.requests.decrementAndGet() > 0);
	}

}
