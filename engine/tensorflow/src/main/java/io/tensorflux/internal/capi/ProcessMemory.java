package io.tensorflux.internal.capi;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import com.sun.management.VMOption;
import org.bytedeco.javacpp.Pointer;

/**
 * How much memory this process has, and how much it may have. The limit is the
 * container's or the machine's, unless {@code -XX:MaxRAM} states another. Limits on the
 * process's data and address space, as {@code prlimit} sets them, count too.
 */
final class ProcessMemory {

	static final long LIMIT = limit();

	private static final String USAGE = "/proc/self/statm";

	/** Whether the system tells the process's own pages from those of mapped files. */
	static final boolean IS_DETAILED = Files.isReadable(Path.of(USAGE)) && CLibrary.tryCall(CLibrary::pageSize);

	/**
	 * What stays free for the pages of the libraries' code, which the system would
	 * otherwise drop and read again, and for the small allocations that nobody checks.
	 */
	private static final long HEADROOM = Math.min(LIMIT / 8, 256 << 20) + LIMIT / 32;

	/**
	 * Code does not count against a limit on data, and is in the address space already.
	 */
	private static final long MAPPING_HEADROOM = 64 << 20;

	private static final long PAGE = IS_DETAILED ? CLibrary.pageSize() : 0;

	private static final long DATA_LIMIT = processLimit("data size");

	private static final long ADDRESS_LIMIT = processLimit("address space");

	private static final long FIRST_HEAP = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getInit();

	private ProcessMemory() {
	}

	/** Returns the resident memory, without mapped files where the system tells. */
	static long used() {
		return IS_DETAILED ? usage().own() : Pointer.physicalBytes();
	}

	/** Returns how much more the process can safely take, which may be below zero. */
	static long room() {
		if (!IS_DETAILED) {
			return LIMIT - HEADROOM - used();
		}
		Usage usage = usage();
		return Math.min(LIMIT - HEADROOM - usage.own(),
				Math.min(DATA_LIMIT - usage.data(), ADDRESS_LIMIT - usage.addresses()) - MAPPING_HEADROOM);
	}

	/**
	 * Returns the part of the room that the heap and small calls may yet need. Many
	 * applications allow a heap that they never fill, so at most a quarter of the limit
	 * is kept for it.
	 */
	static long reserve() {
		Runtime heap = Runtime.getRuntime();
		// The pages of a heap that has had to grow are resident already.
		long filled = heap.totalMemory() - ((heap.totalMemory() > FIRST_HEAP) ? 0 : heap.freeMemory());
		long limit = Math.min(LIMIT, Math.min(DATA_LIMIT, ADDRESS_LIMIT));
		return Math.min(heap.maxMemory() - filled, limit / 4) + limit / 16;
	}

	private static Usage usage() {
		String[] pages = read(USAGE).split(" ", -1);
		return new Usage(PAGE * (Long.parseLong(pages[1]) - Long.parseLong(pages[2])), PAGE * Long.parseLong(pages[5]),
				PAGE * Long.parseLong(pages[0]));
	}

	private static long limit() {
		try {
			HotSpotDiagnosticMXBean jvm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
			VMOption stated = (jvm != null) ? jvm.getVMOption("MaxRAM") : null;
			if (stated != null && stated.getOrigin() != VMOption.Origin.DEFAULT
					&& stated.getOrigin() != VMOption.Origin.ERGONOMIC) {
				return Long.parseLong(stated.getValue());
			}
		}
		catch (IllegalArgumentException absent) {
			// This JVM has no such option.
		}
		return ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
	}

	private static long processLimit(String name) {
		Matcher soft = Pattern.compile("Max " + name + " +(\\d{1,18}) ")
			.matcher(IS_DETAILED ? read("/proc/self/limits") : "");
		return soft.find() ? Long.parseLong(soft.group(1)) : Long.MAX_VALUE;
	}

	/** Unlike a channel, this stream also works on a thread that has been interrupted. */
	private static String read(String file) {
		try (InputStream text = new FileInputStream(file)) {
			return new String(text.readNBytes(2048), StandardCharsets.US_ASCII);
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
	}

	private record Usage(long own, long data, long addresses) {
	}

}
