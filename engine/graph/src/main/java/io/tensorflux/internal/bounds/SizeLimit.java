package io.tensorflux.internal.bounds;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.internal.support.Shapes;

/**
 * What callers are told about the limit. It is a fault of the input, since the same call
 * would be refused again.
 */
public final class SizeLimit {

	public static final String PROPERTY = "tensorflux.session.max-tensor-size";

	/**
	 * The name of an op is the model's and has no spaces, so no caller's text matches.
	 */
	private static final Pattern REFUSAL = Pattern
		.compile("Its op \\w+ '\\S*' (was asked for )?[\\w ,.'+-]+\\(" + Pattern.quote(PROPERTY) + "\\)\\.");

	/** An empty argument may always span this many, and more under a raised limit. */
	private static final long EMPTY_PLACES = 1 << 20;

	private static final long BYTES_FOR_AN_EMPTY_PLACE = 512;

	private SizeLimit() {
	}

	/** Finds a check's refusal among what TensorFlow has added to it. */
	public static Optional<InvalidInputException> refusalIn(TfException failure, String subject) {
		Matcher found = REFUSAL.matcher(failure.problem());
		if (failure.code() != StatusCode.INVALID_ARGUMENT || !found.find()) {
			return Optional.empty();
		}
		return Optional
			.of(new InvalidInputException(subject + " refused the call. " + found.group(), (found.group(1) != null)
					? "Ask for less in one call, or raise that property." : "Correct that value."));
	}

	public static void throwIfRefused(TfException failure, String subject) {
		refusalIn(failure, subject).ifPresent(refusal -> {
			throw refusal;
		});
	}

	/**
	 * Refuses an empty argument with huge axes. It costs the caller nothing to send, yet
	 * sums and initial states are as long as those axes.
	 */
	public static void checkEmpty(TensorSpec spec, Tensor argument, long limit) {
		DoubleStream open = IntStream.range(0, argument.rank())
			.filter(axis -> axis >= spec.shape().numDimensions() || spec.shape().get(axis) < 0)
			.mapToDouble(axis -> Math.max(1, argument.dim(axis)));
		// A batch without rows may be of large pictures.
		double places = open.reduce(1, (argument.dim(0) == 0) ? Math::max : (a, b) -> a * b);
		if (places > Math.max(EMPTY_PLACES, limit / BYTES_FOR_AN_EMPTY_PLACE)) {
			throw new InvalidInputException(
					"The input '%s' is empty, but its shape %s is too large for the limit of %s.".formatted(spec.name(),
							Shapes.text(argument.shape()), describe(limit)),
					"Give its other axes their real lengths.");
		}
	}

	/** Names the limit and its property. */
	public static String describe(long limit) {
		return text((double) limit) + " (" + PROPERTY + ")";
	}

	static String exceeded(String op, double bytes, long limit) {
		return "Its op %s was asked for a tensor of %s, and the limit is %s.".formatted(op,
				(bytes < 0x1p63) ? "at least " + text(bytes) : "more than any memory holds", describe(limit));
	}

	static String refused(String op, String predicate, long limit) {
		return "Its op %s %s, so its result cannot be held to the limit of %s.".formatted(op, predicate,
				describe(limit));
	}

	private static String text(double bytes) {
		if (bytes >= 10 << 20 || bytes % (1 << 20) == 0) {
			return (long) (bytes / (1 << 20)) + " MB";
		}
		return (bytes >= 10 << 10 || bytes % (1 << 10) == 0) ? (long) (bytes / (1 << 10)) + " KB"
				: (long) bytes + " bytes";
	}

}
