package io.tensorflux.autoconfigure;

import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

import org.springframework.beans.factory.DisposableBean;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;
import org.springframework.util.ResourceUtils;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.internal.support.ScratchFolder;

/**
 * Finds the folder behind a local location. A model inside a jar is unpacked, and deleted
 * at shutdown.
 */
final class PackagedModels implements DisposableBean {

	private final List<ScratchFolder> unpacked = new ArrayList<>();

	private final ResourceLoader resources;

	PackagedModels(ResourceLoader resources) {
		this.resources = resources;
	}

	@Override
	public void destroy() {
		this.unpacked.forEach(ScratchFolder::close);
	}

	Path resolve(String location) {
		if (!location.startsWith(ResourceUtils.CLASSPATH_URL_PREFIX)) {
			return ModelLocations.file(location);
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
		ScratchFolder scratch = ScratchFolder.temporary("tensorflux-model-");
		this.unpacked.add(scratch);
		Path root = scratch.path();
		Path model = root.resolve(connection.getEntryName()).normalize();
		// An ONNX file may keep its weights beside it, under any name.
		boolean needsFolder = model.toString().toLowerCase(Locale.ROOT).endsWith(".onnx");
		Path wanted = needsFolder ? model.resolveSibling("") : model;
		String prefix = needsFolder ? connection.getEntryName().replaceFirst("[^/]*$", "") : connection.getEntryName();
		// The jar file is shared with the class loader, so it stays open.
		JarFile jar = connection.getJarFile();
		for (JarEntry entry : Collections.list(jar.entries())) {
			Path target = entry.getName().startsWith(prefix) ? root.resolve(entry.getName()).normalize() : root;
			if (target.startsWith(wanted) && !target.equals(root) && !entry.isDirectory()
					&& !entry.getName().endsWith(".class")) {
				Files.createDirectories(target.getParent());
				try (InputStream content = jar.getInputStream(entry)) {
					Files.copy(content, target);
				}
			}
		}
		return model;
	}

}
