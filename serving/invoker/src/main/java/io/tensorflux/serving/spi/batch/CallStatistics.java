package io.tensorflux.serving.spi.batch;

import java.util.Collections;
import java.util.SortedMap;

/**
 * What one function of one version has done since it was loaded. It is counted whether or
 * not the application has meters.
 *
 * @param succeeded the calls whose inputs were all answered, with their waits
 * @param failed the other calls
 * @param queued the waits of calls for a worker
 * @param answeredRows the rows that were answered
 * @param lastCallMillis when the last call ended, in milliseconds since 1970, or zero
 * @param runsByRows the runs of the function by their number of rows
 */
public record CallStatistics(Tally succeeded, Tally failed, Tally queued, long answeredRows, long lastCallMillis,
		SortedMap<Integer, Tally> runsByRows) {

	public static final CallStatistics NONE = new CallStatistics(new Tally(0, 0), new Tally(0, 0), new Tally(0, 0), 0,
			0, Collections.emptySortedMap());

	/**
	 * One kind of event.
	 *
	 * @param count how often it happened
	 * @param nanos how long it took in all
	 */
	public record Tally(long count, long nanos) {
	}

}
