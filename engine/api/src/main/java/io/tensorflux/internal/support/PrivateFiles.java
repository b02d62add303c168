package io.tensorflux.internal.support;

import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;

/**
 * Makes files and folders for callers' data, which only their owner can read from the
 * moment that they exist. On Windows they have the rights of their parent.
 */
public final class PrivateFiles {

	private static final String FILE = "rw-------";

	private PrivateFiles() {
	}

	/** Returns the attributes to create such a file with. */
	public static FileAttribute<?>[] attributes(Path file) {
		return attributes(file, FILE);
	}

	/**
	 * Makes a folder. One that exists keeps its rights, and its parents get the usual
	 * ones, since other users may have folders of their own there.
	 */
	public static Path createFolder(Path folder) throws IOException {
		Path parent = folder.toAbsolutePath().getParent();
		if (parent != null && !Files.isDirectory(parent)) {
			Files.createDirectories(parent);
		}
		try {
			return Files.createDirectory(folder, attributes(folder, "rwx------"));
		}
		catch (FileAlreadyExistsException exists) {
			if (!Files.isDirectory(folder)) {
				throw exists;
			}
			return folder;
		}
	}

	private static FileAttribute<?>[] attributes(Path path, String rights) {
		return path.getFileSystem().supportedFileAttributeViews().contains("posix")
				? new FileAttribute<?>[] {
						PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString(rights)) }
				: new FileAttribute<?>[0];
	}

}
