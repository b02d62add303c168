package io.tensorflux.internal.capi;

/**
 * Switches the calling thread to the mode of {@link Subnormals} and back, where it can.
 */
public final class FloatMode {

	/**
	 * Only Linux's C library lets a thread change its floating-point mode in one call.
	 */
	private static final boolean CAN_CHANGE = System.getProperty("os.name").equals("Linux")
			&& CLibrary.tryCall(() -> Subnormals.restore());

	private FloatMode() {
	}

	public static boolean canChange() {
		return CAN_CHANGE;
	}

	/** Pair it with {@link #restore()}, with only a native call between the two. */
	public static void flushSubnormals() {
		if (CAN_CHANGE) {
			Subnormals.flushToZero();
		}
	}

	public static void restore() {
		if (CAN_CHANGE) {
			Subnormals.restore();
		}
	}

}
