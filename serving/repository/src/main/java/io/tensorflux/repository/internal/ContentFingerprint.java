package io.tensorflux.repository.internal;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.text.Normalizer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.apache.commons.codec.digest.DigestUtils;

import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.FolderState;

/**
 * Names what a version's folder or archive holds. A copy has the same fingerprint,
 * wherever and whenever it was made. Verdicts are stored under it, so it must stay the
 * same in every release.
 */
public final class ContentFingerprint {

	private static final int DIGITS = 24;

	private ContentFingerprint() {
	}

	/**
	 * Makes the fingerprint of a version.
	 * @param checksums something that stands for the bytes of each file, by its path
	 * within the version, with forward slashes
	 */
	public static String of(Map<String, String> checksums) {
		StringBuilder text = new StringBuilder();
		new TreeMap<>(checksums).forEach((name, checksum) -> {
			if (counts(name, checksums.keySet())) {
				text.append(Normalizer.normalize(name, Normalizer.Form.NFC)).append('\0').append(checksum).append('\n');
			}
		});
		return DigestUtils.sha256Hex(text.toString()).substring(0, DIGITS);
	}

	/** Reads all files that count, so it takes about as long as loading them. */
	static Optional<String> of(Path version) {
		FolderState state = new VersionFiles(version).state();
		Map<String, Path> files = Stream.concat(state.model().keySet().stream(), state.others().keySet().stream())
			.filter(name -> Files.isRegularFile(version.resolve(name)) && !ModelFolders.isStray(Path.of(name)))
			.collect(Collectors.toMap(name -> name.replace(File.separatorChar, '/'), version::resolve));
		Map<String, String> checksums = new HashMap<>();
		for (Map.Entry<String, Path> file : files.entrySet()) {
			if (counts(file.getKey(), files.keySet())) {
				try {
					checksums.put(file.getKey(), new DigestUtils("SHA-256").digestAsHex(file.getValue()));
				}
				catch (IOException unreadable) {
					// If this lasts, the load will fail too and explain it.
					return Optional.empty();
				}
			}
		}
		return checksums.isEmpty() ? Optional.empty() : Optional.of(of(checksums));
	}

	/**
	 * Samples and baselines may be added later, and change no answer. Nor does a README
	 * beside a SavedModel. Of any other kind of model, every file counts.
	 */
	private static boolean counts(String name, Set<String> all) {
		for (String folder : List.of("", ModelFolders.TRITON_FOLDER + "/")) {
			if (all.contains(folder + "saved_model.pb") || all.contains(folder + "saved_model.pbtxt")) {
				return name.matches("(?s)" + Pattern.quote(folder) + "(saved_model\\.pb(txt)?|(variables|assets)/.*)");
			}
		}
		return !name.startsWith("assets.extra/");
	}

}
