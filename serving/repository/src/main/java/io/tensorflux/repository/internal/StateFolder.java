package io.tensorflux.repository.internal;

import java.util.UUID;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.ModelState;

/** A model's notes, as the files of a folder. */
public record StateFolder(Path folder) implements ModelState {

	@Override
	public Set<String> names() throws IOException {
		try (Stream<Path> files = Files.list(this.folder)) {
			return files.map(file -> String.valueOf(file.getFileName()))
				.filter(name -> !ModelFolders.isStrayName(name))
				.collect(Collectors.toSet());
		}
		catch (NoSuchFileException none) {
			return Set.of();
		}
		catch (UncheckedIOException failure) {
			throw new IOException(failure.getMessage(), failure);
		}
	}

	@Override
	public byte[] read(String name) throws IOException {
		return Files.readAllBytes(this.folder.resolve(name));
	}

	@Override
	public void add(String name, byte[] content) throws IOException {
		if (Files.exists(this.folder.resolve(name))) {
			return;
		}
		Path draft = newDraft();
		try {
			Files.write(draft, content, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
			Files.move(draft, this.folder.resolve(name), StandardCopyOption.ATOMIC_MOVE);
		}
		finally {
			Files.deleteIfExists(draft);
		}
	}

	@Override
	public void requireWritable() throws IOException {
		Files.delete(newDraft());
	}

	@Override
	public String toString() {
		return this.folder.toString();
	}

	private Path newDraft() throws IOException {
		return Files.createFile(Files.createDirectories(this.folder).resolve(UUID.randomUUID() + ".tmp"));
	}

}
