package io.tensorflux.spi;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;

/** Finds SavedModels on disk, and says what was found where there is none. */
public final class ModelFolders {

	private static final Pattern VERSION = Pattern.compile("0*\\d{1,18}");

	private static final Pattern KERAS_FILE = Pattern.compile(".*\\.(keras|h5|hdf5)", Pattern.CASE_INSENSITIVE);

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
		return savedModel(Objects.requireNonNull(versions(location).firstEntry()).getValue());
	}

	/**
	 * Returns the folders of a model's versions, the highest first, or throws if it has
	 * none. A SavedModel with none inside it is its own only version. Of 7 and 007, the
	 * shorter counts.
	 */
	public static NavigableMap<Long, Path> versions(Path location) {
		NavigableMap<Long, Path> versions = new TreeMap<>(Comparator.reverseOrder());
		refuseKeras(location);
		if (!Files.isDirectory(location)) {
			throw Files.exists(location)
					? missing("The model location " + location + " is a file, but a SavedModel is a folder.",
							"Give the folder that holds saved_model.pb; unpack an archive first.")
					: missing("There is no model at " + location.toAbsolutePath() + ": the folder does not exist.",
							"Correct the location. A relative one starts from the working directory.");
		}
		// A link whose target is lost is still a version: it was not deleted.
		list(location).stream()
			.filter(entry -> !Files.isRegularFile(entry))
			.forEach(entry -> version(entry).ifPresent(version -> versions.put(version, entry)));
		if (versions.isEmpty()) {
			versions.put(version(location).orElse(1), savedModel(location));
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
		list(repository).stream()
			.filter(entry -> Files.isDirectory(entry) && !isStray(repository.relativize(entry)))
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

	/** Returns the folder, or throws if it holds no SavedModel. */
	public static Path savedModel(Path folder) {
		if (!isSavedModel(folder)) {
			throw noSavedModel(folder);
		}
		return folder;
	}

	private static ModelLoadException noSavedModel(Path folder) {
		list(folder).forEach(ModelFolders::refuseKeras);
		return missing("There is no saved_model.pb in " + absolute(folder) + ".",
				"Give a SavedModel's folder, or a folder of numbered versions such as 1/saved_model.pb.");
	}

	/** Returns the number that a folder is named after, if it is. */
	public static OptionalLong version(Path folder) {
		return VERSION.matcher(name(folder)).matches() ? OptionalLong.of(Long.parseLong(name(folder)))
				: OptionalLong.empty();
	}

	/**
	 * Returns the name of a SavedModel's folder, or of its parent if that is a version
	 * number.
	 */
	public static String modelName(Path folder) {
		Path parent = folder.toAbsolutePath().normalize().getParent();
		return name((version(folder).isPresent() && parent != null) ? parent : folder);
	}

	public static String name(Path path) {
		return new File(path.toAbsolutePath().normalize().toUri()).getName();
	}

	private static boolean isSavedModel(Path folder) {
		return Files.isRegularFile(folder.resolve("saved_model.pb"))
				|| Files.isRegularFile(folder.resolve("saved_model.pbtxt"));
	}

	private static void refuseKeras(Path path) {
		if (KERAS_FILE.matcher(name(path)).matches() && Files.exists(path)) {
			throw new ModelLoadException(StatusCode.INVALID_ARGUMENT,
					path + " is a Keras file, not a SavedModel. Only Python can read it.",
					"Convert it in Python with keras.models.load_model(\"" + name(path)
							+ "\").export(\"my_model/1\"), and give the folder my_model.",
					null);
		}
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
