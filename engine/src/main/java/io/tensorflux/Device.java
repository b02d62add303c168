package io.tensorflux;

import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A device that TensorFlow can place ops on.
 *
 * @param name the short name, such as {@code CPU:0}
 * @param type {@code CPU}, {@code GPU} or a plug-in's type
 * @param memoryLimit the bytes that TensorFlow reports for it; nominal for a CPU
 */
public record Device(String name, String type, long memoryLimit) {

	private static final Pattern NAME = Pattern
		.compile("(?:/JOB:LOCALHOST/REPLICA:0/TASK:0)?/?(?:DEVICE:)?([A-Z_]+)(?::(\\d{1,4}))?");

	/**
	 * Turns any usual spelling, such as {@code gpu}, {@code /gpu:0} or
	 * {@code /device:GPU:0}, into {@code GPU:0}.
	 * @throws ConfigurationException if it is no device name
	 */
	public static String shortName(String spelling) {
		Matcher parts = NAME.matcher(spelling.strip().toUpperCase(Locale.ROOT));
		if (!parts.matches()) {
			throw new ConfigurationException("'" + spelling + "' is not the name of a device.",
					"Write it as CPU:0 or GPU:1.");
		}
		return parts.group(1) + ":" + Integer.parseInt(Objects.requireNonNullElse(parts.group(2), "0"));
	}
}
