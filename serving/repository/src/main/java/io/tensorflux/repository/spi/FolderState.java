package io.tensorflux.repository.spi;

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
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import io.tensorflux.ModelLoadException;
import io.tensorflux.support.ModelFolders;

/**
 * What a version's folder holds at one moment, without reading any file.
 *
 * @param model the sizes, times and identities of the files that make the model
 * @param others those of the rest, such as the temporary files of a copy
 * @param changed when anything last changed, by the file system's clock
 */
public record FolderState(Map<String, Object> model, Map<String, Object> others, Instant changed) {

	private static final Pattern MODEL_PARTS = Pattern.compile("saved_model\\.pb(txt)?|variables|assets(\\.extra)?");

	/** A copy may keep a file's modification time, but not its ctime. */
	private static final String ATTRIBUTES = FileSystems.getDefault().supportedFileAttributeViews().contains("unix")
			? "unix:size,lastModifiedTime,ctime,fileKey" : "size,lastModifiedTime,creationTime";

	public static FolderState read(Path folder) {
		Map<String, Object> model = new HashMap<>();
		Map<String, Object> others = new HashMap<>();
		List<FileTime> times = new ArrayList<>(List.of(FileTime.fromMillis(0)));
		try {
			Optional<Path> archive = ModelFolders.archive(folder);
			Files.walkFileTree(folder, Set.of(FileVisitOption.FOLLOW_LINKS), Integer.MAX_VALUE,
					new SimpleFileVisitor<>() {

						@Override
						public FileVisitResult visitFile(Path file, BasicFileAttributes basic) {
							try {
								Map<String, Object> attributes = Files.readAttributes(file, ATTRIBUTES);
								attributes.values()
									.stream()
									.filter(FileTime.class::isInstance)
									.map(FileTime.class::cast)
									.forEach(times::add);
								return note(file, attributes);
							}
							catch (IOException failure) {
								return visitFileFailed(file, failure);
							}
						}

						@Override
						public FileVisitResult visitFileFailed(Path file, IOException failure) {
							return note(file, failure.toString());
						}

						private FileVisitResult note(Path file, Object state) {
							Path name = folder.relativize(file);
							boolean counts = (MODEL_PARTS.matcher(name.getName(0).toString()).matches()
									|| archive.equals(Optional.of(file))) && !ModelFolders.isStray(name);
							(counts ? model : others).put(name.toString(), state);
							return FileVisitResult.CONTINUE;
						}

					});
		}
		catch (IOException | ModelLoadException failure) {
			// Loading will say why, unless it passes.
			others.put("", failure.toString());
		}
		return new FolderState(model, others, Collections.max(times).toInstant());
	}

	public boolean sameModel(FolderState other) {
		return this.model.equals(other.model);
	}

	public boolean sameButForSamples(FolderState other) {
		return Stream.concat(this.model.keySet().stream(), other.model.keySet().stream())
			.allMatch(name -> name.startsWith("assets.extra")
					|| Objects.equals(this.model.get(name), other.model.get(name)));
	}

}
