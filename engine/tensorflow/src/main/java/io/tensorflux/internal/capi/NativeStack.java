package io.tensorflux.internal.capi;

import java.util.stream.Stream;

import com.sun.jna.Memory;
import com.sun.jna.Pointer;

/** Reads the calling thread's native frames, in a library that keeps frame pointers. */
final class NativeStack {

	private static final int DEPTH = 6;

	/** A pointer that leads further than this is not taken for a frame. */
	private static final long LARGEST_FRAME = 4096;

	private NativeStack() {
	}

	/**
	 * Tells whether the symbol of one of the nearest callers starts in such a way. It
	 * takes milliseconds. On x86-64 and on Arm, a frame starts with the address of its
	 * caller's frame, and then has the address to return to.
	 */
	static boolean hasCaller(long innermostFrame, String... symbols) {
		try (Memory info = new Memory(4L * Long.BYTES)) {
			long frame = innermostFrame;
			for (int depth = 0; depth < DEPTH && frame != 0; depth++) {
				long[] words = new Pointer(frame).getLongArray(0, 2);
				Pointer name = (CLibrary.function("dladdr").invokeInt(new Object[] { words[1], info }) != 0)
						? info.getPointer(2L * Long.BYTES) : null;
				if (name != null && Stream.of(symbols).anyMatch(name.getString(0)::startsWith)) {
					return true;
				}
				frame = (words[0] > frame && words[0] - frame <= LARGEST_FRAME) ? words[0] : 0;
			}
			return false;
		}
	}

}
