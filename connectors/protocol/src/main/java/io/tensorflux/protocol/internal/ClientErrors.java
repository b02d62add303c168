package io.tensorflux.protocol.internal;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.function.Consumer;
import java.util.function.Supplier;

import reactor.util.context.Context;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;

/** Words failures for the clients of any protocol. */
public final class ClientErrors {

	private static final System.Logger LOG = System.getLogger(ClientErrors.class.getName());

	/**
	 * Work may fail after its client has gone, when nobody is left to tell. Reactor logs
	 * that as an error, unless the subscriber's context has this hook.
	 */
	public static final Context LATE_FAILURES = Context.of("reactor.onErrorDropped.local",
			(Consumer<Throwable>) failure -> LOG.log(
					(failure instanceof TfException || failure instanceof IOException) ? Level.DEBUG : Level.ERROR,
					"A request failed after it had ended", ErrorText.withoutValues(failure)));

	private ClientErrors() {
	}

	/** Notes a failure of a client's connection, which is no fault of the server's. */
	public static void disconnected(Throwable failure) {
		LOG.log(Level.DEBUG, "A client's connection failed", failure);
	}

	/**
	 * Returns what a client may read of a failure. Folders are cut out, because
	 * TensorFlow's messages can name the server's files.
	 */
	public static String message(Throwable failure) {
		if (!(failure instanceof TfException known)) {
			LOG.log(Level.ERROR, "A request failed", ErrorText.withoutValues(failure));
			return "The request failed inside the server; its log says why.";
		}
		String message = String.valueOf(known.getMessage());
		return (known instanceof InvalidInputException) ? message : ModelFolders.withoutFolders(message);
	}

	/**
	 * Returns an answer, or throws its error. If the graph objected to an odd shape, the
	 * error says which.
	 */
	public static Tensors answerOf(CallOutput output, FunctionSignature signature) {
		if (output.error() instanceof TfException failure && failure.code() == StatusCode.INVALID_ARGUMENT
				&& !(failure instanceof InvalidInputException)) {
			for (TensorSpec spec : signature.inputs()) {
				Tensor given = output.input().tensors().toMap().get(spec.name());
				if (given != null && !spec.accepts(given)) {
					throw new TfException(failure.code(), "The input '%s' has the shape %s, where %s is expected. %s"
						.formatted(spec.name(), given.shape(), spec.shape(), failure.problem()), "");
				}
			}
		}
		return output.get();
	}

	/**
	 * Refuses the request if the heap runs out, which it still can because requests are
	 * charged by estimates.
	 */
	public static <T> T ifOutOfMemory(Supplier<T> work) {
		try {
			return work.get();
		}
		catch (OutOfMemoryError full) {
			throw noMemory();
		}
	}

	public static RefusedException noMemory() {
		return new RefusedException(FailureKind.BUSY, "The server has no memory for this request.",
				"Send fewer rows at once, or try again later.");
	}

	/** Looks a label or a signature up. TF Serving calls an unknown one a bad request. */
	public static <T> T asBadRequest(Supplier<T> lookup) {
		try {
			return lookup.get();
		}
		catch (UnknownNameException unknown) {
			throw new InvalidInputException(unknown.problem(), unknown.fix());
		}
	}

}
