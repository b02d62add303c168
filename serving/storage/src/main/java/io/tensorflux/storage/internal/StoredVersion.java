package io.tensorflux.storage.internal;

import java.text.Normalizer;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

import org.apache.commons.codec.digest.DigestUtils;

import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.internal.ContentFingerprint;
import io.tensorflux.storage.internal.ObjectStore.StoredObject;

/**
 * The objects of one version of one model.
 *
 * @param model the model's name in a repository, or an empty string
 * @param digest changes when any of its objects does
 * @param fingerprint is the same for a copy of its objects, as far as the store's
 * checksums are
 * @param files its objects by their paths within it. It is empty for a version that is
 * known only from the cache.
 */
record StoredVersion(String model, long number, String digest, String fingerprint,
		SortedMap<String, StoredObject> files) {

	/**
	 * Sorts a listing into versions. Keys that are hidden, temporary or no plain paths
	 * belong to none.
	 */
	static List<StoredVersion> of(List<StoredObject> objects, StoreLocation location, boolean repository) {
		Map<List<String>, SortedMap<String, StoredObject>> groups = new TreeMap<>(
				Comparator.comparing(List<String>::toString).reversed());
		for (StoredObject object : objects) {
			List<String> parts = List.of(object.key().split("/", -1));
			int start = repository ? 1 : 0;
			if (parts.size() <= start || parts.stream().anyMatch(StoredVersion::isUnusable)
					|| (location.isArchive() && !location.isWeb() && !object.key().equals(location.name()))) {
				continue;
			}
			String first = parts.get(start);
			boolean isFile = parts.size() == start + 1;
			boolean numbered = ModelFolders.versionNumber(isFile ? ModelFolders.withoutExtension(first) : first)
				.isPresent() && (!isFile || ModelFolders.isArchiveName(first));
			groups
				.computeIfAbsent(List.of(repository ? parts.get(0) : "", numbered ? first : ""), key -> new TreeMap<>())
				.put(String.join("/", parts.subList((numbered && !isFile) ? start + 1 : start, parts.size())), object);
		}
		Map<List<Object>, StoredVersion> versions = new LinkedHashMap<>();
		groups.forEach((key, files) -> {
			// A SavedModel with no versions inside it is its own only one.
			boolean alone = key.get(1).isEmpty();
			if (!alone || (holdsModel(files.keySet())
					&& groups.keySet().stream().filter(other -> other.get(0).equals(key.get(0))).count() == 1)) {
				long number = ModelFolders
					.versionNumber(ModelFolders.withoutExtension((alone && !repository) ? location.name() : key.get(1)))
					.orElse(1);
				String digest = shortDigest(files.entrySet()
					.stream()
					.map(file -> List.of(file.getKey(), file.getValue().size(), file.getValue().revision()))
					.toList()
					.toString());
				versions.putIfAbsent(List.of(key.get(0), number),
						new StoredVersion(Normalizer.normalize(key.get(0), Normalizer.Form.NFC), number, digest,
								fingerprint(files), files));
			}
		});
		return List.copyOf(versions.values());
	}

	private static String fingerprint(Map<String, StoredObject> files) {
		Map<String, String> checksums = new HashMap<>();
		files.forEach((name, object) -> checksums.put(name,
				object.size() + " " + (object.checksum().isEmpty() ? object.revision() : object.checksum())));
		return ContentFingerprint.of(checksums);
	}

	/** Returns a short name that stands for a text. The cache's format depends on it. */
	static String shortDigest(String text) {
		return DigestUtils.sha256Hex(text).substring(0, 24);
	}

	static boolean holdsModel(Set<String> paths) {
		return paths.contains("saved_model.pb") || paths.contains("saved_model.pbtxt")
				|| paths.contains(ModelFolders.ONNX_FILE) || paths.contains(ModelFolders.TRITON_ONNX_FILE)
				|| paths.contains(ModelFolders.TRITON_FOLDER + "/saved_model.pb")
				|| paths.stream().filter(path -> !path.contains("/") && ModelFolders.isArchiveName(path)).count() == 1;
	}

	/** Since {@code ..} counts as hidden, no usable path leaves the version's folder. */
	private static boolean isUnusable(String part) {
		return part.isEmpty() || ModelFolders.isStrayName(part) || part.contains("\\") || part.contains(":")
				|| part.endsWith("_$folder$");
	}

	/** Returns a text that is equal for equal objects. Cached listings hold it. */
	String id() {
		return this.number + "-" + this.digest + "-" + this.model;
	}

	long bytes() {
		return this.files.values().stream().mapToLong(object -> Math.max(0, object.size())).sum();
	}

}
