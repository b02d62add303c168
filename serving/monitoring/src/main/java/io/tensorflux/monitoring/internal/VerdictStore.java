package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

import io.tensorflux.repository.internal.FolderSource;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.support.ModelFolders;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/**
 * Keeps which versions of a model were promoted and which rejected. Each verdict is a
 * file of its own, {@code 7.promoted} or {@code 7.rejected}, so replicas can share the
 * folder without locks, and a rejection wins over a promotion. A verdict that cannot be
 * written, or whose file vanishes, still holds, and is written again.
 */
final class VerdictStore {

	private static final System.Logger LOG = System.getLogger(VerdictStore.class.getName());

	private static final Pattern FILE = Pattern.compile("(\\d{1,19})\\.(promoted|rejected)");

	private static final int FORMAT = 1;

	private final NavigableMap<Long, Verdict> known = new TreeMap<>();

	private final Set<Long> unsaved = new HashSet<>();

	private final String encodedModel;

	private final @Nullable Path statePath;

	private final Path fallbackFolder;

	private @Nullable Path folder;

	/** Whether the last refresh failed, so that a lasting fault is logged only once. */
	private boolean failing;

	VerdictStore(String model, @Nullable Path statePath, Path fallbackFolder) {
		this.encodedModel = URLEncoder.encode(model, StandardCharsets.UTF_8);
		this.statePath = statePath;
		this.fallbackFolder = fallbackFolder;
	}

	/** Picks the folder that suits the model's source, and refreshes from it. */
	void locate(ModelSource source) {
		Path versions = (source instanceof FolderSource local) ? local.location.toAbsolutePath().normalize() : null;
		if (this.statePath != null) {
			refresh(this.statePath.resolve(this.encodedModel));
		}
		else if (versions != null && Files.isDirectory(versions) && Files.isWritable(versions)
				&& !ModelFolders.isModel(versions)) {
			refresh(versions.resolve(".rollout"));
		}
		else {
			byte[] place = String.valueOf((versions != null) ? versions : source).getBytes(StandardCharsets.UTF_8);
			refresh(this.fallbackFolder.resolve(this.encodedModel + "-" + UUID.nameUUIDFromBytes(place)));
		}
	}

	/** Reads the verdicts in a folder, and writes those that it lacks. */
	synchronized void refresh(Path place) {
		this.folder = place;
		try {
			Map<Long, Boolean> stored = list(place);
			stored.forEach((version, promoted) -> {
				Verdict earlier = this.known.get(version);
				if (!this.unsaved.contains(version) && (earlier == null || earlier.promoted() != promoted)) {
					this.known.put(version, new Verdict(version, promoted, reason(file(place, version, promoted))));
				}
			});
			for (Verdict verdict : this.known.values()) {
				if (this.unsaved.contains(verdict.version()) || !stored.containsKey(verdict.version())) {
					write(place, verdict);
					this.unsaved.remove(verdict.version());
				}
			}
			this.failing = false;
		}
		catch (IOException failure) {
			if (!this.failing) {
				LOG.log(Level.ERROR,
						"The verdicts of rollouts cannot be kept in " + place + ", so a restart would forget them: "
								+ failure + ". Set rollout.state-path to a folder that can be written.");
			}
			this.failing = true;
		}
	}

	synchronized void record(long version, boolean promoted, String reason) {
		this.known.put(version, new Verdict(version, promoted, reason));
		this.unsaved.add(version);
		Optional.ofNullable(this.folder).ifPresent(this::refresh);
	}

	/**
	 * A version that is older than all that have a verdict dates from before the
	 * rollouts, and counts as approved.
	 */
	synchronized boolean isApproved(long version) {
		Verdict verdict = this.known.get(version);
		return (verdict != null) ? verdict.promoted() : !this.known.isEmpty() && version < this.known.firstKey();
	}

	synchronized Optional<String> rejection(long version) {
		return Optional.ofNullable(this.known.get(version)).filter(verdict -> !verdict.promoted()).map(Verdict::reason);
	}

	/** Lists the verdicts for the endpoint, the highest version first. */
	synchronized JsonNode describe() {
		ArrayNode all = StoredJson.MAPPER.createArrayNode();
		this.known.descendingMap()
			.forEach((version, verdict) -> all.addObject()
				.put("version", version)
				.put("verdict", verdict.promoted() ? "promoted" : "rejected")
				.put("reason", verdict.reason()));
		return all;
	}

	private static Map<Long, Boolean> list(Path folder) throws IOException {
		Map<Long, Boolean> stored = new HashMap<>();
		try (Stream<Path> files = Files.exists(folder) ? Files.list(folder) : Stream.empty()) {
			files.map(file -> FILE.matcher(String.valueOf(file.getFileName())))
				.filter(Matcher::matches)
				.forEach(name -> ModelFolders.versionNumber(name.group(1))
					.ifPresent(
							version -> stored.merge(version, name.group(2).equals("promoted"), Boolean::logicalAnd)));
		}
		return stored;
	}

	/** The file's name is the verdict, so one made by hand counts whatever it holds. */
	private static String reason(Path file) {
		try {
			return StoredJson.MAPPER.readTree(file).required("reason").asString();
		}
		catch (JacksonException unreadable) {
			return "its verdict gives no reason.";
		}
	}

	private static void write(Path folder, Verdict verdict) throws IOException {
		StoredJson.write(file(folder, verdict.version(), verdict.promoted()),
				object("format", FORMAT, "time", Instant.now(), "reason", verdict.reason()));
		if (verdict.promoted()) {
			Files.deleteIfExists(file(folder, verdict.version(), false));
		}
	}

	private static Path file(Path folder, long version, boolean promoted) {
		return folder.resolve(version + (promoted ? ".promoted" : ".rejected"));
	}

	private record Verdict(long version, boolean promoted, String reason) {
	}

}
