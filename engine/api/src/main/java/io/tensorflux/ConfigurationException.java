package io.tensorflux;

import org.jspecify.annotations.Nullable;

/**
 * An option or declaration cannot be honoured, such as a device that is absent or a name
 * given twice.
 */
public final class ConfigurationException extends TfException {

	private static final long serialVersionUID = 1L;

	/** Makes an exception with the code {@code INVALID_ARGUMENT}. */
	public ConfigurationException(String problem, String fix) {
		super(StatusCode.INVALID_ARGUMENT, problem, fix);
	}

	/** Makes one with a cause. */
	public ConfigurationException(String problem, String fix, @Nullable Throwable cause) {
		super(StatusCode.INVALID_ARGUMENT, problem, fix, cause);
	}

}
