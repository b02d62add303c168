package io.tensorflux.internal.capi;

import java.io.IOException;
import java.lang.System.Logger.Level;

import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import org.bytedeco.javacpp.Loader;

/** Calls the system's C library, for the little that TensorFlow needs and Java lacks. */
final class CLibrary {

	static final int READ = 1;

	static final int READ_WRITE = 3;

	static final int READ_EXECUTE = 5;

	private static final int PRIVATE_AND_ANONYMOUS = 0x22;

	private static final System.Logger LOG = System.getLogger(CLibrary.class.getName());

	private CLibrary() {
	}

	/** Finds a function as the process's libraries do, so a preloaded allocator wins. */
	static Function function(String name) {
		return com.sun.jna.NativeLibrary.getProcess().getFunction(name);
	}

	static int pageSize() {
		return function("getpagesize").invokeInt(new Object[0]);
	}

	/** Returns a writable page of zeros, which is never freed. */
	static Pointer newPage() throws IOException {
		long page = function("mmap").invokeLong(new Object[] { 0L, 1L, READ_WRITE, PRIVATE_AND_ANONYMOUS, -1, 0L });
		if (page == -1) {
			throw new IOException("mmap failed with the error " + Native.getLastError());
		}
		return new Pointer(page);
	}

	/** Sets what may be done with the page around an address. */
	static void protectPage(long address, int access) throws IOException {
		if (function("mprotect").invokeInt(new Object[] { address & -pageSize(), 1L, access }) != 0) {
			throw new IOException("mprotect failed with the error " + Native.getLastError());
		}
	}

	/** Sets an environment variable for native code. Java does not see the change. */
	static void setEnvironmentVariable(String name, String value) {
		tryCall(() -> {
			if (Platform.isWindows()) {
				Function.getFunction("ucrtbase", "_putenv_s").invokeInt(new Object[] { name, value });
			}
			else {
				Function.getFunction(Platform.C_LIBRARY_NAME, "setenv").invokeInt(new Object[] { name, value, 1 });
			}
		});
	}

	/**
	 * Does nothing where the C library is not glibc, since the others give memory back by
	 * themselves.
	 */
	static void trimHeap() {
		try {
			Function.getFunction(Platform.C_LIBRARY_NAME, "malloc_trim").invokeInt(new Object[] { 0L });
		}
		catch (LinkageError absent) {
			LOG.log(Level.DEBUG, "The native heap cannot be trimmed", absent);
		}
	}

	/**
	 * JNA unpacks a small library, and code is known to be allowed to run from the folder
	 * of JavaCPP.
	 */
	static void chooseFolderForJna() {
		try {
			System.getProperties().putIfAbsent("jna.tmpdir", Loader.getCacheDir().getPath());
		}
		catch (IOException unwritable) {
			LOG.log(Level.DEBUG, "JavaCPP has no folder, which libraries that are unpacked do not need", unwritable);
		}
	}

	/** Runs the first use of a function, and tells whether the system has it. */
	static boolean tryCall(Runnable call) {
		try {
			chooseFolderForJna();
			call.run();
			return true;
		}
		catch (LinkageError failure) {
			LOG.log(Level.WARNING, "The system's C library cannot be called, so answers to empty, non-finite or "
					+ "extremely small inputs may differ from Python's: " + failure);
			return false;
		}
	}

}
