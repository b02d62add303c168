package io.tensorflux.spark;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;

import io.tensorflux.internal.support.ModelFolders;

/**
 * A version's files, as Spark's broadcasts. Those reach executors that join later, and
 * need no shared disk. The files are cut into pieces, so that no heap has to hold a whole
 * model.
 *
 * @param root the name of its folder or archive
 * @param files the pieces of each file, by its path below the root
 * @param fingerprint a hash of the files, by which an executor knows a loaded model
 */
record ShippedModel(String name, long version, String root, Map<String, List<Broadcast<byte[]>>> files,
		String fingerprint) implements Serializable {

	private static final int PIECE_BYTES = 16 << 20;

	static ShippedModel of(JavaSparkContext spark, Path location) {
		Map<String, List<Broadcast<byte[]>>> files = new TreeMap<>();
		try (Stream<Path> all = Files.walk(location, FileVisitOption.FOLLOW_LINKS)) {
			MessageDigest hash = MessageDigest.getInstance("SHA-256");
			for (Path file : all.filter(Files::isRegularFile).sorted().toList()) {
				String path = location.relativize(file).toString().replace(File.separatorChar, '/');
				hash.update((path + "\0" + Files.size(file) + "\0").getBytes(StandardCharsets.UTF_8));
				List<Broadcast<byte[]>> pieces = new ArrayList<>();
				try (InputStream in = new DigestInputStream(Files.newInputStream(file), hash)) {
					for (byte[] piece = in.readNBytes(PIECE_BYTES); piece.length > 0; piece = in
						.readNBytes(PIECE_BYTES)) {
						pieces.add(spark.broadcast(piece));
					}
				}
				files.put(path, pieces);
			}
			return new ShippedModel(ModelFolders.modelName(location), ModelFolders.version(location).orElse(1),
					ModelFolders.name(location), files, HexFormat.of().formatHex(hash.digest()));
		}
		catch (IOException | UncheckedIOException | NoSuchAlgorithmException failure) {
			throw ModelFolders.unreadable(location, failure);
		}
	}

	/** Writes the files into an empty folder, and returns the location to load. */
	Path unpack(Path folder) throws IOException {
		Path location = folder.resolve(this.root);
		for (Map.Entry<String, List<Broadcast<byte[]>>> file : this.files.entrySet()) {
			Path path = location.resolve(file.getKey());
			Files.createDirectories(path.getParent());
			try (OutputStream out = Files.newOutputStream(path)) {
				for (Broadcast<byte[]> piece : file.getValue()) {
					out.write(piece.value());
				}
			}
		}
		return location;
	}

}
