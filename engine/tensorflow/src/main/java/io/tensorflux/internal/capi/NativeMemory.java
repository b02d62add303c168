package io.tensorflux.internal.capi;

import java.nio.ByteBuffer;

import org.bytedeco.javacpp.Pointer;

/** Memory outside the heap. Unlike a direct buffer's, it is freed when it is closed. */
public final class NativeMemory implements AutoCloseable {

	private final Pointer pointer;

	private final ByteBuffer buffer;

	public NativeMemory(int bytes) {
		Pointer memory = Pointer.malloc(Math.max(1, bytes));
		if (memory == null) {
			throw NativeBytes.outOfMemory(bytes);
		}
		this.pointer = memory;
		this.buffer = memory.capacity(Math.max(1, bytes)).asByteBuffer().limit(bytes);
	}

	/**
	 * Returns how much more memory the process may take, going by its container's limit.
	 */
	public static long room() {
		return ProcessMemory.room();
	}

	/**
	 * Has the C library give freed memory back to the system, as glibc does only if
	 * asked.
	 */
	public static void trim() {
		HeapTrimmer.trim();
	}

	/** Returns a view that must not be used after {@link #close()}. */
	public ByteBuffer buffer() {
		return this.buffer;
	}

	@Override
	public void close() {
		Pointer.free(this.pointer);
	}

}
