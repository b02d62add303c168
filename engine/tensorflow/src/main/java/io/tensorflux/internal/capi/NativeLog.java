package io.tensorflux.internal.capi;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Supplier;

import com.sun.jna.Pointer;

import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.spi.ContextThreads;

/**
 * Passes the lines of native libraries on to the application's logging.
 * <p>
 * A line arrives on the thread of a call, under a lock of its library. So nothing here
 * waits: the appenders run on another thread, and lines that they cannot take are
 * dropped. Each place in a library's source is heard once a minute, so callers cannot
 * flood the log.
 */
public final class NativeLog {

	private static final System.Logger LOG = System.getLogger("io.tensorflux.native");

	private static final long QUIET_NANOS = Duration.ofMinutes(1).toNanos();

	private static final int MAX_WAITING = 256;

	private static final int MAX_TEXT_BYTES = 4000;

	private static final Executor APPENDER = ContextThreads.withoutContext().pool("native-log", 1, MAX_WAITING);

	/** A library's source has only so many places, which bounds this map. */
	private static final Map<String, Repeats> REPEATS = new ConcurrentHashMap<>();

	private NativeLog() {
	}

	/**
	 * Logs a line.
	 * @param place the library, and where in its source the line comes from
	 * @param isHarmless whether that place never sees a caller's values. Otherwise the
	 * text is not even read, unless the operator has asked for values.
	 */
	public static void report(Level level, String place, boolean isHarmless, Supplier<String> text) {
		long leftOut = REPEATS.computeIfAbsent(place, first -> new Repeats()).admit();
		if ((leftOut < 0 && !ErrorText.logsValues()) || !LOG.isLoggable(level)) {
			return;
		}
		String line = place + ": "
				+ ((isHarmless || ErrorText.logsValues()) ? text.get().replaceAll("\\p{Cntrl}+", " ").strip()
						: "It logged a line. " + ErrorText.WITHHELD)
				+ ((leftOut > 0 && !ErrorText.logsValues()) ? " (" + leftOut + " more since the last one)" : "");
		try {
			APPENDER.execute(() -> LOG.log(level, line));
		}
		catch (RejectedExecutionException full) {
			// A call must not wait for a slow appender.
		}
	}

	/**
	 * Writes the reason for an abort, which follows at once. It bypasses the appenders
	 * and {@code System.err}, since they may buffer or be blocked.
	 */
	public static void lastWords(String place, String text) {
		try {
			new FileOutputStream(FileDescriptor.err).write(
					(place + " ends the process: " + text + System.lineSeparator()).getBytes(StandardCharsets.UTF_8));
		}
		catch (IOException closed) {
			// There is nowhere else to say it.
		}
	}

	/** Reads the start of a native text, which may be as long as a whole request. */
	static String read(Pointer text, long length) {
		return (length <= 0) ? ""
				: new String(text.getByteArray(0, (int) Math.min(length, MAX_TEXT_BYTES)), StandardCharsets.UTF_8);
	}

	private static final class Repeats {

		private long quietUntil = System.nanoTime();

		private long leftOut;

		/**
		 * Returns how many lines were left out before this one, or -1 to leave it out.
		 */
		synchronized long admit() {
			long now = System.nanoTime();
			if (now - this.quietUntil < 0) {
				this.leftOut++;
				return -1;
			}
			long before = this.leftOut;
			this.leftOut = 0;
			this.quietUntil = now + QUIET_NANOS;
			return before;
		}

	}

}
