package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import tools.jackson.core.JsonToken;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.JsonLines;
import io.tensorflux.monitoring.spi.DriftBaseline;
import io.tensorflux.monitoring.spi.RecordedCalls;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.repository.internal.Sample;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.SavedSignature;

/** Runs the calls of a file of JSON Lines, or of a folder of such files, on a version. */
public record RecordedCallFiles(Path place) implements RecordedCalls {

	private static final String USAGE = "Give one row of JSON on each line, or a request log.";

	private static final Pattern LOG_START = Pattern
		.compile("\"request\"\\s*:\\s*\\{\\s*\"(signature_name|inputs|instances)\"");

	@Override
	public List<Path> files() throws IOException {
		try (Stream<Path> files = Files.isDirectory(this.place)
				? Files.list(this.place).filter(file -> file.toString().endsWith(".jsonl")).sorted()
				: Stream.of(this.place)) {
			return files.toList();
		}
	}

	@Override
	public boolean isRequestLog() throws IOException {
		// What has been read from a pipe would be lost.
		Optional<Path> first = files().stream()
			.filter(file -> file.toFile().length() > 0 && Files.isRegularFile(file))
			.findFirst();
		try (InputStream in = first.isPresent() ? Files.newInputStream(first.get()) : InputStream.nullInputStream()) {
			return LOG_START.matcher(new String(in.readNBytes(1024), StandardCharsets.UTF_8)).find();
		}
	}

	@Override
	public void addTo(DriftBaseline baseline, LoadedVersion version) throws IOException {
		long before = baseline.rows();
		forEachLine(line -> {
			Optional<Sample> logged = logged(line, version);
			SavedSignature function = version
				.function(logged.map(Sample::signature).orElseGet(() -> VersionSelector.usualSignature(version)));
			Tensors inputs = logged.map(Sample::inputs).orElseGet(() -> line.readRow(function.inputSpecs()));
			baseline.add(function, inputs, function.call(inputs));
		});
		if (baseline.rows() == before) {
			throw new InvalidInputException(this.place + " has no rows.", USAGE);
		}
	}

	@Override
	public ReplayVerdict replay(LoadedVersion candidate, RolloutOptions limits) throws IOException {
		VersionComparison comparison = new VersionComparison(limits);
		forEachLine(line -> {
			Sample logged = logged(line, candidate)
				.orElseThrow(() -> new InvalidInputException("It has no request and response.", "Give a request log."));
			GraphFunction function = candidate.function(logged.signature());
			int rows = CallInput.arguments(logged.inputs()).countedRows();
			try {
				comparison.answered(function, rows, logged.outputs(), function.call(logged.inputs()));
			}
			catch (TfException failure) {
				comparison.failed(rows, failure);
			}
		});
		return new ReplayVerdict(comparison.rows() > 0 && comparison.brokenLimits().isEmpty(), comparison.toString());
	}

	private void forEachLine(Consumer<JsonBody> reader) throws IOException {
		for (Path file : files()) {
			read(file, reader);
		}
	}

	private static void read(Path file, Consumer<JsonBody> reader) throws IOException {
		try (InputStream in = Files.newInputStream(file)) {
			JsonLines lines = JsonLines.ofFile(in, Integer.MAX_VALUE);
			for (JsonLines.Line line = lines.next(); line != null; line = lines.next()) {
				try {
					reader.accept(line.json());
				}
				catch (TfException failure) {
					throw new TfException(failure.code(),
							"In line " + line.number() + " of " + file + ": " + failure.problem(), failure.fix());
				}
			}
		}
		catch (CharacterCodingException notText) {
			throw new InvalidInputException(file + " is not valid text.", "Save it as UTF-8.");
		}
	}

	/** Returns the call in a line of a request log, or nothing for a bare row. */
	private static Optional<Sample> logged(JsonBody line, LoadedVersion version) {
		return line.read(USAGE, json -> {
			for (String key = json.nextName(); key != null; key = json.nextName()) {
				if (json.nextToken() == JsonToken.START_OBJECT && key.equals("request")) {
					return Sample.parse(line, version::function);
				}
				json.skipChildren();
			}
			return Optional.empty();
		});
	}

}
