package io.tensorflux.files;

import java.util.function.Supplier;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * Turns errors of the JVM into exceptions. Reactor signals nothing for such an error, so
 * a job that met one would wait for ever.
 */
final class JvmErrors {

	private JvmErrors() {
	}

	static <T> T signalled(Supplier<T> step) {
		try {
			return step.get();
		}
		catch (OutOfMemoryError full) {
			throw new TfException(StatusCode.RESOURCE_EXHAUSTED, "The heap is too small for these rows.",
					"Raise it with -Xmx.", full);
		}
		catch (LinkageError missing) {
			throw new TfException(StatusCode.UNIMPLEMENTED,
					"A library that the file needs cannot be loaded: " + missing + ".",
					"For Parquet, compress with Snappy, Zstandard or gzip.", missing);
		}
	}

}
