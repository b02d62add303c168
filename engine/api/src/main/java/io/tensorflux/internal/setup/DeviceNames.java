package io.tensorflux.internal.setup;

import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import io.tensorflux.ConfigurationException;

/** The spellings of a device's name. */
public final class DeviceNames {

	private static final Pattern NAME = Pattern
		.compile("(?:/JOB:LOCALHOST/REPLICA:0/TASK:0)?/?(?:DEVICE:)?([A-Z_]+)(?::(\\d{1,4}))?");

	private DeviceNames() {
	}

	/** Turns {@code gpu}, {@code /gpu:0} or {@code /device:GPU:0} into {@code GPU:0}. */
	public static String shorten(String spelling) {
		Matcher parts = NAME.matcher(spelling.strip().toUpperCase(Locale.ROOT));
		if (!parts.matches()) {
			throw new ConfigurationException("'" + spelling + "' is not the name of a device.",
					"Write it as CPU:0 or GPU:1.");
		}
		return parts.group(1) + ":" + Integer.parseInt(Objects.requireNonNullElse(parts.group(2), "0"));
	}

}
