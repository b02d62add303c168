package io.tensorflux.internal.capi;

import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Platform;

/**
 * Has the calling thread treat floats below 1e-38 as zero while it runs a graph, as
 * TensorFlow's own threads do. Otherwise a value such as the logarithm of a tiny
 * probability would depend on which thread ran the call. Java needs the usual mode, so
 * the thread must switch back before it does anything else.
 */
final class Subnormals {

	/** The bits of x86-64's MXCSR register, which is the second int of glibc's mode. */
	private static final long X86_FLUSH = 0x8040L << Integer.SIZE;

	/** The bit of Arm's FPCR register, which is the whole of glibc's mode. */
	private static final long ARM_FLUSH = 1 << 24;

	/** Holds the usual mode, and then the one that flushes. */
	private static final Memory MODES = new Memory(2 * Long.BYTES);

	/** JNA passes an address faster as a number than as a pointer. */
	private static final Object[] USUAL = { Memory.nativeValue(MODES) };

	private static final Object[] FLUSHING = { Memory.nativeValue(MODES) + Long.BYTES };

	/** JNA's direct mapping is a little faster, but never lets go of our class loader. */
	private static final Function SET_MODE = Function.getFunction(Platform.MATH_LIBRARY_NAME, "fesetmode");

	static {
		Function.getFunction(Platform.MATH_LIBRARY_NAME, "fegetmode").invokeInt(USUAL);
		MODES.setLong(Long.BYTES, MODES.getLong(0) | (Platform.isIntel() ? X86_FLUSH : ARM_FLUSH));
	}

	private Subnormals() {
	}

	static void flushToZero() {
		SET_MODE.invokeVoid(FLUSHING);
	}

	static void restore() {
		SET_MODE.invokeVoid(USUAL);
	}

}
