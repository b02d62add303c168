package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketException;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;

import org.apache.commons.io.function.IOSupplier;

/** Repeats a request whose fault may pass, for up to about three seconds. */
final class Retries {

	/** A timeout, a conflict with another writer, throttling, and a server's hiccups. */
	private static final Set<Integer> PASSING = Set.of(408, 409, 429, 500, 502, 503, 504);

	private static final int ATTEMPTS = 6;

	private static final long FIRST_WAIT_MS = 100;

	private Retries() {
	}

	static <T> T run(IOSupplier<T> request) throws IOException {
		for (int attempt = 1;; attempt++) {
			try {
				return request.get();
			}
			catch (PassingFault fault) {
				if (attempt == ATTEMPTS) {
					throw new IOException(fault.getMessage());
				}
				pause(FIRST_WAIT_MS << (attempt - 1));
			}
		}
	}

	/**
	 * Returns the failure for a reply, which {@link #run} repeats if the status may pass.
	 */
	static IOException refusal(int status, String message) {
		return PASSING.contains(status) ? new PassingFault(message) : new IOException(message);
	}

	/** A broken connection is tried again. A timeout is not, as it has waited already. */
	static IOException unreachable(String server, Throwable failure) {
		String message = server + " could not be reached: " + ObjectStore.kind(failure);
		return (failure instanceof SocketException) ? new PassingFault(message) : new IOException(message);
	}

	/** The wait varies, so that writers that have collided do not collide again. */
	private static void pause(long mostMillis) throws InterruptedIOException {
		try {
			Thread.sleep(ThreadLocalRandom.current().nextLong(mostMillis / 2, mostMillis));
		}
		catch (InterruptedException closing) {
			Thread.currentThread().interrupt();
			throw new InterruptedIOException();
		}
	}

	private static final class PassingFault extends IOException {

		private static final long serialVersionUID = 1L;

		PassingFault(String message) {
			super(message);
		}

	}

}
