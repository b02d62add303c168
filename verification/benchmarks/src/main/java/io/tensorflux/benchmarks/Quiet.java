package io.tensorflux.benchmarks;

import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Waits until no other thread of this process runs. ONNX Runtime's threads spin after a
 * call, and our audit repeats calls in the background, and neither may slow the next
 * side.
 */
final class Quiet {

	private static final File THREADS = new File("/proc/self/task");

	/** The looks span more than the 5 ms for which a waiting audit sleeps. */
	private static final int QUIET_LOOKS = 4;

	private static final long LIMIT_NANOS = TimeUnit.SECONDS.toNanos(30);

	private Quiet() {
	}

	static void await() throws InterruptedException {
		long start = System.nanoTime();
		for (int looks = 0; looks < QUIET_LOOKS;) {
			if (System.nanoTime() - start > LIMIT_NANOS) {
				throw new IllegalStateException("A thread has kept running for 30 seconds after the last call.");
			}
			Thread.sleep(2);
			File[] threads = Objects.requireNonNull(THREADS.listFiles(), "This benchmark needs Linux.");
			// The thread that looks is running too.
			looks = (Stream.of(threads).filter(Quiet::isRunning).count() > 1) ? 0 : looks + 1;
		}
	}

	private static boolean isRunning(File thread) {
		try (InputStream stat = new FileInputStream(new File(thread, "stat"))) {
			return new String(stat.readNBytes(64), StandardCharsets.ISO_8859_1).contains(") R ");
		}
		catch (IOException ended) {
			return false;
		}
	}

}
