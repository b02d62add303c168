package io.tensorflux.files;

import io.tensorflux.ConfigurationException;

/**
 * The values that a model expects of pixels.
 *
 * @param black the value for 0
 * @param white the value for 255
 */
record PixelRange(float black, float white) {

	PixelRange {
		if (!Float.isFinite(black) || !Float.isFinite(white) || black == white) {
			throw new ConfigurationException("Pixels cannot run from " + black + " to " + white + ".",
					"Give two different numbers, such as 0 and 1.");
		}
	}

}
