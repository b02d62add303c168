package io.tensorflux.web.internal;

import java.lang.System.Logger.Level;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.support.ModelFolders;

/** Words failures for the clients of any protocol. */
public final class Failures {

	private static final System.Logger LOG = System.getLogger("io.tensorflux.web.spi.ServingProtocol");

	private Failures() {
	}

	/**
	 * Returns what a client may read of a failure. TensorFlow's own words can name files.
	 */
	public static String message(Throwable failure) {
		if (!(failure instanceof TfException known)) {
			LOG.log(Level.ERROR, "A request failed", failure);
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

}
