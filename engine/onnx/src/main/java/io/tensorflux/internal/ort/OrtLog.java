package io.tensorflux.internal.ort;

import java.lang.System.Logger.Level;

import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtLoggingLevel;
import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;

import io.tensorflux.internal.capi.LastingCallbacks;
import io.tensorflux.internal.capi.NativeLog;

/**
 * Takes ONNX Runtime's log off standard error, and gives it to {@link NativeLog}. The log
 * belongs to the environment, so one that the application has made earlier keeps its own.
 */
final class OrtLog {

	/** The place of {@code CreateEnvWithCustomLogger} in the C API's fixed table. */
	private static final long CREATE_WITH_LOGGER = 4;

	private OrtLog() {
	}

	/** Makes the native environment before the Java API does, which takes no logger. */
	static void redirect(long api) {
		try {
			Pointer logger = LastingCallbacks.of(
					arguments -> report((int) arguments[1], (Pointer) arguments[4], (Pointer) arguments[5]),
					Pointer.class, int.class, Pointer.class, Pointer.class, Pointer.class, Pointer.class);
			Function.getFunction(new Pointer(api).getPointer(CREATE_WITH_LOGGER * Native.POINTER_SIZE))
				.invokePointer(new Object[] { logger, null, OrtLoggingLevel.ORT_LOGGING_LEVEL_WARNING.getValue(),
						OrtEnvironment.DEFAULT_NAME, new PointerByReference() });
		}
		catch (LinkageError noJna) {
			// Our sessions log only what is fatal, so their calls stay private.
		}
	}

	private static void report(int severity, Pointer location, Pointer text) {
		String place = "ONNX Runtime at " + location.getString(0);
		if (severity == OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL.getValue()) {
			NativeLog.lastWords(place, text.getString(0));
		}
		else {
			NativeLog.report(level(severity), place, false, () -> text.getString(0));
		}
	}

	private static Level level(int severity) {
		return switch (OrtLoggingLevel.mapFromInt(severity)) {
			case ORT_LOGGING_LEVEL_ERROR -> Level.ERROR;
			case ORT_LOGGING_LEVEL_WARNING -> Level.WARNING;
			default -> Level.DEBUG;
		};
	}

}
