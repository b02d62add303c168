package io.tensorflux.monitoring.spi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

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

	List<Path> files() throws IOException;

	/** Tells whether the first file starts with a line of a request log. */
	boolean isRequestLog() throws IOException;

	/** Runs the calls on a version, and adds them to a baseline. There must be some. */
	void addTo(DriftBaseline baseline, LoadedVersion version) throws IOException;

	/** Runs a request log on a candidate, and judges its answers as a rollout would. */
	ReplayVerdict replay(LoadedVersion candidate, RolloutOptions limits) throws IOException;

	/** Whether a candidate kept within all limits, with the evidence in words. */
	record ReplayVerdict(boolean passed, String evidence) {
	}

}
