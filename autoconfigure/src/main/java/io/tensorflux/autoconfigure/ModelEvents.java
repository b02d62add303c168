package io.tensorflux.autoconfigure;

import java.lang.System.Logger.Level;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;

import io.tensorflux.VersionStatus;

/**
 * Publishes each change of a version's status. Those of start-up are held back until the
 * application's listeners exist.
 */
final class ModelEvents implements Consumer<VersionStatus>, ApplicationListener<ContextRefreshedEvent> {

	private static final System.Logger LOG = System.getLogger(ModelEvents.class.getName());

	private final ApplicationEventPublisher publisher;

	private final Queue<VersionStatus> pending = new ConcurrentLinkedQueue<>();

	private final AtomicInteger turns = new AtomicInteger();

	private volatile boolean started;

	ModelEvents(ApplicationEventPublisher publisher) {
		this.publisher = publisher;
	}

	@Override
	public void accept(VersionStatus status) {
		this.pending.add(status);
		publish();
	}

	@Override
	public void onApplicationEvent(ContextRefreshedEvent event) {
		this.started = true;
		publish();
	}

	/** One thread at a time publishes, in order, and no other waits for it. */
	private void publish() {
		if (!this.started || this.turns.getAndIncrement() > 0) {
			return;
		}
		do {
			for (VersionStatus next = this.pending.poll(); next != null; next = this.pending.poll()) {
				try {
					this.publisher.publishEvent(next);
				}
				catch (RuntimeException broken) {
					LOG.log(Level.WARNING, "A listener failed", broken);
				}
			}
		}
		while (this.turns.decrementAndGet() > 0);
	}

}
