package io.tensorflux.server;

import java.io.BufferedReader;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.repository.spi.Sample;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.LoadedVersion;

/**
 * Reads a file of JSON Lines, or a folder of them, a line at a time. Each is a line of a
 * request log, or one row as in a stream.
 */
final class RecordedCalls {

	private static final Pattern LOGGED = Pattern.compile("\"request\"\\s*:\\s*\\{");

	private RecordedCalls() {
	}

	/**
	 * Hands each line to the reader. An error of the reader's gains the file and the
	 * line.
	 */
	static void forEachLine(Path place, Consumer<Line> reader) throws IOException {
		try (Stream<Path> files = Files.isDirectory(place)
				? Files.list(place).filter(file -> file.toString().endsWith(".jsonl")).sorted() : Stream.of(place)) {
			for (Path file : files.toList()) {
				read(file, reader);
			}
		}
	}

	private static void read(Path file, Consumer<Line> reader) throws IOException {
		long number = 0;
		// This charset keeps each byte, and leaves the decoding to the JSON parser.
		try (BufferedReader lines = Files.newBufferedReader(file, StandardCharsets.ISO_8859_1)) {
			for (String text = lines.readLine(); text != null; text = lines.readLine()) {
				number++;
				byte[] bytes = text.getBytes(StandardCharsets.ISO_8859_1);
				if (!text.substring(JsonBody.markLength(bytes, bytes.length)).isBlank()) {
					reader.accept(new Line(JsonBody.of(bytes), LOGGED.matcher(text).find()));
				}
			}
		}
		catch (TfException failure) {
			throw new TfException(failure.code(), "In line " + number + " of " + file + ": " + failure.problem(),
					failure.fix());
		}
	}

	/**
	 * One line that is not blank.
	 *
	 * @param json its text
	 * @param logged whether it is a request with its response, and not a bare row
	 */
	record Line(JsonBody json, boolean logged) {

		/** A bare row is for the usual signature, and has no outputs. */
		Sample read(LoadedVersion model) {
			String usual = VersionSelector.usualSignature(model);
			return (this.logged ? Sample.parse(this.json, model::function) : Optional.<Sample>empty())
				.orElseGet(() -> new Sample(usual, this.json.readRow(model.function(usual).inputSpecs()),
						Tensors.of(Map.of())));
		}

	}

}
