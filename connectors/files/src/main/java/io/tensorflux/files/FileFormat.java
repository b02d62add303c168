package io.tensorflux.files;

import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.tensorflux.ConfigurationException;

/** The formats of files, each with the endings of its names. */
@SuppressWarnings("ImmutableEnumChecker")
enum FileFormat {

	CSV("csv"), TSV("tsv", "tab"), JSON_LINES("jsonl", "ndjson", "json"), PARQUET("parquet", "pq"),
	TFRECORD("tfrecord", "tfrecords", "tfrec");

	/**
	 * A shard's name, such as {@code train.tfrecord-00000-of-00004}, has its number after
	 * the ending.
	 */
	private static final Pattern ENDING = Pattern.compile(".*\\.([a-z]+)(?:-\\d+-of-\\d+)?");

	private final List<String> endings;

	FileFormat(String... endings) {
		this.endings = List.of(endings);
	}

	static FileFormat of(Path file) {
		Matcher name = ENDING.matcher(lowerCaseName(file).replaceFirst("\\.(gz|gzip)$", ""));
		return Stream.of(values())
			.filter(format -> name.matches() && format.endings.contains(name.group(1)))
			.findFirst()
			.orElseThrow(() -> new ConfigurationException("The name of " + file + " tells no format.",
					"End it in .csv, .tsv, .jsonl or .parquet, or for an input .tfrecord. Each may be followed by .gz."));
	}

	static boolean isGzipped(Path file) {
		return lowerCaseName(file).endsWith(".gz") || lowerCaseName(file).endsWith(".gzip");
	}

	static String lowerCaseName(Path file) {
		return String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT);
	}

}
