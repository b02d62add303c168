package io.tensorflux.files;

import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;
import io.tensorflux.internal.support.ModelFolders;

/** Chooses, among the files that a folder, pattern or archive holds, those with rows. */
final class PartChoice {

	/** What Spark leaves beside its parts. */
	private static final Pattern MARKER = Pattern
		.compile("(?s)(.*[/\\\\])?_(SUCCESS|temporary|(common_)?metadata|(started|committed)_\\d+)");

	/** A file that says which of a table's other files are current. */
	private static final Pattern TABLE_LOG = Pattern
		.compile("(^|/)(_delta_log/|\\.hoodie/|metadata/[^/]*\\.metadata\\.json$)");

	private PartChoice() {
	}

	/** Returns at least one part, and adds a note if it passes over a visible file. */
	static List<Part> choose(Location location, List<Part> all, @Nullable FileFormat format, List<String> notes) {
		if (all.isEmpty()) {
			throw new InvalidInputException("There is no file " + location + ".",
					"Give a file of rows, or a folder or pattern that has some.");
		}
		if (location.isStandard() || all.get(0).name().equals(location.text())) {
			return all;
		}
		if (all.stream().anyMatch(part -> TABLE_LOG.matcher(part.below()).find())) {
			throw new InvalidInputException(
					location + " is a Delta, Hudi or Iceberg table, whose files also hold deleted rows.",
					"Score it in Spark, or have Spark write it as Parquet.");
		}
		List<Part> visible = all.stream().filter(part -> !hasName(part, PartChoice::isStray)).toList();
		List<Part> chosen = visible.stream().filter(part -> format == null && PictureTable.isPicture(part)).toList();
		if (chosen.isEmpty()) {
			// Cameras also start names with an underscore, so this rule is for tables
			// alone.
			chosen = tables(location,
					visible.stream()
						.filter(part -> !hasName(part, name -> name.startsWith("_") && !name.contains("=")))
						.toList(),
					format);
		}
		Set<Part> taken = new HashSet<>(chosen);
		List<Part> others = visible.stream()
			.filter(part -> !taken.contains(part) && !hasName(part, MARKER.asMatchPredicate()))
			.toList();
		if (!others.isEmpty()) {
			notes.add("Files of other kinds were passed over: " + others.size() + ", such as " + others.get(0).below()
					+ ".");
		}
		return chosen;
	}

	/** The shell's star also matches markers. */
	static boolean isMarker(Location location) {
		return MARKER.matcher(location.text()).matches();
	}

	private static List<Part> tables(Location location, List<Part> files, @Nullable FileFormat format) {
		List<Part> candidates = files.stream().filter(part -> !part.name().endsWith(FileSink.REJECTS)).toList();
		List<Part> told = candidates.stream()
			.filter(part -> (format != null) ? part.toldFormat().equals(Optional.of(format))
					: part.toldFormat().isPresent() || FileFormat.isShard(part.name()))
			.toList();
		List<Part> chosen = (format == null || !told.isEmpty()) ? told
				: candidates.stream()
					.filter(part -> part.toldFormat().isEmpty() && !PictureTable.isPicture(part))
					.toList();
		if (chosen.isEmpty()) {
			throw new InvalidInputException(location + " has no pictures, and no files whose names tell a format.",
					"If they are files of rows, name their format with --format or withFormat.");
		}
		chosen.stream().filter(part -> part.format() != chosen.get(0).format()).findFirst().ifPresent(other -> {
			throw new InvalidInputException("%s has files of several formats, such as %s and %s.".formatted(location,
					chosen.get(0).below(), other.below()), "Choose with a pattern, or with --format or withFormat.");
		});
		return chosen;
	}

	/** The value of a partition may end as a temporary file's name does. */
	private static boolean isStray(String name) {
		return name.startsWith("~$")
				|| (ModelFolders.isStrayName(name) && (name.startsWith(".") || !name.contains("=")));
	}

	private static boolean hasName(Part part, Predicate<String> test) {
		return Stream.of(part.below().split("/")).filter(name -> !name.matches("\\.\\.?")).anyMatch(test);
	}

}
