package io.tensorflux.internal.store;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

import org.apache.commons.lang3.function.FailableSupplier;

import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/** Helps to write checkpoints and exports so that they survive a crash. */
public final class DurableFiles {

	private DurableFiles() {
	}

	/** Forces a file, or every file in a folder, to the disk. */
	public static void sync(Path path) throws IOException {
		if (Files.isDirectory(path)) {
			for (Path entry : list(path)) {
				sync(entry);
			}
			return;
		}
		try (FileChannel channel = FileChannel.open(path, StandardOpenOption.WRITE)) {
			channel.force(true);
		}
	}

	public static List<Path> list(Path folder) throws IOException {
		try (Stream<Path> entries = Files.list(folder)) {
			return entries.toList();
		}
	}

	/** Runs work with files, and says what it was doing if that fails. */
	public static <T> T attempt(String doing, FailableSupplier<T, IOException> work) {
		try {
			return work.get();
		}
		catch (IOException cause) {
			throw new TfException(StatusCode.FAILED_PRECONDITION, "Could not " + doing + ": " + cause,
					"Check the folder's permissions and free space.", cause);
		}
	}

}
