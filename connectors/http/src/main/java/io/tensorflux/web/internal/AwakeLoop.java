package io.tensorflux.web.internal;

import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;

import reactor.netty.Connection;

import org.springframework.http.server.reactive.AbstractServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpRequest;

/**
 * Keeps Netty's event loop from sleeping while a lone request is at its worker, since
 * waking it takes as long as a small model does. The loop goes on serving its other
 * connections.
 */
final class AwakeLoop implements Runnable {

	/** An answer that takes longer gains too little. */
	private static final long PATIENCE_NANOS = 300_000;

	private final long start = System.nanoTime();

	private final ScheduledExecutorService loop;

	private final BooleanSupplier answered;

	AwakeLoop(ScheduledExecutorService loop, BooleanSupplier answered) {
		this.loop = loop;
		this.answered = answered;
	}

	/** Does nothing on another server than Reactor Netty. */
	static void keep(ServerHttpRequest request, Exchange exchange) {
		if (request instanceof AbstractServerHttpRequest own
				&& own.<Object>getNativeRequest() instanceof Connection connection) {
			ScheduledExecutorService loop = connection.channel().eventLoop();
			loop.execute(new AwakeLoop(loop, exchange::isClosed));
		}
	}

	/**
	 * A scheduled task, unlike a plain one, lets the loop poll its sockets in between. It
	 * yields, since the worker may have been put on the same core.
	 */
	@Override
	@SuppressWarnings({ "FutureReturnValueIgnored", "ThreadPriorityCheck" })
	public void run() {
		if (!this.answered.getAsBoolean() && System.nanoTime() - this.start < PATIENCE_NANOS) {
			Thread.yield();
			this.loop.schedule(this, 0, TimeUnit.NANOSECONDS);
		}
	}

}
