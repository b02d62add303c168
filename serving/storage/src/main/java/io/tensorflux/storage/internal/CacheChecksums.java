package io.tensorflux.storage.internal;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

import org.apache.commons.io.FileUtils;

/**
 * The checksums of a downloaded version's files, in a file beside its folder. They are
 * written once the store's own checksums have passed, and need no store to be checked.
 */
final class CacheChecksums {

	private static final String FILE = "checksums-v1";

	private CacheChecksums() {
	}

	/** Release 0.1.0 kept none. */
	static boolean exist(Path version) {
		return Files.exists(version.resolveSibling(FILE));
	}

	static void write(Path version) throws IOException {
		Files.writeString(version.resolveSibling(FILE), compute(version), StandardOpenOption.CREATE,
				StandardOpenOption.TRUNCATE_EXISTING, StandardOpenOption.SYNC);
	}

	/** Tells whether the folder holds exactly the files that were downloaded. */
	static boolean match(Path version) throws IOException {
		return Files.readString(version.resolveSibling(FILE)).equals(compute(version));
	}

	private static String compute(Path version) throws IOException {
		StringBuilder lines = new StringBuilder();
		try (Stream<Path> tree = Files.walk(version)) {
			for (Path file : tree.filter(Files::isRegularFile).sorted().toList()) {
				lines.append(FileUtils.checksum(file.toFile(), new CRC32C()).getValue())
					.append(' ')
					.append(Files.size(file))
					.append(' ')
					.append(version.relativize(file))
					.append('\n');
			}
		}
		return lines.toString();
	}

}
