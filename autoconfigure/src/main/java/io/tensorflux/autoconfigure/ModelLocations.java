package io.tensorflux.autoconfigure;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.net.JarURLConnection;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

import org.springframework.beans.factory.DisposableBean;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.FileSystemUtils;
import org.springframework.util.ResourceUtils;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.StatusCode;
import io.tensorflux.internal.model.DefaultModelRepository;
import io.tensorflux.internal.model.ModelFolders;

/**
 * Turns the locations in the properties into folders. A model inside a jar is unpacked,
 * and deleted at shutdown.
 */
final class ModelLocations implements DisposableBean {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private final List<Path> unpacked = new ArrayList<>();

	private final TensorfluxProperties properties;

	private final ResourceLoader resources;

	ModelLocations(TensorfluxProperties properties, ResourceLoader resources) {
		this.properties = properties;
		this.resources = resources;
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

	static Map<String, Path> repositoryFolders(TensorfluxProperties properties) {
		String path = properties.repository().path();
		Map<String, Path> folders = new TreeMap<>();
		if (path != null && !path.isBlank()) {
			ModelFolders.models(file(path)).forEach(folder -> folders.put(ModelFolders.name(folder), folder));
		}
		return folders;
	}

	/**
	 * A model that the properties name must load. Any other in the repository is skipped
	 * if it does not.
	 */
	void addAllTo(DefaultModelRepository repository) {
		Map<String, Path> folders = repositoryFolders(this.properties);
		this.properties.models().forEach((name, model) -> {
			if (repository.has(name)) {
				return;
			}
			Path folder = (model.location() != null && !model.location().isBlank()) ? resolve(model.location().strip())
					: folders.get(name);
			if (folder == null) {
				throw new ModelLoadException(StatusCode.NOT_FOUND,
						"The model '" + name + "' has no location, and is not in the repository.",
						"Set tensorflux.models." + name + ".location.", null);
			}
			repository.load(name, folder, model.labels());
		});
		folders.keySet().removeIf(repository::has);
		folders.forEach((name, folder) -> {
			try {
				repository.load(name, folder);
			}
			catch (ModelLoadException broken) {
				LOG.log(Level.ERROR, "A model of the repository is not served. " + broken.getMessage());
			}
		});
	}

	@Override
	public void destroy() throws IOException {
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
