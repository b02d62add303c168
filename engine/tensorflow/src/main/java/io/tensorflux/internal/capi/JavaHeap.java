package io.tensorflux.internal.capi;

import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;

import com.sun.management.HotSpotDiagnosticMXBean;

/**
 * Has the JVM give back the heap that a load or a burst made it take. G1 does that only
 * at the end of a marking cycle, which a quiet process never starts. {@code System.gc()}
 * would stop all threads, so this turns on G1's periodic collection for a few seconds
 * instead. That runs beside the application, starts only if nothing else has caused a
 * collection for a while, and keeps to {@code -Xms}. Other collectors ignore it.
 */
final class JavaHeap {

	private static final System.Logger LOG = System.getLogger(JavaHeap.class.getName());

	private static final String INTERVAL = "G1PeriodicGCInterval";

	private static final String OFF = "0";

	private static final String ON = "499";

	private JavaHeap() {
	}

	/** An interval that the user has set stays as it is. */
	static synchronized void setShrinking(boolean shrinks) {
		try {
			HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
			if (jvm != null && jvm.getVMOption(INTERVAL).getValue().equals(shrinks ? OFF : ON)) {
				jvm.setVMOption(INTERVAL, shrinks ? ON : OFF);
			}
		}
		catch (IllegalArgumentException absent) {
			LOG.log(Level.DEBUG, "This JVM cannot be asked to shrink its heap", absent);
		}
	}

}
