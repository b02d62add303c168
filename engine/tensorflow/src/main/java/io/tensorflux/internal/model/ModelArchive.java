package io.tensorflux.internal.model;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.GZIPInputStream;

import org.apache.commons.compress.archivers.ArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.apache.commons.compress.archivers.zip.ZipArchiveEntry;
import org.apache.commons.compress.archivers.zip.ZipFile;
import org.apache.commons.io.IOUtils;
import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ForeignModels;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.ScratchFolder;

/**
 * The files of one version. An archive is unpacked into a temporary folder, which stays
 * for as long as the model does, because a graph may read its assets at any time.
 */
record ModelArchive(Path location, @Nullable ScratchFolder temporary) implements AutoCloseable {

	/**
	 * Each entry counts as this many bytes, so that a flood of empty files is refused.
	 */
	private static final long BYTES_PER_ENTRY = 256 << 10;

	/** Takes a SavedModel's folder, an archive, or a folder with just an archive. */
	static ModelArchive open(Path location, long maxBytes) {
		Path archive = ModelFolders.archive(location).orElse(null);
		if (archive == null) {
			return new ModelArchive(location, null);
		}
		ModelArchive files = new ModelArchive(archive, temporaryFolder());
		return Undo.onFailure(files::close, () -> {
			try {
				files.unpack(maxBytes);
				return files;
			}
			catch (IOException | InvalidPathException failure) {
				throw new ModelLoadException(
						(failure instanceof FileSystemException
								|| String.valueOf(failure.getMessage()).contains("No space")) ? StatusCode.UNAVAILABLE
										: StatusCode.DATA_LOSS,
						"The archive " + ModelFolders.absolute(archive) + " could not be unpacked: " + failure + ".",
						"Check that it was copied whole, and that java.io.tmpdir has room for it.", failure);
			}
		});
	}

	/** Returns the folder to load, which may be nested within the archive. */
	Path folder() {
		if (this.temporary == null) {
			return this.location;
		}
		Path folder = this.temporary.path();
		List<Path> entries = ModelFolders.entries(folder);
		while (!ModelFolders.isModel(folder)) {
			List<Path> folders = entries.stream().filter(Files::isDirectory).toList();
			if (folders.size() != 1) {
				ForeignModels.refuse(entries);
				throw refusal(
						"holds no saved_model.pb or model.onnx at its top or within one folder, but "
								+ entries.stream().limit(10).map(ModelFolders::name).toList(),
						"Pack one model into each archive.");
			}
			folder = folders.get(0);
			entries = ModelFolders.entries(folder);
		}
		return folder;
	}

	@Override
	public void close() {
		if (this.temporary != null) {
			this.temporary.close();
		}
	}

	private static ScratchFolder temporaryFolder() {
		try {
			return ScratchFolder.temporary("tensorflux-model-");
		}
		catch (IOException failure) {
			throw new ModelLoadException(StatusCode.UNAVAILABLE, "No temporary folder could be made: " + failure + ".",
					"Point java.io.tmpdir at a writable folder.", failure);
		}
	}

	private void unpack(long maxBytes) throws IOException {
		long room = maxBytes;
		if (ModelFolders.name(this.location).toLowerCase(Locale.ROOT).endsWith(".zip")) {
			try (ZipFile zip = ZipFile.builder().setPath(this.location).get()) {
				for (ZipArchiveEntry entry : Collections.list(zip.getEntries())) {
					try (CheckedInputStream content = new CheckedInputStream(zip.getInputStream(entry), new CRC32())) {
						room = write(entry, entry.isUnixSymlink(), content, room, maxBytes);
						if (!entry.isDirectory() && content.getChecksum().getValue() != entry.getCrc()) {
							throw new IOException(
									"the checksum of " + ErrorText.shorten(entry.getName()) + " is wrong");
						}
					}
				}
			}
			return;
		}
		// A store that keeps the archive with the gzip encoding sends it inflated.
		try (InputStream file = Files.newInputStream(this.location);
				InputStream inflated = isPlainTar() ? new BufferedInputStream(file)
						: new GZIPInputStream(file, 1 << 16);
				TarArchiveInputStream tar = new TarArchiveInputStream(inflated, "UTF-8")) {
			for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
				room = write(entry, entry.isLink() || entry.isSymbolicLink(), tar, room, maxBytes);
			}
			// Read to the end, where gzip checks its checksum.
			IOUtils.copyLarge(inflated, OutputStream.nullOutputStream(), 0, room);
		}
	}

	private boolean isPlainTar() throws IOException {
		try (InputStream file = Files.newInputStream(this.location)) {
			byte[] header = file.readNBytes(TarConstants.DEFAULT_RCDSIZE);
			return TarArchiveInputStream.matches(header, header.length);
		}
	}

	/** Unpacks one entry, and returns how many bytes may still be unpacked. */
	private long write(ArchiveEntry entry, boolean link, InputStream content, long room, long maxBytes)
			throws IOException {
		Path root = Objects.requireNonNull(this.temporary).path();
		// Some tools on Windows separate folders with backslashes.
		String name = entry.getName().replace('\\', '/');
		Path target = root.resolve(name).normalize();
		if (link || !target.startsWith(root)) {
			throw refusal("has the entry '" + ErrorText.shorten(name) + "', which "
					+ (link ? "is a link" : "lies outside it"), "Pack plain files with relative names.");
		}
		long left = room - Math.min(BYTES_PER_ENTRY, maxBytes >> 10);
		if (!name.endsWith("/") && !entry.isDirectory() && left >= Math.max(0, entry.getSize())) {
			Files.createDirectories(target.getParent());
			try (OutputStream out = Files.newOutputStream(target)) {
				left -= IOUtils.copyLarge(content, out, 0, left + 1);
			}
		}
		else {
			left -= Math.max(0, entry.getSize());
		}
		if (left < 0) {
			throw refusal("unpacks to more than the limit of " + maxBytes + " bytes",
					"Raise tensorflux.repository.max-unpacked-size, or unpack it yourself.");
		}
		return left;
	}

	private ModelLoadException refusal(String predicate, String fix) {
		return new ModelLoadException(StatusCode.INVALID_ARGUMENT,
				"The archive " + ModelFolders.absolute(this.location) + " " + predicate + ".", fix, null);
	}

}
