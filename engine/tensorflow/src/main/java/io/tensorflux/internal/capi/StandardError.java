package io.tensorflux.internal.capi;

import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.Pointer;

/**
 * Gives libraries on Linux another {@code stderr} than the rest of the process has. That
 * reaches whatever they were built with, such as Abseil, RE2 and libjpeg, with no need to
 * know their loggers.
 */
final class StandardError {

	private static final int UNBUFFERED = 2;

	private StandardError() {
	}

	/** Hands the start of each write to a reader, on the thread that writes. */
	static void redirect(List<String> libraries, Consumer<String> reader) throws IOException {
		Pointer stream = openStream(LastingCallbacks.of(long.class, arguments -> {
			reader.accept(NativeLog.read((Pointer) arguments[1], (long) arguments[2]));
			return arguments[2];
		}, Pointer.class, Pointer.class, long.class));
		Pointer variable = new Pointer(Native.malloc(Native.POINTER_SIZE));
		variable.setPointer(0, stream);
		for (String library : libraries) {
			Pointer slot = ImportTable.findVariable(library, "stderr");
			if (slot == null) {
				throw new IOException(library + " does not import stderr");
			}
			ImportTable.redirect(slot, variable);
		}
	}

	/**
	 * The third parameter of {@code fopencookie} is a struct of the functions that read,
	 * write, seek and close. Arm passes its address, and x86-64 puts it on the stack,
	 * where the seventh argument goes. This call does both, since a JNA {@code Structure}
	 * would keep our class loader.
	 */
	private static Pointer openStream(Pointer write) {
		try (Memory functions = new Memory(4L * Native.POINTER_SIZE)) {
			functions.clear();
			functions.setPointer(Native.POINTER_SIZE, write);
			Pointer stream = CLibrary.function("fopencookie")
				.invokePointer(new Object[] { 0L, "w", functions, 0L, 0L, 0L, 0L, write, 0L, 0L });
			CLibrary.function("setvbuf").invokeInt(new Object[] { stream, 0L, UNBUFFERED, 0L });
			return stream;
		}
	}

}
