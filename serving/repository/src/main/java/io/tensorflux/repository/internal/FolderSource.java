package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;

import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelState;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.spi.Lease;

/** A SavedModel, an archive or a folder of versions in the file system. */
public final class FolderSource implements ModelSource {

	public final Path location;

	private final StandingWarnings passedOver = new StandingWarnings(Level.WARNING, "");

	public FolderSource(Path location) {
		this.location = location;
	}

	/** Returns a folder of {@code NAME/VERSION/}. */
	public static RepositorySource repository(Path root) {
		StandingWarnings passedOver = new StandingWarnings(Level.WARNING, "");
		return () -> {
			Map<String, Path> folders = ModelFolders.models(root);
			passedOver.report(ModelFolders.passedOver(root, folders.values(),
					"Put it into a folder named after the model, as NAME/1.zip."));
			Map<String, ModelSource> models = new TreeMap<>();
			folders.forEach((name, folder) -> models.put(name, new FolderSource(folder)));
			return models;
		};
	}

	/**
	 * Returns the source that serves a location in place of an earlier source, as after a
	 * second export. It is empty if the location is not in the same model's folder.
	 */
	static Optional<ModelSource> following(ModelSource earlier, Path location) {
		return (earlier instanceof FolderSource folder && modelFolder(location).equals(modelFolder(folder.location)))
				? Optional.of(isVersion(folder.location) ? new FolderSource(location) : earlier) : Optional.empty();
	}

	@Override
	public SortedMap<Long, Version> versions() {
		SortedMap<Long, Path> found = ModelFolders.versions(this.location);
		this.passedOver.report(ModelFolders.passedOver(this.location, found.values(),
				"A version's name must be a whole number that no other has."));
		SortedMap<Long, Version> versions = new TreeMap<>(Comparator.reverseOrder());
		found.forEach((number, path) -> versions.put(number, new Version(new VersionFiles(path)::state,
				() -> ContentFingerprint.of(path), threads -> Lease.permanent(path))));
		return versions;
	}

	@Override
	public Optional<ModelState> state() {
		return Optional.of(this.location)
			.filter(Files::isDirectory)
			.map(folder -> ModelState.in(folder.toAbsolutePath().normalize().resolve(ModelState.FOLDER)));
	}

	@Override
	public boolean isEmpty() {
		return !Files.exists(this.location)
				|| (Files.isDirectory(this.location) && ModelFolders.entries(this.location).isEmpty());
	}

	@Override
	public String toString() {
		return this.location.toString();
	}

	private static Path modelFolder(Path location) {
		Path absolute = location.toAbsolutePath().normalize();
		return isVersion(absolute) ? Objects.requireNonNullElse(absolute.getParent(), absolute) : absolute;
	}

	private static boolean isVersion(Path location) {
		return ModelFolders.version(location).isPresent() && ModelFolders.versions(location).containsValue(location);
	}

}
