package io.tensorflux.repository.internal;

import java.nio.file.Path;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.function.Function;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;

/** Turns a location as users write it into a source. */
public final class ModelSources implements AutoCloseable {

	private static final Pattern REMOTE = Pattern.compile("(?!file:)[a-z][a-z0-9+.-]+://.*",
			Pattern.CASE_INSENSITIVE | Pattern.DOTALL);

	private final RemoteStorage.Options options;

	private final Function<String, Path> files;

	private @Nullable RemoteStorage remote;

	/** The function finds the folder for a location that is not remote. */
	public ModelSources(RemoteStorage.Options options, Function<String, Path> files) {
		this.options = options;
		this.files = files;
	}

	public static boolean isRemote(String location) {
		return REMOTE.matcher(location).matches();
	}

	public ModelSource model(String location) {
		return isRemote(location) ? remote().model(location) : new FolderSource(this.files.apply(location));
	}

	public RepositorySource repository(String location) {
		return isRemote(location) ? remote().repository(location) : FolderSource.repository(this.files.apply(location));
	}

	@Override
	public synchronized void close() {
		Optional.ofNullable(this.remote).ifPresent(RemoteStorage::close);
	}

	private synchronized RemoteStorage remote() {
		if (this.remote == null) {
			this.remote = ServiceLoader.load(RemoteStorage.Provider.class, RemoteStorage.class.getClassLoader())
				.findFirst()
				.orElseThrow(() -> new ConfigurationException(
						"A model's location is a URL, but the storage module is missing.",
						"Add io.tensorflux:tensorflux-storage."))
				.create(this.options);
		}
		return this.remote;
	}

}
