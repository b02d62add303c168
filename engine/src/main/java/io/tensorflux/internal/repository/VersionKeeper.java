package io.tensorflux.internal.repository;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.admission.Admission;
import io.tensorflux.internal.model.ModelFolders;

/**
 * Makes the versions that one model serves agree with its folder, one round at a time.
 * <p>
 * A round walks the versions from the highest down, and admits those that are wanted. It
 * then publishes one immutable {@link Routing}, which is all that callers read. Nothing
 * retires while a version is waiting, while folders are still coming and going, or if
 * nothing would be left.
 */
final class VersionKeeper {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private static final Duration LONGEST_START_UP_WAIT = Duration.ofMinutes(1);

	private static final long PAUSE_NANOS = 50_000_000;

	final String name;

	final ServedModel model;

	final StatusBoard board;

	private final VersionLoader loader;

	private final Duration quietPeriod;

	private final Map<Object, Requirement> requirements = new LinkedHashMap<>();

	private final Map<Long, Candidate> candidates = new HashMap<>();

	private final Set<Long> waiting = new HashSet<>();

	private volatile Routing routing = Routing.EMPTY;

	private volatile @Nullable TfException fault;

	private volatile boolean unloaded;

	/** The served versions whose folders are listed, but hold nothing. */
	private volatile List<Long> hollow = List.of();

	private Path location;

	private ModelOptions options;

	private Set<Long> listed = Set.of();

	private long listedSince;

	VersionKeeper(String name, Path location, ModelOptions options, VersionLoader loader, Duration quietPeriod,
			Consumer<VersionStatus> listener) {
		this.name = name;
		this.location = location;
		this.options = options;
		this.loader = loader;
		this.quietPeriod = quietPeriod;
		this.board = new StatusBoard(name, listener);
		this.model = new ServedModel(this);
	}

	Routing routing() {
		return this.routing;
	}

	boolean isServing() {
		return !this.routing.versions().isEmpty();
	}

	boolean isUnloaded() {
		return this.unloaded;
	}

	/** A folder that holds no model, and never did, is no fault. */
	Optional<String> fault() {
		return Optional.ofNullable(this.fault)
			.filter(known -> isServing() || known.code() != StatusCode.NOT_FOUND)
			.map(TfException::getMessage)
			.or(() -> this.hollow.stream()
				.findFirst()
				.map(version -> "The folder of version " + version
						+ " is emptied or unreadable. Check its mount; to roll back, delete the folder itself."));
	}

	synchronized void configure(Path newLocation, ModelOptions newOptions) {
		if (!newOptions.equals(this.options)) {
			this.candidates.values().forEach(Candidate::pardon);
		}
		this.location = newLocation;
		this.options = newOptions;
		this.unloaded = false;
	}

	/**
	 * Runs rounds until no version waits. With something to serve, it gives up sooner.
	 */
	synchronized void settle(Haste haste, boolean afresh) {
		if (afresh) {
			this.unloaded = false;
			this.candidates.values().forEach(Candidate::pardon);
		}
		long start = System.nanoTime();
		long patience = this.quietPeriod.multipliedBy(2).toNanos();
		round(haste, afresh);
		while (!this.waiting.isEmpty() && !Thread.currentThread().isInterrupted()
				&& System.nanoTime() - start < patience + (isServing() ? 0 : LONGEST_START_UP_WAIT.toNanos())) {
			LockSupport.parkNanos(PAUSE_NANOS);
			round((System.nanoTime() - start < patience) ? haste : Haste.POLL, false);
		}
	}

	/** Says what keeps the highest version from being served, if anything does. */
	synchronized Optional<ModelLoadException> failure() {
		Optional<TfException> storage = Optional.ofNullable(this.fault);
		if (storage.isPresent()) {
			return storage.map(known -> new ModelLoadException(known.code(), known.problem(), known.fix(), known));
		}
		Optional<ModelLoadException> refused = this.board.list()
			.stream()
			.filter(status -> status.state() != VersionStatus.State.RETIRED)
			.findFirst()
			.flatMap(
					status -> status.refusal()
						.map(reason -> new ModelLoadException(
								reason.code(), "Version %s of model '%s' in %s was refused. %s"
									.formatted(status.version(), this.name, this.location, reason.problem()),
								reason.fix(), reason)));
		if (refused.isPresent() || isServing()) {
			return refused;
		}
		return Optional.of(new ModelLoadException(StatusCode.NOT_FOUND,
				"The model '%s' has no version to serve: %s holds %s, of which %s are still changing."
					.formatted(this.name, this.location, this.listed, this.waiting),
				"Name a version that exists, and let its copy finish.", null));
	}

	synchronized void require(Object key, Requirement requirement) {
		this.requirements.put(key, requirement);
		Runnable check = () -> this.routing.reach(this.name, requirement.route())
			.forEach(version -> requirement.check().accept(version.model()));
		try {
			check.run();
		}
		catch (TfException unfit) {
			settle(Haste.START_UP, false);
			try {
				check.run();
			}
			catch (TfException stillUnfit) {
				this.requirements.remove(key);
				this.candidates.values().forEach(Candidate::pardon);
				throw unfit;
			}
		}
	}

	synchronized void unload() {
		this.unloaded = true;
		this.fault = null;
		this.waiting.clear();
		this.candidates.clear();
		publish(Routing.EMPTY);
	}

