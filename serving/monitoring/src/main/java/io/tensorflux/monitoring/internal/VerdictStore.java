package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.internal.FolderSource;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelState;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/**
 * Keeps which versions of a model were promoted and which rejected. A verdict is on the
 * files that a number held, so other files under that number are untried.
 * <p>
 * Each verdict is a note of its own, named {@code NUMBER.FINGERPRINT.ROUND.promoted} or
 * {@code .rejected}. One that overrules another has a higher round. Within a round, as
 * when two replicas end their trials at once, a rejection wins. A verdict that cannot be
 * written, or whose note vanishes, still holds, and is written again.
 * <p>
 * Format 1 was {@code NUMBER.promoted}. Such a verdict is taken to be on the first files
 * that are found under its number, and is then written again with their fingerprint.
 */
final class VerdictStore {

	private static final System.Logger LOG = System.getLogger(VerdictStore.class.getName());

	private static final Pattern NAME = Pattern
		.compile("(\\d{1,19})(?:\\.(\\w+)\\.([1-9]\\d{0,8}))?\\.(promoted|rejected)");

	private static final int FORMAT = 2;

	private static final Comparator<Verdict> PRECEDENCE = Comparator.comparingInt(Verdict::round)
		.thenComparing(verdict -> !verdict.promoted());

	/** All verdicts, also those that are overruled, by the names of their notes. */
	private final Map<String, Verdict> known = new ConcurrentSkipListMap<>();

	private final String model;

	private final @Nullable Path statePath;

	private final Path formerFolder;

	private @Nullable ModelState place;

	/** Whether the last refresh failed, so that a lasting fault is logged only once. */
	private boolean failing;

	VerdictStore(String model, @Nullable Path statePath, Path formerFolder) {
		this.model = model;
		this.statePath = statePath;
		this.formerFolder = formerFolder;
	}

	/**
	 * Reads what other replicas have decided, and writes what the place lacks. Until a
	 * lasting place has been found, it throws.
	 */
	synchronized void refresh(ModelSource source) {
		Optional<ModelState> found = ModelState.of(this.model, source, this.statePath);
		if (this.place != null) {
			this.place = found.orElse(this.place);
			exchange(this.place);
			return;
		}
		ModelState first = found.orElseThrow(() -> noPlace(source + " has no folder beside its versions", null));
		try {
			first.requireWritable();
			read(first);
		}
		catch (IOException failure) {
			throw noPlace(first + " cannot be used: " + failure, failure);
		}
		readFormerPlaces(source);
		this.place = first;
		exchange(first);
	}

	/** Hears which files a number holds, and gives them any verdict of format 1. */
	synchronized void found(long version, String fingerprint) {
		strongest(version, ""::equals)
			.filter(old -> of(version).noneMatch(other -> other.round() > 0 && other.promoted() == old.promoted()))
			.ifPresent(old -> add(new Verdict(version, fingerprint, 1, old.promoted(), old.reason())));
	}

	/**
	 * Records what a trial has shown. It overrules no rejection by another replica, which
	 * this one may not have read yet.
	 */
	synchronized void record(long version, String fingerprint, boolean promoted, String reason) {
		add(new Verdict(version, fingerprint, 1, promoted, reason));
	}

	/** Records an operator's decision, which overrules all that came before. */
	synchronized void overrule(long version, String fingerprint, boolean promoted, String reason) {
		Optional.ofNullable(this.place).ifPresent(this::exchange);
		add(new Verdict(version, fingerprint, 1 + of(version).mapToInt(Verdict::round).max().orElse(0), promoted,
				reason));
	}

	/** Returns the verdict in force on those files. */
	Optional<Verdict> on(long version, String fingerprint) {
		return strongest(version, fingerprint::equals);
	}

	/** Returns the strongest verdict on a number whose files have not been looked at. */
	Optional<Verdict> on(long version) {
		return strongest(version, fingerprint -> true);
	}

	/** Tells whether a version is older than all that have a verdict. */
	boolean predatesRollouts(long version) {
		return !this.known.isEmpty() && this.known.values().stream().allMatch(verdict -> verdict.version() > version);
	}

