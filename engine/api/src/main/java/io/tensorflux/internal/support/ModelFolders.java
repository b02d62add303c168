package io.tensorflux.internal.support;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;

/**
 * Finds SavedModels and ONNX models on disk, and says what was found where there is none.
 */
public final class ModelFolders {

	/** The folder within a version in which Triton keeps a SavedModel. */
	public static final String TRITON_FOLDER = "model.savedmodel";

	/** The name of an ONNX model in a version's folder. */
	public static final String ONNX_FILE = "model.onnx";

	/** Where Triton keeps an ONNX model that has several files. */
	public static final String TRITON_ONNX_FILE = ONNX_FILE + "/" + ONNX_FILE;

	private static final Pattern ONNX_EXTENSION = Pattern.compile("\\.onnx$", Pattern.CASE_INSENSITIVE);

	private static final Pattern ARCHIVE = Pattern.compile("\\.(zip|tar\\.gz|tgz)$", Pattern.CASE_INSENSITIVE);

	/** What copying tools, editors and file systems leave behind. */
	private static final Pattern STRAY = Pattern.compile(
			"\\..*|.*(\\.(tmp|temp|part|partial|filepart)|~)|lost\\+found|__MACOSX|@eaDir|_temporary|.*\\p{Cntrl}.*",
			Pattern.DOTALL);

	private static final Pattern FOLDERS = Pattern
		.compile("(?<![\\w/.}])(?:[A-Z]:\\\\|/)(?:[^\\s/\\\\:'\"]{1,255}+(?: [^\\s/\\\\:'\"]{1,255}+)?[/\\\\]){1,64}");

	private ModelFolders() {
	}

	/** Returns the location itself if it is a SavedModel, or else its highest version. */
	public static Path latest(Path location) {
		return loadable(Objects.requireNonNull(versions(location).firstEntry()).getValue());
	}

	/**
	 * Returns the folders of a model's versions, the highest first, or throws if it has
	 * none. A SavedModel with none inside it is its own only version. Of 7 and 007, the
	 * shorter counts.
	 */
	public static NavigableMap<Long, Path> versions(Path location) {
		NavigableMap<Long, Path> versions = new TreeMap<>(Comparator.reverseOrder());
		if (isOnnxFile(location)) {
			versions.put(version(location).orElse(1), location);
			return versions;
		}
		ForeignModels.refuse(Files.isDirectory(location) ? List.of() : List.of(location));
		if (!Files.isDirectory(location) && !isArchive(location)) {
			throw Files.exists(location)
					? missing("The model location " + location + " is a file, but a SavedModel is a folder.",
							"Give the folder that holds saved_model.pb or model.onnx, or a .zip or .tar.gz of it.")
					: missing("There is no model at " + location.toAbsolutePath() + ": the folder does not exist.",
							"Correct the location. A relative one starts from the working directory.");
		}
		// A link whose target is lost is still a version: it was not deleted. A folder
		// counts before an archive of its number.
		(isArchive(location) ? List.<Path>of() : list(location)).stream()
			.filter(entry -> !Files.isRegularFile(entry) || isArchive(entry))
			.sorted(Comparator.comparing(entry -> !isArchive(entry)))
			.forEach(entry -> version(entry).ifPresent(version -> versions.put(version, entry)));
		if (versions.isEmpty()) {
			versions.put(version(location).orElse(1), loadable(location));
		}
		return versions;
	}

	/** Returns the folders of a repository that may hold models, by name. */
	public static NavigableMap<String, Path> models(Path repository) {
		if (!Files.isDirectory(repository)) {
			throw missing("The model repository " + repository.toAbsolutePath() + " is not a folder.",
					"Set tensorflux.repository.path to a folder of NAME/VERSION/saved_model.pb, and check its mount.");
		}
		NavigableMap<String, Path> models = new TreeMap<>();
		entries(repository).stream()
			.filter(Files::isDirectory)
			.forEach(entry -> models.put(Normalizer.normalize(name(entry), Normalizer.Form.NFC), entry));
		return models;
	}

	/** Tells whether any part of a relative path is hidden or temporary. */
	public static boolean isStray(Path path) {
		return IntStream.range(0, path.getNameCount())
			.anyMatch(i -> STRAY.matcher(path.getName(i).toString()).matches());
	}

	/**
	 * Spells out a path. Going through a URI keeps its accents in a container that has no
	 * locale.
	 */
	public static String absolute(Path path) {
		return new File(path.toUri()).getPath();
	}

	/**
	 * Cuts each absolute path in a text down to its last name, for those who should not
	 * see the server's folders.
	 */
	public static String withoutFolders(String text) {
		return FOLDERS.matcher(text).replaceAll("");
	}

	public static ModelLoadException unreadable(Path path, Exception failure) {
		return new ModelLoadException(StatusCode.PERMISSION_DENIED, absolute(path) + " cannot be read: " + failure,
				"Check its permissions and its mount.", failure);
	}

	/** Returns the size of the files that hold the variables. */
	public static long weightBytes(Path folder) {
		File[] files = folder.resolve("variables").toFile().listFiles();
		return (files == null) ? 0 : Arrays.stream(files).mapToLong(File::length).sum();
	}

	/** Returns the folder of a version's SavedModel, or throws if it holds none. */
	public static Path savedModel(Path folder) {
		if (!isSavedModel(folder)) {
			if (isSavedModel(folder.resolve(TRITON_FOLDER))) {
				return folder.resolve(TRITON_FOLDER);
			}
			throw noSavedModel(folder);
		}
		return folder;
	}

