package io.tensorflux.files;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * How far a file has been scored. At the end it is the job's summary.
 *
 * @param scored the rows that were written with their answers
 * @param rejected the rows that went to the rejects file
 * @param fraction the share of the input that has been read, from 0 to 1
 * @param elapsed the time since the job began
 * @param rejectsFile where the bad rows are, if there are any
 * @param notes what was passed over without being a row, such as a title above the
 * header, and how many cells were changed so as not to run as formulas
 */
public record ScoringProgress(long scored, long rejected, double fraction, Duration elapsed, Optional<Path> rejectsFile,
		List<String> notes) {

	/** Returns the rate so far, counting good and bad rows. */
	public double rowsPerSecond() {
		return (this.scored + this.rejected) * 1e9 / Math.max(1, this.elapsed.toNanos());
	}

	/** Returns how long the rest would take at that rate. */
	public Duration timeLeft() {
		return Duration
			.ofMillis(Math.round(this.elapsed.toMillis() * (1 - this.fraction) / Math.max(1e-6, this.fraction)));
	}

}