	/** Lists the verdicts in force for the endpoint, the highest version first. */
	JsonNode describe() {
		ArrayNode all = StoredJson.MAPPER.createArrayNode();
		this.known.values()
			.stream()
			.filter(verdict -> Optional.of(verdict)
				.equals((verdict.round() > 0) ? on(verdict.version(), verdict.fingerprint()) : on(verdict.version())))
			.sorted(Comparator.comparingLong(Verdict::version).thenComparing(PRECEDENCE).reversed())
			.forEach(verdict -> all.addObject()
				.put("version", verdict.version())
				.put("verdict", verdict.promoted() ? "promoted" : "rejected")
				.put("reason", verdict.reason())
				.put("fingerprint", verdict.fingerprint()));
		return all;
	}

	private Stream<Verdict> of(long version) {
		return this.known.values().stream().filter(verdict -> verdict.version() == version);
	}

	private Optional<Verdict> strongest(long version, Predicate<String> fingerprints) {
		return of(version).filter(verdict -> fingerprints.test(verdict.fingerprint())).max(PRECEDENCE);
	}

	private void add(Verdict verdict) {
		this.known.putIfAbsent(verdict.name(), verdict);
		Optional.ofNullable(this.place).ifPresent(this::exchange);
	}

	private void exchange(ModelState state) {
		try {
			Set<String> stored = read(state);
			for (Verdict verdict : this.known.values()) {
				if (!stored.contains(verdict.name())) {
					state.add(verdict.name(), StoredJson.MAPPER.writeValueAsBytes(object("format",
							(verdict.round() > 0) ? FORMAT : 1, "time", Instant.now(), "reason", verdict.reason())));
				}
			}
			this.failing = false;
		}
		catch (IOException failure) {
			if (!this.failing) {
				LOG.log(Level.ERROR, "The verdicts of rollouts cannot be kept in " + state + " at present: " + failure
						+ ". They hold, and will be written once it is back.");
			}
			this.failing = true;
		}
	}

	/** Learns the verdicts in a place, and returns the names of its notes. */
	private Set<String> read(ModelState state) throws IOException {
		Set<String> names = state.names();
		for (String name : names) {
			Matcher parts = NAME.matcher(name);
			if (!this.known.containsKey(name) && parts.matches()
					&& ModelFolders.versionNumber(parts.group(1)).isPresent()) {
				Verdict verdict = new Verdict(Long.parseLong(parts.group(1)), Objects.toString(parts.group(2), ""),
						Integer.parseInt(Objects.toString(parts.group(3), "0")), parts.group(4).equals("promoted"),
						reason(state, name));
				this.known.putIfAbsent(verdict.name(), verdict);
			}
		}
		return names;
	}

	/**
	 * A new place starts with the verdicts from beside the model, or else from the folder
	 * in which release 0.1.0 kept those that it could not put there.
	 */
	private void readFormerPlaces(ModelSource source) {
		Object location = (source instanceof FolderSource local) ? local.location.toAbsolutePath().normalize() : source;
		ModelState former = ModelState
			.in(this.formerFolder.resolve(URLEncoder.encode(this.model, StandardCharsets.UTF_8) + "-"
					+ UUID.nameUUIDFromBytes(location.toString().getBytes(StandardCharsets.UTF_8))));
		if (this.known.isEmpty()) {
			for (ModelState state : Stream.concat(source.state().stream(), Stream.of(former)).toList()) {
				try {
					read(state);
				}
				catch (IOException failure) {
					LOG.log(Level.WARNING, "Earlier verdicts in " + state + " cannot be read: " + failure);
				}
			}
		}
	}

	/** The note's name is the verdict, so one made by hand counts whatever it holds. */
	private static String reason(ModelState state, String name) {
		try {
			return StoredJson.MAPPER.readTree(state.read(name)).required("reason").asString();
		}
		catch (IOException | JacksonException unreadable) {
			return "its verdict gives no reason.";
		}
	}

	private ModelLoadException noPlace(String why, @Nullable IOException cause) {
		return new ModelLoadException(StatusCode.FAILED_PRECONDITION,
				"The rollouts of model '%s' have no lasting place for their verdicts, so a restart could serve a rejected version: %s."
					.formatted(this.model, why),
				"Let it write beside the versions, or set tensorflux.models." + this.model
						+ ".rollout.state-path to a writable folder that outlives this process's container.",
				cause);
	}

	/** A verdict of format 1 has the round 0 and an empty fingerprint. */
	record Verdict(long version, String fingerprint, int round, boolean promoted, String reason) {

		String name() {
			return this.version + ((this.round > 0) ? "." + this.fingerprint + "." + this.round : "")
					+ (this.promoted ? ".promoted" : ".rejected");
		}

	}

}
