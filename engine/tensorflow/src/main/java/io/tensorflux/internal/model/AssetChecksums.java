package io.tensorflux.internal.model;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

import com.google.protobuf.ByteString;
import org.apache.commons.codec.digest.DigestUtils;
import org.tensorflow.proto.CollectionDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.SavedModel;

/**
 * The checksums of a SavedModel's assets, which our exports carry. They lie in a
 * collection of the graph, since a file of their own could be lost with the others.
 */
public final class AssetChecksums {

	/** Each entry is a SHA-256 in hexadecimal, a space, and a name in {@code assets}. */
	private static final String COLLECTION = "tensorflux_asset_checksums_v1";

	private AssetChecksums() {
	}

	/** Returns the model with the checksums of those files, which are given by name. */
	public static SavedModel addTo(SavedModel model, Map<String, Path> assets) throws IOException {
		if (assets.isEmpty()) {
			return model;
		}
		CollectionDef.Builder entries = CollectionDef.newBuilder();
		for (Map.Entry<String, Path> asset : assets.entrySet()) {
			entries.getBytesListBuilder()
				.addValue(ByteString.copyFromUtf8(of(asset.getValue()) + " " + asset.getKey()));
		}
		SavedModel.Builder checked = model.toBuilder();
		checked.getMetaGraphsBuilder(0).putCollectionDef(COLLECTION, entries.build());
		return checked.build();
	}

	/** Returns the checksums that a graph carries, by the name of their asset. */
	static Map<String, String> read(MetaGraphDef definition) {
		Map<String, String> checksums = new HashMap<>();
		for (ByteString entry : SavedModelFile.collection(definition, COLLECTION).getBytesList().getValueList()) {
			String[] parts = entry.toStringUtf8().split(" ", 2);
			checksums.put(parts[parts.length - 1], parts[0]);
		}
		return checksums;
	}

	static String of(Path file) throws IOException {
		try (InputStream content = Files.newInputStream(file)) {
			return DigestUtils.sha256Hex(content);
		}
	}

}
