package io.tensorflux.monitoring.internal.rollout;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.support.ModelFolders;

/**
 * Which versions of a model were promoted and which rejected. Each verdict is a file of
 * its own, {@code 7.promoted} or {@code 7.rejected}, so replicas can share the folder
 * without locks, and a rejection wins over a promotion. A verdict that cannot be written,
 * or whose file vanishes, still holds, and is written again.
 */
final class Verdicts {

	private static final System.Logger LOG = System.getLogger(Verdicts.class.getName());

	private static final Pattern FILE = Pattern.compile("(\\d{1,19})\\.(promoted|rejected)");

	private static final int FORMAT = 1;

	private final Map<Long, Verdict> known = new HashMap<>();

	private final Set<Long> unsaved = new HashSet<>();

	private @Nullable Path folder;

	private boolean failing;

	/** Takes in what is in that folder, and writes what it lacks. */
	synchronized void refresh(Path place) {
		this.folder = place;
		try {
			Map<Long, Boolean> stored = list(place);
			for (Map.Entry<Long, Boolean> entry : stored.entrySet()) {
				Verdict earlier = this.known.get(entry.getKey());
				if (!this.unsaved.contains(entry.getKey())
						&& (earlier == null || earlier.promoted() != entry.getValue())) {
					this.known.put(entry.getKey(),
							new Verdict(entry.getValue(), reason(file(place, entry.getKey(), entry.getValue()))));
				}
			}
			for (Map.Entry<Long, Verdict> entry : this.known.entrySet()) {
				if (this.unsaved.contains(entry.getKey()) || !stored.containsKey(entry.getKey())) {
					write(place, entry.getKey(), entry.getValue());
					this.unsaved.remove(entry.getKey());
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
		this.known.put(version, new Verdict(promoted, reason));
		this.unsaved.add(version);
		Optional.ofNullable(this.folder).ifPresent(this::refresh);
	}

	/**
	 * A version that is older than all that have a verdict dates from before the
	 * rollouts, and counts as approved.
	 */
	synchronized boolean isApproved(long version) {
		Verdict verdict = this.known.get(version);
		return (verdict != null) ? verdict.promoted()
				: !this.known.isEmpty() && version < Collections.min(this.known.keySet());
	}

	synchronized Optional<String> rejection(long version) {
		return Optional.ofNullable(this.known.get(version)).filter(verdict -> !verdict.promoted()).map(Verdict::reason);
	}

	/** Returns them as a tree for JSON, the highest version first. */
	synchronized List<Map<String, Object>> describe() {
		return new TreeMap<>(this.known).descendingMap()
			.entrySet()
			.stream()
			.map(entry -> JsonBody.object("version", entry.getKey(), "verdict",
					entry.getValue().promoted() ? "promoted" : "rejected", "reason", entry.getValue().reason()))
			.toList();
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

	/** The name alone is the verdict, so a file that someone made by hand counts too. */
	private static String reason(Path file) {
		List<String> reasons = new ArrayList<>(List.of("its verdict gives no reason."));
		try {
			return JsonBody.of(Files.readAllBytes(file)).readObject("", json -> {
				JsonBody.properties(json,
						key -> reasons.set(0, key.equals("reason") ? json.getString() : reasons.get(0)));
				return reasons.get(0);
			});
		}
		catch (IOException | TfException unreadable) {
			return reasons.get(0);
		}
	}

	private static void write(Path folder, long version, Verdict verdict) throws IOException {
		Path draft = Files.createDirectories(folder).resolve(UUID.randomUUID() + ".tmp");
		try {
			Files.write(draft, JsonBody.toBytes(json -> JsonBody.writeTree(json,
					JsonBody.object("format", FORMAT, "time", Instant.now(), "reason", verdict.reason()))));
			Files.move(draft, file(folder, version, verdict.promoted()), StandardCopyOption.ATOMIC_MOVE);
		}
		finally {
			Files.deleteIfExists(draft);
		}
		if (verdict.promoted()) {
			Files.deleteIfExists(file(folder, version, false));
		}
	}

	private static Path file(Path folder, long version, boolean promoted) {
		return folder.resolve(version + (promoted ? ".promoted" : ".rejected"));
	}

	private record Verdict(boolean promoted, String reason) {
	}

}
