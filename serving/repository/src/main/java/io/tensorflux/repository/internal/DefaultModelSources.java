package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.repository.spi.StorageOptions;

/** Opens folders itself, and leaves URLs to the storage module. */
public final class DefaultModelSources implements ModelSources {

	private final StorageOptions options;

	private final Function<String, Path> files;

	private @Nullable ModelSources remote;

	public DefaultModelSources(StorageOptions options, Function<String, Path> files) {
		this.options = options;
		this.files = files;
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
	public synchronized void close() {
		Optional.ofNullable(this.remote).ifPresent(ModelSources::close);
	}

	private synchronized ModelSources remote() {
		if (this.remote == null) {
			this.remote = ServiceLoader.load(RemoteStorage.class, RemoteStorage.class.getClassLoader())
				.findFirst()
				.orElseThrow(() -> new ConfigurationException(
						"A model's location is a URL, but the storage module is missing.",
						"Add io.tensorflux:tensorflux-storage."))
				.open(this.options);
		}
		return this.remote;
	}

}