	synchronized void round(Haste haste, boolean afresh) {
		if (this.unloaded) {
			return;
		}
		this.waiting.clear();
		SortedMap<Long, Path> found = list();
		if (found.isEmpty()) {
			if (!isServing()) {
				this.candidates.clear();
				publish(Routing.EMPTY);
			}
			return;
		}
		this.candidates.keySet().retainAll(found.keySet());
		SortedMap<Long, Admitted> chosen = new TreeMap<>(Comparator.reverseOrder());
		int places = this.options.latest();
		for (Map.Entry<Long, Path> entry : found.entrySet()) {
			long version = entry.getKey();
			if (places > 0 || this.options.names(version) || isPinned(version)) {
				Optional<Admitted> admitted = obtain(version, entry.getValue(), chosen.isEmpty(), haste, afresh);
				admitted.ifPresent(served -> chosen.put(version, served));
				// At start-up an older version is no stand-in for one that is a moment
				// away.
				places -= (admitted.isPresent() || (haste == Haste.START_UP && this.waiting.contains(version))) ? 1 : 0;
			}
		}
		boolean steady = !chosen.isEmpty() && this.waiting.isEmpty();
		boolean removalsSettled = haste != Haste.POLL
				|| System.nanoTime() - this.listedSince >= this.quietPeriod.toNanos();
		Set<Long> aside = new HashSet<>();
		this.routing.versions().forEach((version, served) -> {
			boolean removed = !found.containsKey(version);
			boolean tooSoon = !steady || (removed && !removalsSettled);
			if ((tooSoon || (removed && isPinned(version))) && chosen.putIfAbsent(version, served) == null
					&& (!tooSoon || this.routing.aside().contains(version))) {
				aside.add(version);
			}
		});
		publish(this.routing.next(chosen, aside, this.options));
	}

	private SortedMap<Long, Path> list() {
		try {
			SortedMap<Long, Path> found = ModelFolders.versions(this.location);
			if (!found.keySet().equals(this.listed) || this.fault != null) {
				this.listed = found.keySet();
				this.listedSince = System.nanoTime();
			}
			this.fault = null;
			return found;
		}
		catch (ModelLoadException failure) {
			boolean known = this.fault != null;
			this.fault = failure;
			if (!known && fault().isPresent()) {
				LOG.log(Level.ERROR, "The storage of model '" + this.name
						+ "' has a fault, for which nothing is unloaded. " + failure.getMessage());
			}
			return new TreeMap<>();
		}
	}

	/** Returns what should answer for a version: newly admitted, or as before. */
	private Optional<Admitted> obtain(long version, Path folder, boolean highest, Haste haste, boolean afresh) {
		Candidate candidate = this.candidates.computeIfAbsent(version, key -> new Candidate(folder));
		candidate.look(folder);
		Admitted served = this.routing.versions().get(version);
		Consumer<ModelVersion> fits = loaded -> this.requirements.values()
			.stream()
			.filter(requirement -> requirement.reaches(version, highest, this.options))
			.forEach(requirement -> requirement.check().accept(loaded));
		if (candidate.refusal().isEmpty() && (afresh || served == null || !served.files().sameModel(candidate.files))) {
			if (candidate.isQuiet(this.quietPeriod, haste)) {
				if (served == null) {
					this.board.post(version, VersionStatus.State.LOADING, "it is being checked and warmed up",
							Optional.empty());
				}
				Optional<Admitted> admitted = this.loader.admit(this, version, candidate, this.options.admission(),
						fits);
				if (admitted.isPresent()) {
					return admitted;
				}
			}
			if (candidate.refusal().isEmpty()) {
				this.waiting.add(version);
			}
		}
		if (served != null && candidate.refusal().filter(reason -> reason.code() == Admission.WRONG_ANSWERS).isPresent()
				&& served.files().sameButForSamples(candidate.files)) {
			// Samples that came late have shown that what is being served is wrong.
			return Optional.empty();
		}
		try {
			Optional.ofNullable(served).map(Admitted::model).ifPresent(fits);
			return Optional.ofNullable(served);
		}
		catch (TfException unfit) {
			candidate.refuse(this.name, version, unfit);
			return Optional.empty();
		}
	}

	private boolean isPinned(long version) {
		return this.requirements.values().stream().anyMatch(requirement -> requirement.pins(version, this.options));
	}

	private void publish(Routing next) {
		Routing earlier = this.routing;
		this.routing = next;
		this.hollow = this.candidates.entrySet()
			.stream()
			.filter(entry -> next.versions().containsKey(entry.getKey()) && entry.getValue().files.model().isEmpty())
			.map(Map.Entry::getKey)
			.toList();
		next.versions().forEach((version, served) -> {
			Optional<TfException> refusal = Optional.ofNullable(this.candidates.get(version))
				.flatMap(Candidate::refusal);
			String gone = this.listed.contains(version) ? "" : "; its folder is gone";
			this.board.post(version, VersionStatus.State.AVAILABLE,
					refusal.map(reason -> "it answers as before, though its folder was refused. " + reason.getMessage())
						.orElse(served.detail() + gone),
					refusal);
		});
		earlier.versions().forEach((version, served) -> {
			if (!served.equals(next.versions().get(version))) {
				served.gate().close();
			}
			if (!next.versions().containsKey(version)) {
				this.board.post(version, VersionStatus.State.RETIRED,
						this.unloaded ? "the model was unloaded" : "other versions have taken over", Optional.empty());
			}
		});
		Set<Long> current = new HashSet<>(next.versions().keySet());
		this.candidates.forEach((version, candidate) -> {
			Optional<TfException> refusal = candidate.refusal();
			if ((refusal.isPresent() || this.waiting.contains(version)) && current.add(version)) {
				this.board.post(version,
						refusal.isPresent() ? VersionStatus.State.REFUSED : VersionStatus.State.WAITING,
						refusal.map(TfException::getMessage)
							.orElse("its files must stay unchanged for " + this.quietPeriod.toMillis() + " ms"),
						refusal);
			}
		});
		this.board.keep(current);
	}

}
