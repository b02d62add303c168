package io.tensorflux.internal.trace;

import java.lang.reflect.InvocationTargetException;

import org.apache.commons.lang3.function.FailableSupplier;
import org.jspecify.annotations.Nullable;

import io.tensorflux.TraceException;

/** Calls the user's code reflectively, and lets what it throws through. */
public final class Reflection {

	private Reflection() {
	}

	public static @Nullable Object call(String what,
			FailableSupplier<@Nullable Object, ReflectiveOperationException> call) {
		try {
			return call.get();
		}
		catch (InvocationTargetException thrown) {
			if (thrown.getCause() instanceof RuntimeException unchecked) {
				throw unchecked;
			}
			if (thrown.getCause() instanceof Error error) {
				throw error;
			}
			throw new TraceException(what + " threw " + thrown.getCause() + ".", "", thrown.getCause());
		}
		catch (ReflectiveOperationException | IllegalArgumentException failure) {
			throw new TraceException(what + " could not be called: " + failure.getMessage() + ".",
					"Declare operands as Operand, and groups of them as List, Map or a record.", failure);
		}
	}

}
