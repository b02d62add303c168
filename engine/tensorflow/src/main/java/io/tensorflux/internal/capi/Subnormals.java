package io.tensorflux.internal.capi;

import java.util.Objects;

import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Native;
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

	private static final long USUAL = Memory.nativeValue(MODES);

	private static final long FLUSHING = USUAL + Long.BYTES;

	/**
	 * A direct mapping saves a tenth of a small call, but JNA never lets go of the mapped
	 * class. That is harmless only where JNA's class loader is ours anyway.
	 */
	private static final boolean IS_MAPPED = Objects.equals(Native.class.getClassLoader(),
			Subnormals.class.getClassLoader());

	private static final Function SET_MODE = Function.getFunction(Platform.MATH_LIBRARY_NAME, "fesetmode");

	static {
		if (IS_MAPPED) {
			Native.register(Subnormals.class, Platform.MATH_LIBRARY_NAME);
		}
		Function.getFunction(Platform.MATH_LIBRARY_NAME, "fegetmode").invokeVoid(new Object[] { USUAL });
		MODES.setLong(Long.BYTES, MODES.getLong(0) | (Platform.isIntel() ? X86_FLUSH : ARM_FLUSH));
	}

	private Subnormals() {
	}

	static void flushToZero() {
		setMode(FLUSHING);
	}

	static void restore() {
		setMode(USUAL);
	}

	private static void setMode(long address) {
		if (IS_MAPPED) {
			fesetmode(address);
		}
		else {
			SET_MODE.invokeVoid(new Object[] { address });
		}
	}

	private static native int fesetmode(long address);

}
