package io.tensorflux;

import java.util.Collection;
import java.util.stream.Collectors;

/**
 * A model, version, signature, function or tensor was asked for by a name that does not
 * exist.
 */
public final class UnknownNameException extends TfException {

	private static final long serialVersionUID = 1L;

	private static final int MAX_LISTED = 30;

	/** Makes an exception whose fix lists the valid names. */
	public UnknownNameException(String problem, Collection<?> valid) {
		super(StatusCode.NOT_FOUND, problem,
				valid.isEmpty() ? "There are none to choose from." : valid.stream()
					.limit(MAX_LISTED)
					.map(String::valueOf)
					.collect(Collectors.joining(", ", "Use one of: ", (valid.size() > MAX_LISTED) ? ", ..." : ".")));
	}

}
