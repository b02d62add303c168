package io.tensorflux.internal.model;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Tells which files a process has open for writing, as a copy that has stalled does. Only
 * Linux shows that, and only for this user's processes in this container.
 */
final class OpenFiles {

	private OpenFiles() {
	}

	static Set<Path> beingWritten(Collection<Path> files) {
		Map<Path, Path> byRealPath = new HashMap<>();
		for (Path file : files) {
			try {
				byRealPath.put(file.toRealPath(), file);
			}
			catch (IOException unreadable) {
				// Reading the file will fail too, and explain it.
			}
		}
		Set<Path> found = new HashSet<>();
		for (Path process : list(Path.of("/proc"), "[0-9]*")) {
			for (Path descriptor : list(process.resolve("fd"), "*")) {
				try {
					// The link is not followed, as it might lead to a mount that hangs.
					Path file = byRealPath.get(Files.readSymbolicLink(descriptor));
					if (file != null && Files.getPosixFilePermissions(descriptor, LinkOption.NOFOLLOW_LINKS)
						.contains(PosixFilePermission.OWNER_WRITE)) {
						found.add(file);
					}
				}
				catch (IOException closed) {
					// It was closed after it was listed.
				}
			}
		}
		return found;
	}

	private static List<Path> list(Path folder, String glob) {
		List<Path> entries = new ArrayList<>();
		try (DirectoryStream<Path> listing = Files.newDirectoryStream(folder, glob)) {
			listing.forEach(entries::add);
		}
		catch (IOException | DirectoryIteratorException hidden) {
			// This is not Linux, or the process has ended or is another user's.
		}
		return entries;
	}

}
