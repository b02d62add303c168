package io.tensorflux.internal.capi;

import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.util.ArrayDeque;
import java.util.Deque;

import com.sun.management.HotSpotDiagnosticMXBean;

/**
 * Has the JVM give back the heap that a load or a burst made it take. G1 does that only
 * at the end of a marking cycle, which a quiet process never starts. {@code System.gc()}
 * would stop all threads, so this turns on G1's periodic collection for a few seconds
 * instead. That runs beside the application, starts only if nothing else has caused a
 * collection for a while, and keeps to {@code -Xms}. Options that the user has set stay.
 */
final class JavaHeap {

	private static final System.Logger LOG = System.getLogger(JavaHeap.class.getName());

	private static final int STEPS = 10;

	/** By this step a cycle has shown how much of the heap is in use. */
	private static final int STEP_AFTER_A_CYCLE = 3;

	/** About three times what an idle server has in its heap. */
	private static final long SMALL_HEAP = 96 << 20;

	private static final long LARGE_HEAP = 384 << 20;

	private static final int LEAST_FREE_PERCENT = 10;

	private static final int USUAL_FREE_PERCENT = 70;

	private final Deque<Runnable> restorations = new ArrayDeque<>();

	private int step = STEPS;

	void startShrinking() {
		stopShrinking();
		this.step = 0;
		change("G1PeriodicGCInterval", 0, 499);
	}

	/** Is called twice a second, and tells whether the shrinking has just ended. */
	boolean advance() {
		boolean ends = this.step == STEPS - 1;
		this.step = Math.min(this.step + 1, STEPS);
		if (this.step == STEP_AFTER_A_CYCLE && !this.restorations.isEmpty()) {
			tighten();
		}
		else if (this.step == STEPS) {
			stopShrinking();
		}
		return ends;
	}

	void stopShrinking() {
		while (!this.restorations.isEmpty()) {
			this.restorations.pop().run();
		}
	}

	/**
	 * G1 keeps over three times what is in use, and counts the garbage that lies among
	 * old objects as in use. A heap with much more in it is the application's own affair.
	 */
	private void tighten() {
		long used = Runtime.getRuntime().totalMemory() - Runtime.getRuntime().freeMemory();
		long freePercent = Math.max(LEAST_FREE_PERCENT, 100 - 100 * used / SMALL_HEAP);
		if (used < LARGE_HEAP && freePercent < USUAL_FREE_PERCENT) {
			change("MinHeapFreeRatio", 40, 0);
			change("MaxHeapFreeRatio", USUAL_FREE_PERCENT, freePercent);
		}
	}

	private void change(String option, long usual, long value) {
		if (replace(option, usual, value)) {
			this.restorations.push(() -> replace(option, value, usual));
		}
	}

	private static synchronized boolean replace(String option, long expected, long value) {
		try {
			HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
			if (jvm != null && jvm.getVMOption("UseG1GC").getValue().equals("true")
					&& jvm.getVMOption(option).getValue().equals(Long.toString(expected))) {
				jvm.setVMOption(option, Long.toString(value));
				return true;
			}
		}
		catch (IllegalArgumentException refused) {
			LOG.log(Level.DEBUG, "This JVM cannot be asked to shrink its heap", refused);
		}
		return false;
	}

}
