package io.tensorflux.storage.internal;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.zip.CRC32C;
import java.util.zip.CheckedInputStream;

/** Checksums of files and texts. */
final class Digests {

	private Digests() {
	}

	static String of(String algorithm, Path file) throws IOException {
		MessageDigest digest = digest(algorithm);
		try (InputStream in = new DigestInputStream(Files.newInputStream(file), digest)) {
			in.transferTo(OutputStream.nullOutputStream());
		}
		return HexFormat.of().formatHex(digest.digest());
	}

	static int crc32c(Path file) throws IOException {
		try (CheckedInputStream in = new CheckedInputStream(Files.newInputStream(file), new CRC32C())) {
			in.transferTo(OutputStream.nullOutputStream());
			return (int) in.getChecksum().getValue();
		}
	}

	/** Returns a short name that stands for a text. */
	static String name(String text) {
		return HexFormat.of().formatHex(digest("SHA-256").digest(text.getBytes(StandardCharsets.UTF_8)), 0, 12);
	}

	private static MessageDigest digest(String algorithm) {
		try {
			return MessageDigest.getInstance(algorithm);
		}
		catch (NoSuchAlgorithmException impossible) {
			throw new IllegalStateException(impossible);
		}
	}

}
