package io.tensorflux.repository.spi;

import java.time.Duration;

import io.tensorflux.TfException;

/**
 * The one way in which folders, stores and configuration files are watched for change.
 */
@FunctionalInterface
public interface Poller {

	/**
	 * Runs a look that often until the repository closes, or never if the interval is
	 * zero. The look may block, and never runs beside itself. A {@link TfException} that
	 * it throws is logged once for as long as it lasts.
	 */
	void poll(Duration interval, Runnable look);

}
