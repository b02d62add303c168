package io.tensorflux.serving.spi;

import java.util.function.Consumer;

/**
 * One call that has been decoded and holds its version. It can be started or awaited
 * once.
 */
public interface Invocation {

	/**
	 * Queues the call, and never blocks. The callback runs exactly once: on this thread
	 * if the call is refused, and otherwise on one that it may block.
	 */
	void start(Consumer<CallResult> callback);

	/** Blocks until the call has ended. An interrupt cancels it, and stays set. */
	CallResult await();

	/**
	 * Tells whether {@link #await} would skip the queue. It does when a worker has
	 * nothing to offer: there is no deadline to keep, nobody to share a batch with, and
	 * no other chunk that could run meanwhile.
	 */
	boolean runsOnCallingThread();

	/**
	 * Ends the call with {@code CANCELLED}, unless it has ended. Waiting work is dropped,
	 * and a loop or wait that runs for it alone is stopped. Any thread may do this.
	 */
	void cancel();

}
