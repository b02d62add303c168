package io.tensorflux.monitoring.spi;

import java.io.IOException;
import java.nio.file.Path;

import io.tensorflux.monitoring.internal.RecordedCallFiles;
import io.tensorflux.spi.LoadedVersion;

/**
 * Calls in JSON Lines, each a line of a request log or one row of inputs. They are read
 * one at a time, and an error names its file and line.
 */
public interface RecordedCalls {

	/** Where a version's folder holds its baseline for drift. */
	String BASELINE_FILE = "assets.extra/drift-baseline.json";

	/** Reads a file, or all {@code .jsonl} files of a folder. */
	static RecordedCalls at(Path place) {
		return new RecordedCallFiles(place);
	}

	/**
	 * Runs the calls on a version, stores how their inputs and outputs are spread as a
	 * baseline for drift, and returns the number of rows.
	 */
	long writeBaseline(LoadedVersion version, Path file) throws IOException;

	/** Runs a request log on a candidate, and judges its answers as a rollout would. */
	ReplayVerdict replay(LoadedVersion candidate, RolloutOptions limits) throws IOException;

	/** Whether a candidate kept within all limits, with the evidence in words. */
	record ReplayVerdict(boolean passed, String evidence) {
	}

}
