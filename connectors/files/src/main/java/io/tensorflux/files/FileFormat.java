package io.tensorflux.files;

import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import io.tensorflux.ConfigurationException;

/** The formats of files, which their names tell. */
enum FileFormat {

	CSV, TSV, JSON_LINES, PARQUET, TFRECORD;

	/**
	 * A shard's name, such as {@code train.tfrecord-00000-of-00004}, has its number after
	 * the ending.
	 */
	private static final Pattern ENDING = Pattern.compile(".*?\\.([a-z]+)(?:-\\d+-of-\\d+)?(?:\\.gz|\\.gzip)?");

	static FileFormat of(Path file) {
		Matcher name = ENDING.matcher(String.valueOf(file.getFileName()).toLowerCase(Locale.ROOT));
		return switch (name.matches() ? name.group(1) : "") {
			case "csv" -> CSV;
			case "tsv", "tab" -> TSV;
			case "jsonl", "ndjson", "json" -> JSON_LINES;
			case "parquet", "pq" -> PARQUET;
			case "tfrecord", "tfrecords", "tfrec" -> TFRECORD;
			default -> throw new ConfigurationException("The name of " + file + " tells no format.",
					"End it in .csv, .tsv, .jsonl or .parquet, or for an input .tfrecord. Each may be followed by .gz.");
		};
	}

	static boolean isGzipped(Path file) {
		return file.toString().matches("(?is).*\\.(gz|gzip)");
	}

}
