package io.tensorflux.server;

import java.nio.file.Path;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

import io.tensorflux.files.FileScoring;

/** The options with which {@code score} explains its answers. */
final class ExplainOptions {

	@Option(names = "--explain", description = "Adds the three strongest reasons for its answer to each row.")
	private boolean explain;

	@Option(names = "--baseline", paramLabel = "FILE",
			description = "Explains against the row of JSON in that file, in place of the version's baseline.")
	private @Nullable Path baseline;

	@Option(names = "--explain-output", paramLabel = "NAME", description = "Explains that output.")
	private @Nullable String output;

	@Option(names = "--explain-index", paramLabel = "NUMBER",
			description = "Explains that element of the output, in place of each row's highest.")
	private @Nullable Integer index;

	/** Each of the options asks for explanations. */
	FileScoring addTo(FileScoring scoring) {
		return (this.explain || this.baseline != null || this.output != null || this.index != null)
				? scoring.withExplanations(this.baseline, this.output, this.index) : scoring;
	}

}
