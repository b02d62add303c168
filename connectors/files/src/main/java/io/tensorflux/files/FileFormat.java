package io.tensorflux.files;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import io.tensorflux.ConfigurationException;

/** The formats of files, which their names tell. */
enum FileFormat {

	CSV, TSV, JSON_LINES, PARQUET, TFRECORD, XLSX;

	private static final String SHARD = "-\\d+-of-\\d+";

	/**
	 * A shard's name, such as {@code train.tfrecord-00000-of-00004}, has its number after
	 * the ending.
	 */
	private static final Pattern ENDING = Pattern
		.compile("(?is).*?\\.([a-z]+)(?:" + SHARD + ")?" + Compression.ENDING + "?(?:" + SHARD + ")?");

	private static final Pattern BARE_SHARD = Pattern.compile("(?is).*" + SHARD + Compression.ENDING + "?");

	/** Returns the format that a name's ending tells. */
	static Optional<FileFormat> of(String name) {
		Matcher parts = ENDING.matcher(name);
		return parts.matches() ? named(parts.group(1)) : Optional.empty();
	}

	static Optional<FileFormat> named(String ending) {
		return Optional.ofNullable(switch (ending.toLowerCase(Locale.ROOT)) {
			case "csv" -> CSV;
			case "tsv", "tab" -> TSV;
			case "jsonl", "ndjson", "json" -> JSON_LINES;
			case "parquet", "pq" -> PARQUET;
			case "tfrecord", "tfrecords", "tfrec" -> TFRECORD;
			case "xlsx", "xlsm" -> XLSX;
			default -> null;
		});
	}

	/** Tells whether it is named as TensorFlow names shards of records. */
	static boolean isShard(String name) {
		return BARE_SHARD.matcher(name).matches();
	}

	static ConfigurationException untold(String name) {
		return new ConfigurationException("The name of " + name + " tells no format.",
				"End it in .csv, .tsv, .jsonl or .parquet, or for an input .xlsx or .tfrecord, "
						+ "or name the format with --format or withFormat.");
	}

	boolean isWritten() {
		return this != TFRECORD && this != XLSX;
	}

	boolean isText() {
		return isWritten() && this != PARQUET;
	}

}