	/**
	 * Returns the archive, if the path is one, or is a folder that holds one and no
	 * SavedModel.
	 */
	public static Optional<Path> archive(Path location) {
		if (!Files.isDirectory(location) || isModel(location)) {
			return Optional.of(location).filter(ModelFolders::isArchive);
		}
		List<Path> archives = entries(location).stream().filter(ModelFolders::isArchive).toList();
		return (archives.size() == 1) ? Optional.of(archives.get(0)) : Optional.empty();
	}

	private static boolean isArchive(Path path) {
		return Files.isRegularFile(path) && isArchiveName(name(path));
	}

	public static boolean isArchiveName(String name) {
		return ARCHIVE.matcher(name).find();
	}

	public static boolean isStrayName(String name) {
		return STRAY.matcher(name).matches();
	}

	/** Returns what a folder holds, without what is hidden or temporary. */
	public static List<Path> entries(Path folder) {
		return list(folder).stream().filter(entry -> !isStray(folder.relativize(entry))).toList();
	}

	/**
	 * Says of each entry of a folder that looks like a model, but is not among those in
	 * use, why it is passed over.
	 */
	public static List<String> passedOver(Path folder, Collection<Path> inUse, String fix) {
		List<String> notes = new ArrayList<>();
		for (Path entry : inUse.contains(folder) ? List.<Path>of() : entries(folder)) {
			try {
				if (!inUse.contains(entry)) {
					ForeignModels.refuse(List.of(entry));
					if (isModel(entry) || isArchive(entry)) {
						notes.add(absolute(entry) + " holds a model, but is not served. " + fix);
					}
				}
			}
			catch (ModelLoadException foreign) {
				notes.add(String.valueOf(foreign.getMessage()));
			}
		}
		return notes;
	}

	private static Path loadable(Path location) {
		if (!isModel(location) && archive(location).isEmpty()) {
			savedModel(location);
		}
		return location;
	}

	/** The code is {@code NOT_FOUND} only if nothing there looks like a model. */
	private static ModelLoadException noSavedModel(Path folder) {
		List<Path> entries = entries(folder);
		String problem = "There is no saved_model.pb in " + absolute(folder);
		List<String> misnamed = entries.stream()
			.filter(entry -> (Files.isDirectory(entry) && isModel(entry)) || archive(entry).isPresent())
			.map(ModelFolders::name)
			.toList();
		if (!misnamed.isEmpty()) {
			return new ModelLoadException(StatusCode.INVALID_ARGUMENT,
					problem + ", but there are models in " + misnamed + ".",
					version(folder).isPresent() ? "Move the files of one up into the version's own folder."
							: "A version's name must be a whole number: rename " + misnamed.get(0)
									+ " to one such as 1, or give it as the location.",
					null);
		}
		ForeignModels.refuse(entries);
		return missing(problem + ".",
				"Give a SavedModel's folder, or a folder of numbered versions such as 1/saved_model.pb or 1/model.onnx.");
	}

	/** Returns the number that a folder or an archive is named after, if it is. */
	public static OptionalLong version(Path location) {
		return versionNumber(stem(namesake(location)));
	}

	/** Reads digits as a version, which may be any long that is not negative. */
	public static OptionalLong versionNumber(String text) {
		try {
			return text.matches("\\d+") ? OptionalLong.of(Long.parseLong(text)) : OptionalLong.empty();
		}
		catch (NumberFormatException tooLarge) {
			return OptionalLong.empty();
		}
	}

	/** Takes the extension off an archive's name. */
	public static String withoutExtension(String name) {
		return ARCHIVE.matcher(name).replaceFirst("");
	}

	/**
	 * Returns the name of a SavedModel's folder, or of its parent if that is a version
	 * number.
	 */
	public static String modelName(Path folder) {
		Path named = namesake(folder);
		Path parent = named.toAbsolutePath().normalize().getParent();
		return (version(named).isPresent() && parent != null) ? name(parent) : stem(named);
	}

	/** A file that is just called {@code model.onnx} is known by its folder's name. */
	private static Path namesake(Path location) {
		return name(location).equals(ONNX_FILE) && isOnnxFile(location) ? location.toAbsolutePath().resolveSibling("")
				: location;
	}

	private static String stem(Path location) {
		return isOnnxFile(location) ? ONNX_EXTENSION.matcher(name(location)).replaceFirst("")
				: withoutExtension(name(location));
	}

	public static String name(Path path) {
		return new File(path.toAbsolutePath().normalize().toUri()).getName();
	}

	/** Tells whether it can be loaded as it is, without unpacking. */
	public static boolean isModel(Path location) {
		return isSavedModel(location) || onnxFile(location).isPresent();
	}

	/**
	 * Returns the location itself if it is an ONNX file, or else the {@code model.onnx}
	 * of a folder that holds no SavedModel.
	 */
	public static Optional<Path> onnxFile(Path location) {
		return Stream.of(location, location.resolve(ONNX_FILE), location.resolve(TRITON_ONNX_FILE))
			.filter(file -> isOnnxFile(file) && !isSavedModel(location))
			.findFirst();
	}

	private static boolean isOnnxFile(Path path) {
		return Files.isRegularFile(path) && ONNX_EXTENSION.matcher(name(path)).find();
	}

	public static boolean isSavedModel(Path folder) {
		return Files.isRegularFile(folder.resolve("saved_model.pb"))
				|| Files.isRegularFile(folder.resolve("saved_model.pbtxt"));
	}

	private static List<Path> list(Path folder) {
		try (Stream<Path> entries = Files.list(folder)) {
			return entries.sorted().toList();
		}
		catch (IOException | UncheckedIOException failure) {
			throw unreadable(folder, failure);
		}
	}

	private static ModelLoadException missing(String problem, String fix) {
		return new ModelLoadException(StatusCode.NOT_FOUND, problem, fix, null);
	}

}
