package io.tensorflux.autoconfigure;

import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;

import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ApplicationListener;
import org.springframework.context.event.ContextRefreshedEvent;

import io.tensorflux.VersionStatus;
import io.tensorflux.internal.call.CallListeners;

/**
 * Publishes each change of a version's status. Those of start-up are held back until the
 * application's listeners exist.
 */
final class ModelEvents implements Consumer<VersionStatus>, ApplicationListener<ContextRefreshedEvent> {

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
				CallListeners.tell(List.of(next), this.publisher::publishEvent);
			}
		}
		while (this.turns.decrementAndGet() > 0);
	}

}
