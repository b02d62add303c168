package io.tensorflux.internal.capi;

import java.io.IOException;
import java.lang.System.Logger.Level;

import com.sun.jna.Function;
import com.sun.jna.Platform;
import org.bytedeco.javacpp.Loader;

/** Calls the system's C library, for the little that TensorFlow needs and Java lacks. */
final class CLibrary {

	private static final System.Logger LOG = System.getLogger(CLibrary.class.getName());

	private CLibrary() {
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

	/** Runs the first use of a function, and tells whether the system has it. */
	static boolean tryCall(Runnable call) {
		try {
			// JNA unpacks a small library, and code is known to be allowed to run from
			// the folder of JavaCPP.
			System.getProperties().putIfAbsent("jna.tmpdir", Loader.getCacheDir().getPath());
			call.run();
			return true;
		}
		catch (IOException | LinkageError failure) {
			LOG.log(Level.WARNING, "The system's C library cannot be called, so answers to empty, non-finite or "
					+ "extremely small inputs may differ from Python's: " + failure);
			return false;
		}
	}

}
