package io.tensorflux.internal.ort;

import java.lang.reflect.Field;
import java.lang.reflect.Method;

import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtLoggingLevel;

/**
 * ONNX Runtime has one environment for each process, which the application may use too,
 * and may have made already. So we take it as it is, and set all our options on sessions.
 */
final class SharedEnvironment {

	private SharedEnvironment() {
	}

	static OrtEnvironment get() {
		return OrtEnvironment.getEnvironment();
	}

	/**
	 * ONNX Runtime frees its environment in a shutdown hook. That runs beside Spring's,
	 * which is still answering calls, and a session without its environment crashes the
	 * process. The native environment counts its users, so we become one that never
	 * leaves. The Java API has no public way to do that.
	 */
	static void keepUntilExit() throws ReflectiveOperationException {
		Class.forName(OrtEnvironment.class.getName());
		Field api = Class.forName("ai.onnxruntime.OnnxRuntime").getDeclaredField("ortApiHandle");
		Method join = OrtEnvironment.class.getDeclaredMethod("createHandle", long.class, int.class, String.class);
		api.setAccessible(true);
		join.setAccessible(true);
		OrtLog.redirect(api.getLong(null));
		get();
		join.invoke(null, api.getLong(null), OrtLoggingLevel.ORT_LOGGING_LEVEL_WARNING.getValue(),
				OrtEnvironment.DEFAULT_NAME);
	}

}
