package io.tensorflux.autoconfigure;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.DisposableBean;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.FileSystemUtils;
import org.springframework.util.ResourceUtils;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfModel;
import io.tensorflux.repository.spi.ExternalModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.repository.spi.StorageOptions;
import io.tensorflux.support.ModelFolders;

/**
 * Turns the locations in the properties into sources. A model inside a jar is unpacked,
 * and deleted at shutdown.
 */
final class ModelLocations implements DisposableBean {

	private final List<Path> unpacked = new ArrayList<>();

	private final TensorfluxProperties properties;

	private final ResourceLoader resources;

	final ModelSources sources;

	ModelLocations(TensorfluxProperties properties, ResourceLoader resources) {
		this.properties = properties;
		this.resources = resources;
		TensorfluxProperties.Storage storage = properties.storage();

		this.sources = ModelSources.create(new StorageOptions(storage.pollInterval(),
				properties.repository().quietPeriod(), storage.cacheFolder(), storage.cacheSize().toBytes()),
				this::resolve);
	}

	/** Reads a plain path or a {@code file:} URL. */
	static Path file(String location) {
		String text = location.strip();
		try {
			return text.startsWith(ResourceUtils.FILE_URL_PREFIX) ? ResourceUtils.getFile(text).toPath()
					: Path.of(text);
		}
		catch (FileNotFoundException | InvalidPathException malformed) {
			throw new ConfigurationException("'" + text + "' is not a path.", "Give a path, or a file: URL.",
					malformed);
		}
	}

	/**
	 * Returns the names in a repository on the file system. An absent folder is reported
	 * when it is watched, since a test or a build may do without it.
	 */
	static Set<String> localNames(TensorfluxProperties properties) {
		return given(properties.repository().path()).filter(path -> !ModelSources.isRemote(path))
			.map(ModelLocations::file)
			.filter(Files::exists)
			.<Set<String>>map(path -> ModelFolders.models(path).keySet())
			.orElse(Set.of());
	}

	/** Returns the names of the models in the repository, wherever that is. */
	Set<String> repositoryNames() {
		return given(this.properties.repository().path()).filter(ModelSources::isRemote)
			.map(url -> this.sources.repository(url).models().keySet())
			.orElseGet(() -> localNames(this.properties));
	}

	/**
	 * A model that the properties name must have a version to serve. Any other in the
	 * repository is left waiting for one.
	 * @param mocked the models that are loaded only if something asks for them after all
	 */
	void addAllTo(ManagedRepository repository, List<ExternalModels> external, Set<String> mocked) {

		Set<String> replaced = repository.models().stream().map(TfModel::name).collect(Collectors.toSet());
		Optional<RepositorySource> root = given(this.properties.repository().path())
			.filter(path -> (mocked.isEmpty() && replaced.isEmpty()) || ModelSources.isRemote(path)
					|| Files.exists(file(path)))
			.map(this.sources::repository);
		Map<String, ModelSource> folders = root.map(RepositorySource::models).orElse(Map.of());
		mocked.stream()
			.filter(name -> !replaced.contains(name)
					&& (folders.containsKey(name) || this.properties.models().containsKey(name)))
			.forEach(name -> repository.defer(name, () -> serve(repository, name, folders, external)));
		this.properties.models()
			.keySet()
			.stream()
			.filter(name -> !replaced.contains(name) && !mocked.contains(name)
					&& external.stream().noneMatch(models -> models.names().contains(name)))
			.forEach(name -> serve(repository, name, folders, external));
		root.ifPresent(repository::watch);
	}

	private void serve(ManagedRepository repository, String name, Map<String, ModelSource> folders,
			List<ExternalModels> external) {
		Optional<String> location = Optional.ofNullable(this.properties.models().get(name))
			.flatMap(model -> given(model.location()));
		ModelSource folder = location.map(this.sources::model).orElse(folders.get(name));
		if (folder == null) {
			throw new ModelLoadException(StatusCode.NOT_FOUND,
					"The model '" + name + "' has no location, and is not in the repository.",
					"Set tensorflux.models." + name
							+ ".location. Put a name that has dots or spaces in brackets: tensorflux.models[my.model].location.",
					null);
		}
		boolean packaged = location.filter(text -> text.startsWith(ResourceUtils.CLASSPATH_URL_PREFIX)).isPresent();
		repository.serve(name, folder, repository.options(name), packaged).ifPresent(failure -> {
			if (external.stream().noneMatch(models -> models.awaited().contains(name))) {
				throw failure;
			}
			ExternalModels.waitOrThrow(folder, failure);
		});
	}

	private static Optional<String> given(@Nullable String text) {
		return Optional.ofNullable(text).map(String::strip).filter(stripped -> !stripped.isEmpty());
	}

	@Override
	public void destroy() throws IOException {
		this.sources.close();
		for (Path folder : this.unpacked) {
			FileSystemUtils.deleteRecursively(folder);
		}
	}

	private Path resolve(String location) {
		if (!location.startsWith(ResourceUtils.CLASSPATH_URL_PREFIX)) {
			return file(location);
		}
		Resource resource = this.resources.getResource(location);
		if (!resource.exists()) {
			throw new ModelLoadException(StatusCode.NOT_FOUND, "There is no model at " + location + ".",
					"Put its folder under src/main/resources, or correct the location.", null);
		}
		try {
			return resource.isFile() ? resource.getFile().toPath()
					: unpack((JarURLConnection) resource.getURL().openConnection());
		}
		catch (IOException failure) {
			throw new ModelLoadException(StatusCode.FAILED_PRECONDITION,
					"The model at " + location + " could not be unpacked: " + failure,
					"Point java.io.tmpdir at a writable folder with room for it.", failure);
		}
	}

	private Path unpack(JarURLConnection connection) throws IOException {
		Path root = Files.createTempDirectory("tensorflux-model-");
		this.unpacked.add(root);
		Path model = root.resolve(connection.getEntryName()).normalize();
		// The jar file is shared with the class loader, so it stays open.
		JarFile jar = connection.getJarFile();
		for (JarEntry entry : Collections.list(jar.entries())) {
			Path target = entry.getName().startsWith(connection.getEntryName())
					? root.resolve(entry.getName()).normalize() : root;
			if (target.startsWith(model) && !entry.isDirectory()) {
				Files.createDirectories(target.getParent());
				try (InputStream content = jar.getInputStream(entry)) {
					Files.copy(content, target);
				}
			}
		}
		return model;
	}

}
