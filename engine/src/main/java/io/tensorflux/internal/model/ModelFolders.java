package io.tensorflux.internal.model;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;

/** Finds SavedModels on disk, and says what was found where there is none. */
public final class ModelFolders {

	private static final Pattern VERSION = Pattern.compile("0*\\d{1,18}");

	private static final Pattern KERAS_FILE = Pattern.compile(".*\\.(keras|h5|hdf5)", Pattern.CASE_INSENSITIVE);

	private ModelFolders() {
	}

	/** Returns the location itself if it is a SavedModel, or else its highest version. */
	public static Path latest(Path location) {
		if (isSavedModel(location)) {
			return location;
		}
		refuseKeras(location);
		if (!Files.isDirectory(location)) {
			throw Files.exists(location)
					? missing("The model location " + location + " is a file, but a SavedModel is a folder.",
							"Give the folder that holds saved_model.pb; unpack an archive first.")
					: missing("There is no model at " + location.toAbsolutePath() + ": the folder does not exist.",
							"Correct the location. A relative one starts from the working directory.");
		}
		List<Path> entries = list(location);
		Optional<Path> latest = entries.stream()
			.filter(entry -> version(entry).isPresent() && Files.isDirectory(entry))
			.max(Comparator.comparingLong(entry -> version(entry).orElseThrow()));
		if (latest.isPresent() && isSavedModel(latest.get())) {
			return latest.get();
		}
		latest.map(ModelFolders::list).orElse(entries).forEach(ModelFolders::refuseKeras);
		throw missing("There is no saved_model.pb in " + latest.orElse(location).toAbsolutePath() + ".",
				"Give a SavedModel's folder, or a folder of numbered versions such as 1/saved_model.pb.");
	}

	/** Returns the folders of a repository that may hold models, sorted by name. */
	public static List<Path> models(Path repository) {
		if (!Files.isDirectory(repository)) {
			throw missing("The model repository " + repository.toAbsolutePath() + " is not a folder.",
					"Set tensorflux.repository.path to a folder of NAME/VERSION/saved_model.pb.");
		}
		return list(repository).stream()
			.filter(entry -> Files.isDirectory(entry) && !name(entry).startsWith("."))
			.toList();
	}

	/** Returns the folder of another version of the same model. */
	static Path sibling(Path folder, long version) {
		if (version(folder).orElse(1) == version) {
			return folder;
		}
		return list(Objects.requireNonNull(folder.toAbsolutePath().getParent())).stream()
			.filter(entry -> version(folder).isPresent() && version(entry).equals(OptionalLong.of(version)))
			.findFirst()
			.orElseThrow(() -> missing("There is no version " + version + " beside " + folder + ".",
					"Point the label at a version that exists."));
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
		return String.valueOf(path.toAbsolutePath().normalize().getFileName());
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
			throw new ModelLoadException(StatusCode.PERMISSION_DENIED,
					"The folder " + folder + " cannot be read: " + failure, "Check its permissions and its mount.",
					failure);
		}
	}

	private static ModelLoadException missing(String problem, String fix) {
		return new ModelLoadException(StatusCode.NOT_FOUND, problem, fix, null);
	}

}
