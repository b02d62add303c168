package io.tensorflux.internal.support;

import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/**
 * Prepares text from a request for use in an error message, and errors for readers other
 * than the caller. Only the caller who sent a value may see it again.
 */
public final class ErrorText {

	/** The system property that lets logs show callers' values, for debugging. */
	public static final String LOG_VALUES = "io.tensorflux.logValues";

	/** Stands in for a text that is withheld. */
	public static final String WITHHELD = "Its text may quote a caller, and is shown only with -D" + LOG_VALUES
			+ "=true.";

	private static final int MAX_LENGTH = 80;

	/** These come from the state of the server, and never from reading a value. */
	private static final Set<StatusCode> NOT_ABOUT_VALUES = Set.of(StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED,
			StatusCode.CANCELLED);

	/** TensorFlow names the op that failed after everything that the op has said. */
	private static final Pattern FAILED_OP = Pattern.compile("\\[\\[\\{\\{node ([\\w./-]{1,200})}}]]");

	private static final int MAX_CAUSES = 8;

	private ErrorText() {
	}

	/** Cuts the text down to what an error should repeat. */
	public static String shorten(String text) {
		return (text.length() > MAX_LENGTH)
				? text.substring(0, text.offsetByCodePoints(0, text.codePointCount(0, MAX_LENGTH - 1))) + "..." : text;
	}

	/** Tells whether the operator has asked for callers' values in logs. */
	public static boolean logsValues() {
		return Boolean.getBoolean(LOG_VALUES);
	}

	/**
	 * Returns the failure of a call as logs, traces and statuses may show it. A value
	 * cannot be recognised in free text, so a message that may hold one is replaced as a
	 * whole. The code, the op that failed and the stack trace stay.
	 */
	public static TfException withoutValues(TfException failure) {
		if (logsValues() || !mayQuote(failure)) {
			return failure;
		}
		String op = FAILED_OP.matcher(failure.problem())
			.results()
			.reduce((earlier, later) -> later)
			.map(ErrorText::inOp)
			.orElse("");
		String problem = "The call failed with " + failure.code() + op + ". " + WITHHELD;
		TfException shown = (failure instanceof InvalidInputException) ? new InvalidInputException(problem, "")
				: new TfException(failure.code(), problem, "");
		shown.setStackTrace(failure.getStackTrace());
		return shown;
	}

	/**
	 * Does the same for whatever code that handles a call may throw. Of other libraries'
	 * and the application's exceptions, the names and the stack traces stay.
	 */
	public static Throwable withoutValues(Throwable failure) {
		return withoutValues(failure, MAX_CAUSES);
	}

	private static Throwable withoutValues(Throwable failure, int causes) {
		if (failure instanceof TfException known) {
			return withoutValues(known);
		}
		if (logsValues() || failure instanceof VirtualMachineError || failure instanceof LinkageError) {
			return failure;
		}
		Throwable cause = failure.getCause();
		Throwable shown = new RuntimeException(failure.getClass().getName() + " was thrown. " + WITHHELD,
				(cause != null && causes > 0) ? withoutValues(cause, causes - 1) : null);
		shown.setStackTrace(failure.getStackTrace());
		return shown;
	}

	/** The other subclasses are about names, limits and the state of a model. */
	private static boolean mayQuote(TfException failure) {
		return failure instanceof InvalidInputException || (failure.getClass() == TfException.class
				&& !NOT_ABOUT_VALUES.contains(failure.code()) && !ModelFaults.isModelsOwn(failure));
	}

	private static String inOp(MatchResult op) {
		return " in the op " + op.group(1);
	}

}
