package io.tensorflux.repository.internal;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.ModelRepository;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.CompatibilityOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelState;

/**
 * Remembers across restarts that a version was held back for the live one's sake. The
 * folders alone cannot show that: an old history of different versions looks the same.
 * <p>
 * A note does not hold the refusal. It only puts a version in doubt, so that a start or a
 * rollback loads another first and the two are compared again. So it needs no knowledge
 * of a version's contents, and one that has been mended passes. Notes are never changed,
 * and their names say all: {@code compatibility-1.ORDER.held.VERSION}, the same with
 * {@code released} for a doubted version that has taken over, the same with {@code live}
 * and an order of its own for the version that callers had last,
 * {@code compatibility-1.accepted.VERSION.DIGEST} for the objections that an operator has
 * overruled, and {@code compatibility-1.called.SIGNATURE}. The 1 is the version of this
 * format.
 * <p>
 * Only the steps of the model's manager may change it, but any thread may ask it.
 */
final class CompatibilityNotes {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private static final String PREFIX = "compatibility-1.";

	private static final Pattern STEP = Pattern
		.compile(Pattern.quote(PREFIX) + "(\\d{1,18})\\.(held|released)\\.(\\d{1,19})");

	private static final Pattern LIVE = Pattern.compile(Pattern.quote(PREFIX) + "(\\d{1,18})\\.(live)\\.(\\d{1,19})");

	private final String model;

	/** The notes that could not be written, which hold for as long as this process. */
	private final Set<String> unsaved = new HashSet<>();

	private final StandingWarnings faults = new StandingWarnings(Level.WARNING, "");

	private List<ModelState> places = List.of();

	private volatile Set<String> names = Set.of();

	CompatibilityNotes(String model) {
		this.model = model;
	}

	/** Reads the notes again, with those of other replicas. */
	void refresh(ModelSource source, CompatibilityOptions options) {
		Object location = (source instanceof FolderSource local) ? local.location.toAbsolutePath().normalize() : source;
		String own = UUID.nameUUIDFromBytes((this.model + "\n" + location).getBytes(StandardCharsets.UTF_8)).toString();
		this.places = Stream
			.concat(ModelState.of(this.model, source, options.statePath()).stream(),
					Stream.ofNullable(options.fallback()).map(folder -> ModelState.in(folder.resolve(own))))
			.toList();
		Set<String> found = new HashSet<>(this.unsaved);
		List<String> unreadable = new ArrayList<>();
		for (ModelState place : this.places) {
			try {
				found.addAll(place.names());
			}
			catch (IOException failure) {
				unreadable
					.add("The notes of which versions were refused cannot be read from " + place + ": " + failure);
			}
		}
		if (!unreadable.isEmpty()) {
			found.addAll(this.names);
		}
		this.names = found;
		this.faults.report(unreadable);
	}

	/**
	 * Tells whether a version was held back, or comes after one that was with none
	 * between them that took over.
	 */
	boolean doubts(long version) {
		return Optional.ofNullable(holds().floorEntry(version)).map(Map.Entry::getValue).orElse(false);
	}

	/** Returns the version that was last noted as live, by any replica. */
	Optional<Long> lastLive() {
		return steps(LIVE).stream().reduce((earlier, later) -> later).map(Step::version);
	}

	/**
	 * A place that cannot be written is no cause for a warning before anything is
	 * refused.
	 */
	void live(long version) {
		if (!lastLive().equals(Optional.of(version))) {
			add(nextOrder(LIVE) + ".live." + version, "Version " + version + " is live.", Level.DEBUG);
		}
	}

	boolean isHeld(long version) {
		return holds().getOrDefault(version, false);
	}

	void hold(long version) {
		if (!isHeld(version)) {
			add(nextOrder(STEP) + ".held." + version, "Version " + version + " was kept from taking over.");
		}
	}

	/** Notes that a version is live, if that ends a doubt. */
	void release(long live) {
		if (doubts(live)) {
			add(nextOrder(STEP) + ".released." + live, "Version " + live + " took over.");
		}
	}

	/** Notes that a signature which might otherwise be dropped has callers. */
	void called(String signature) {
		if (!wasCalled(signature)) {
			add("called." + signature, "The signature '" + signature + "' has callers.");
		}
	}

	boolean wasCalled(String signature) {
		return this.names.contains(PREFIX + "called." + signature);
	}

	void accept(Succession objections) {
		add(acceptance(objections), "An operator promoted version " + objections.next().version() + ".");
	}

	boolean isAccepted(Succession objections) {
		return this.names.contains(PREFIX + acceptance(objections));
	}

	private static String acceptance(Succession objections) {
		return "accepted." + objections.next().version() + "." + objections.digest();
	}

	/** Returns whether the last step of each version was a hold. */
	private NavigableMap<Long, Boolean> holds() {
		NavigableMap<Long, Boolean> holds = new TreeMap<>();
		steps(STEP).forEach(step -> holds.put(step.version(), step.holds()));
		return holds;
	}

	private long nextOrder(Pattern kind) {
		return 1 + steps(kind).stream().mapToLong(Step::order).max().orElse(0);
	}

	/** Of two steps that replicas took at once, the release counts as the later. */
	private List<Step> steps(Pattern kind) {
		return this.names.stream()
			.map(kind::matcher)
			.filter(Matcher::matches)
			.flatMap(name -> ModelFolders.versionNumber(name.group(3))
				.stream()
				.mapToObj(version -> new Step(Long.parseLong(name.group(1)), name.group(2).equals("held"), version)))
			.sorted(Comparator.comparingLong(Step::order)
				.thenComparing(step -> !step.holds())
				.thenComparingLong(Step::version))
			.toList();
	}

	private void add(String name, String text) {
		add(name, text, Level.WARNING);
	}

	private void add(String name, String text, Level ifUnwritable) {
		this.names = Stream.concat(this.names.stream(), Stream.of(PREFIX + name)).collect(Collectors.toSet());
		List<String> failures = new ArrayList<>();
		for (ModelState place : this.places) {
			try {
				place.add(PREFIX + name, (Instant.now() + " " + text + "\n").getBytes(StandardCharsets.UTF_8));
				if (!failures.isEmpty()) {
					warn(ifUnwritable, text, failures,
							"It is noted in " + place + " instead, which other machines do not see.");
				}
				return;
			}
			catch (IOException failure) {
				failures.add(place + ": " + failure);
			}
		}
		this.unsaved.add(PREFIX + name);
		warn(ifUnwritable, text, failures, "A restart will forget it.");
	}

	private void warn(Level level, String text, List<String> failures, String outcome) {
		LOG.log(level,
				() -> ("Model '%s': %s That cannot be noted beside its versions %s. %s "
						+ "Set tensorflux.models.%1$s.rollout.state-path to a lasting folder that can be written.")
					.formatted(this.model, text, failures, outcome));
	}

	private record Step(long order, boolean holds, long version) {
	}

}
