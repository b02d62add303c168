package io.tensorflux.files;

import java.util.function.Supplier;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * Reactor signals nothing for an error of the JVM, so a job that met one would wait for
 * ever.
 */
final class FatalErrors {

	private FatalErrors() {
	}

	/**
	 * Runs one step of a job, and turns such an error into an exception that ends the
	 * job.
	 */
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

	static void run(Runnable work) {
		signalled(() -> {
			work.run();
			return true;
		});
	}

}
