package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Function;

import io.tensorflux.ConfigurationException;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.repository.spi.StorageOptions;

/** Opens folders itself, and leaves URLs to the storage module, if that is there. */
public record DefaultModelSources(Function<String, Path> files,
		Optional<ModelSources> storage) implements ModelSources {

	public DefaultModelSources(StorageOptions options, Function<String, Path> files) {
		this(files,
				ServiceLoader.load(RemoteStorage.class, RemoteStorage.class.getClassLoader())
					.findFirst()
					.map(module -> module.open(options)));
	}

	@Override
	public ModelSource model(String location) {
		return ModelSources.isRemote(location) ? remote().model(location)
				: new FolderSource(this.files.apply(location));
	}

	@Override
	public RepositorySource repository(String location) {
		return ModelSources.isRemote(location) ? remote().repository(location)
				: FolderSource.repository(this.files.apply(location));
	}

	@Override
	public byte[] read(String location) {
		return remote().read(location);
	}

	@Override
	public void close() {
		this.storage.ifPresent(ModelSources::close);
	}

	private ModelSources remote() {
		return this.storage.orElseThrow(
				() -> new ConfigurationException("A model's location is a URL, but the storage module is missing.",
						"Add io.tensorflux:tensorflux-storage."));
	}

}
