package io.tensorflux.repository.internal;

import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.FileVisitOption;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.tensorflux.ModelLoadException;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.FolderState;

/** Describes a version's folder or archive in the file system. */
record VersionFiles(Path path) {

	private static final Pattern MODEL_PARTS = Pattern.compile("saved_model\\.pb(txt)?|variables|assets(\\.extra)?");

	/** A copy may keep a file's modification time, but not its ctime. */
	private static final String ATTRIBUTES = FileSystems.getDefault().supportedFileAttributeViews().contains("unix")
			? "unix:size,lastModifiedTime,ctime,fileKey" : "size,lastModifiedTime,creationTime";

	FolderState state() {
		Map<String, Object> model = new HashMap<>();
		Map<String, Object> others = new HashMap<>();
		List<Object> values = new ArrayList<>();
		try {
			Path archive = ModelFolders.archive(this.path).orElse(null);
			// An ONNX model may keep its weights in files of any name.
			boolean isOnnx = ModelFolders.onnxFile(this.path).isPresent();
			readAttributes().forEach((file, attributes) -> {
				Path name = this.path.relativize(file);
				boolean counts = (isOnnx || MODEL_PARTS.matcher(topName(name)).matches() || file.equals(archive))
						&& !ModelFolders.isStray(name);
				(counts ? model : others).put(name.toString(), attributes);
				values.addAll(attributes.values());
			});
		}
		catch (IOException | ModelLoadException failure) {
			// If this failure lasts, the load will run into it too and explain it.
			others.put("", failure.toString());
		}
		Stream<FileTime> times = values.stream().filter(FileTime.class::isInstance).map(FileTime.class::cast);
		return new FolderState(model, others,
				times.map(FileTime::toInstant).max(Instant::compareTo).orElse(Instant.EPOCH));
	}

	/** Returns the first part of a name within the SavedModel. */
	private static String topName(Path name) {
		return name.getName((name.startsWith(ModelFolders.TRITON_FOLDER) && name.getNameCount() > 1) ? 1 : 0)
			.toString();
	}

	/** {@link Files#walk} would give up at a vanished file or a loop of links. */
	private Map<Path, Map<String, Object>> readAttributes() throws IOException {
		Map<Path, Map<String, Object>> found = new HashMap<>();
		Files.walkFileTree(this.path, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE,
				new SimpleFileVisitor<>() {

					@Override
					public FileVisitResult visitFile(Path file, BasicFileAttributes basic) {
						try {
							found.put(file, Files.readAttributes(file, ATTRIBUTES));
							return FileVisitResult.CONTINUE;
						}
						catch (IOException failure) {
							return visitFileFailed(file, failure);
						}
					}

					@Override
					public FileVisitResult visitFileFailed(Path file, IOException failure) {
						found.put(file, Map.of("failure", failure.toString()));
						return FileVisitResult.CONTINUE;
					}

				});
		return found;
	}

}
