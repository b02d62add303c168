package io.tensorflux.repository.internal;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

import io.tensorflux.repository.spi.FolderState;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.spi.Lease;
import io.tensorflux.support.ModelFolders;

/** A SavedModel, an archive or a folder of versions in the file system. */
public final class FolderSource implements ModelSource {

	private final Path location;

	private final Warnings passedOver = new Warnings();

	public FolderSource(Path location) {
		this.location = location;
	}

	/** Returns a folder of {@code NAME/VERSION/}. */
	public static RepositorySource repository(Path root) {
		Warnings passedOver = new Warnings();
		return () -> {
			Map<String, Path> folders = ModelFolders.models(root);
			passedOver.report(ModelFolders.passedOver(root, folders.values(),
					"Put it into a folder named after the model, as NAME/1.zip."));
			Map<String, ModelSource> models = new TreeMap<>();
			folders.forEach((name, folder) -> models.put(name, new FolderSource(folder)));
			return models;
		};
	}

	public Path location() {
		return this.location;
	}

	@Override
	public SortedMap<Long, Version> versions() {
		SortedMap<Long, Path> found = ModelFolders.versions(this.location);
		this.passedOver.report(ModelFolders.passedOver(this.location, found.values(),
				"A version's name must be a whole number that no other has."));
		SortedMap<Long, Version> versions = new TreeMap<>(Comparator.reverseOrder());
		found.forEach((number, path) -> versions.put(number, new Folder(path)));
		return versions;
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

	private record Folder(Path path) implements Version {

		@Override
		public FolderState files() {
			return FolderState.read(this.path);
		}

		@Override
		public Lease<Path> fetch() {
			return Lease.permanent(this.path);
		}

	}

}
