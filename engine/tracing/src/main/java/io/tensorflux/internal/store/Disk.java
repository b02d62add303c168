package io.tensorflux.internal.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/** File operations that survive a crash. */
public final class Disk {

	private Disk() {
	}

	/** Forces a file, or every file in a folder, to the disk. */
	public static void sync(Path path) throws IOException {
		for (Path file : tree(path)) {
			if (Files.isRegularFile(file)) {
				try (FileChannel channel = FileChannel.open(file, StandardOpenOption.WRITE)) {
					channel.force(true);
				}
			}
		}
	}

	public static List<Path> list(Path folder) throws IOException {
		try (Stream<Path> entries = Files.list(folder)) {
			return entries.toList();
		}
	}

	static void delete(Path folder) throws IOException {
		for (Path path : Files.exists(folder) ? tree(folder) : List.<Path>of()) {
			Files.delete(path);
		}
	}

	public static TfException failure(String doing, IOException cause) {
		return new TfException(StatusCode.FAILED_PRECONDITION, "Could not " + doing + ": " + cause,
				"Check the folder's permissions and free space.", cause);
	}

	/** Children come before their folder. */
	private static List<Path> tree(Path root) throws IOException {
		try (Stream<Path> paths = Files.walk(root)) {
			return paths.sorted(Comparator.reverseOrder()).toList();
		}
	}

}
