package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ClosedException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.VersionStatus;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.Rollout;
import io.tensorflux.repository.spi.VersionHooks;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.Gate;

/**
 * Makes the versions that one model serves agree with its folder.
 * <p>
 * Each {@link #update} walks the versions from the highest down, and has those loaded
 * that are wanted. It never waits for a load: it stops there, and runs again when the
 * load has ended. A walk that gets to the end publishes one immutable {@link Routing},
 * which is all that callers read. Nothing retires while a version waits for its files to
 * rest, while folders are still coming and going, or if nothing would be left.
 */
final class ModelVersionManager {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private static final Duration LONGEST_START_UP_WAIT = Duration.ofMinutes(1);

	private static final long PAUSE_MILLIS = 50;

	final String name;

	final ServedModel model;

	final VersionStatuses statuses;

	final DependentFunctions dependents = new DependentFunctions();

	final Rollout rollout;

	private final VersionHooks hooks;

	private final VersionLoader loader;

	private final Duration quietPeriod;

	private final Map<Object, ClientRequirement> requirements = new LinkedHashMap<>();

	private final Map<Long, VersionFolder> folders = new HashMap<>();

	private final Set<Long> waiting = new HashSet<>();

	private volatile Routing routing = Routing.EMPTY;

	private volatile @Nullable TfException fault;

	private volatile boolean unloaded;

	/** The served versions whose folders are listed, but hold nothing. */
	private volatile List<Long> emptied = List.of();

	private volatile ModelSource location;

	private ModelOptions configured;

	private ModelOptions options;

	private Set<Long> listed = Set.of();

	private long listedSince;

	/** Whether the last walk stopped at a version that is being loaded. */
	private boolean loading;

	/** How the last update judged files, which the one after a load goes on with. */
	private QuietCheck lastCheck = QuietCheck.OBSERVED;

	/**
	 * The threads in {@link #updateAndWait}. While there are any, they do the updates.
	 */
	private int waiters;

	private boolean closed;

	ModelVersionManager(String name, ModelSource location, ModelOptions options, VersionLoader loader,
			Duration quietPeriod, Consumer<VersionStatus> listener, VersionHooks hooks) {
		this.name = name;
		this.location = location;
		this.configured = options;
		this.options = options;
		this.loader = loader;
		this.quietPeriod = quietPeriod;
		this.statuses = new VersionStatuses(name, listener);
		this.model = new ServedModel(this, Invoker.of(loader.context));
		this.hooks = hooks;
		this.rollout = hooks.rollout(name, () -> poll(QuietCheck.FILE_TIMES));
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
			.or(this.location::fault)
			.or(() -> this.emptied.stream()
				.findFirst()
				.map(version -> "The folder of version " + version
						+ " is emptied or unreadable. Check its mount; to roll back, delete the folder itself."));
	}

	synchronized void configure(ModelSource newLocation, ModelOptions newOptions) {
		if (!newOptions.equals(this.options)) {
			this.folders.values().forEach(VersionFolder::forgetRefusal);
			this.folders.values().forEach(VersionFolder::discardLoad);
		}
		this.location = newLocation;
		this.options = newOptions;
		this.configured = newOptions;
		this.unloaded = false;
	}

	/**
	 * Serves by a changed form of the configured options, until they are configured or
	 * changed again. Returns what undoes that.
	 */
	synchronized Runnable override(UnaryOperator<ModelOptions> change) {
		ModelOptions earlier = this.options;
		this.options = change.apply(this.configured);
		return () -> override(ignored -> earlier);
	}

	/** Has each version that is wanted loaded afresh by the next update. */
	synchronized void requestReload() {
		this.unloaded = false;
		this.folders.values().forEach(VersionFolder::requestReload);
	}

	/**
	 * Updates without waiting for anything, unless a thread that waits is doing the
	 * updates.
	 */
	synchronized void poll(QuietCheck check) {
		if (this.waiters == 0) {
			update(check);
		}
	}

	/**
	 * Updates until no version loads or waits for its files to rest. The load timeout
	 * limits the first. For the second, it gives up sooner if it has something to serve.
	 * @throws ClosedException if the repository closes meanwhile
	 */
	synchronized void updateAndWait(QuietCheck check) {
		long patience = this.quietPeriod.multipliedBy(2).toNanos();
		long waitedForFiles = 0;
		this.waiters++;
		try {
			update(check);
			while (this.loading || (!this.waiting.isEmpty()
					&& waitedForFiles < patience + (isServing() ? 0 : LONGEST_START_UP_WAIT.toNanos()))) {
				long start = System.nanoTime();
				wait(PAUSE_MILLIS);
				waitedForFiles += this.loading ? 0 : System.nanoTime() - start;
				update((waitedForFiles < patience) ? check : QuietCheck.OBSERVED);
			}
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
		}
		finally {
			this.waiters--;
		}
		if (this.closed) {
			throw new ClosedException(
					"The model '" + this.name + "' was not loaded, as the application is shutting down.", "");
		}
	}

	/**
	 * Gives up the loads that are under way. What is being served stays, until its
	 * context closes.
	 */
	synchronized void close() {
		this.closed = true;
		forgetFolders();
		notifyAll();
	}

	/** Says what keeps the highest version from being served, if anything does. */
	synchronized Optional<ModelLoadException> failure() {
		Optional<TfException> storage = Optional.ofNullable(this.fault);
		if (storage.isPresent()) {
			return storage.map(known -> new ModelLoadException(known.code(), known.problem(), known.fix(), known));
		}
		Optional<ModelLoadException> refused = this.statuses.list()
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

	synchronized void require(Object key, ClientRequirement requirement) {
		this.requirements.put(key, requirement);
		Runnable check = () -> this.routing.reach(this.name, requirement.selector())
			.forEach(version -> requirement.check().accept(version.model()));
		try {
			check.run();
		}
		catch (TfException unfit) {
			updateAndWait(QuietCheck.FILE_TIMES);
			try {
				check.run();
			}
			catch (TfException stillUnfit) {
				this.requirements.remove(key);
				this.folders.values().forEach(VersionFolder::forgetRefusal);
				throw unfit;
			}
		}
	}

	/** Is like {@link #require}, for a requirement that is kept elsewhere. */
	synchronized void requireOnce(ClientRequirement requirement) {
		require(requirement, requirement);
		this.requirements.remove(requirement);
	}

	synchronized void moveTo(ModelSource newLocation) {
		this.location = newLocation;
	}

	ModelSource location() {
		return this.location;
	}

	synchronized void unload() {
		this.unloaded = true;
		this.fault = null;
		forgetFolders();
		publish(Routing.EMPTY, Set.of());
	}

	private synchronized void loadEnded() {
		notifyAll();
		poll(this.lastCheck);
	}

	private void forgetFolders() {
		this.folders.values().forEach(VersionFolder::discardLoad);
		this.folders.clear();
		this.waiting.clear();
		this.loading = false;
	}

	private void update(QuietCheck check) {
		if (this.unloaded || this.closed) {
			return;
		}
		this.lastCheck = check;
		this.loading = false;
		this.waiting.clear();
		SortedMap<Long, ModelSource.Version> found = list();
		if (found.isEmpty()) {
			this.folders.values().forEach(VersionFolder::discardLoad);
			if (!isServing()) {
				forgetFolders();
				publish(Routing.EMPTY, Set.of());
			}
			return;
		}
		this.folders.forEach((version, folder) -> {
			if (!found.containsKey(version)) {
				folder.discardLoad();
			}
		});
		this.folders.keySet().retainAll(found.keySet());
		this.rollout.refresh(this.location);
		walk(found, check);
	}

	private void walk(SortedMap<Long, ModelSource.Version> found, QuietCheck check) {
		SortedMap<Long, AdmittedVersion> chosen = new TreeMap<>(Comparator.reverseOrder());
		Set<Long> wanted = new HashSet<>();
		Set<Long> aside = new HashSet<>();
		AdmittedVersion candidate = null;
		int places = this.options.latest();
		for (Map.Entry<Long, ModelSource.Version> entry : found.entrySet()) {
			long version = entry.getKey();
			boolean configured = this.options.takesDefaultTraffic(version);
			boolean latest = places > 0 && (configured || this.rollout.isApproved(version));
			boolean named = this.options.names(version) || isPinned(version);
			boolean highest = aside.containsAll(chosen.keySet());
			boolean onTrial = places > 0 && !latest && highest && candidate == null
					&& this.rollout.rejection(version).isEmpty();
			if (!latest && !named && !onTrial) {
				continue;
			}
			wanted.add(version);
			Optional<AdmittedVersion> admitted = obtain(version, entry.getValue(),
					highest && (latest || configured || onTrial), check);
			if (this.loading) {
				return;
			}
			candidate = onTrial ? admitted.orElse(null) : candidate;
			if (latest || named) {
				admitted.ifPresent(served -> chosen.put(version, served));
			}
			if (named && !latest && !configured) {
				aside.add(version);
			}
			// At start-up an older version is no stand-in for one that is a moment away.
			places -= (latest
					&& (admitted.isPresent() || (check == QuietCheck.FILE_TIMES && this.waiting.contains(version)))) ? 1
							: 0;
		}
		Routing next = nextRouting(chosen, aside, found.keySet(), check).withCandidate(candidate);
		if (candidate != null && next.live().isEmpty() && !awaitsAnother(candidate.model().version(), check)) {
			this.rollout.approveAsFirst(candidate.model().version());
			walk(found, check);
		}
		else {
			publish(next, wanted);
		}
	}

	/**
	 * Tells whether a version that would be served before that candidate is waiting for
	 * its files to rest.
	 */
	private boolean awaitsAnother(long candidate, QuietCheck check) {
		return this.waiting.stream().anyMatch(version -> version < candidate || check == QuietCheck.FILE_TIMES);
	}

	/** Adds to the chosen versions those that are being served and may not retire yet. */
	private Routing nextRouting(SortedMap<Long, AdmittedVersion> chosen, Set<Long> aside, Set<Long> found,
			QuietCheck check) {
		boolean steady = !aside.containsAll(chosen.keySet()) && this.waiting.isEmpty();
		boolean removalsSettled = check != QuietCheck.OBSERVED
				|| this.loader.clock.nanoTime() - this.listedSince >= this.quietPeriod.toNanos();
		this.routing.versions().forEach((version, served) -> {
			boolean removed = !found.contains(version);
			boolean tooSoon = !steady || (removed && !removalsSettled);
			if ((tooSoon || (removed && isPinned(version))) && chosen.putIfAbsent(version, served) == null
					&& (!tooSoon || this.routing.aside().contains(version))) {
				aside.add(version);
			}
		});
		return this.routing.next(chosen, aside, this.options);
	}

	private SortedMap<Long, ModelSource.Version> list() {
		try {
			SortedMap<Long, ModelSource.Version> found = this.location.versions();
			if (!found.keySet().equals(this.listed) || this.fault != null) {
				this.listed = found.keySet();
				this.listedSince = this.loader.clock.nanoTime();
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
	private Optional<AdmittedVersion> obtain(long version, ModelSource.Version source, boolean highest,
			QuietCheck check) {
		VersionFolder folder = this.folders.computeIfAbsent(version,
				key -> new VersionFolder(this.name, version, source, this.loader));
		VersionLoad.Result result = folder.loadResult();
		folder.look(source);
		if (result != null && folder.hasLoad()) {
			collect(folder, result, highest);
		}
		AdmittedVersion served = this.routing.loaded().get(version);
		if (folder.needsLoad(served)) {
			load(version, folder, served == null, check);
		}
		this.loading = folder.isLoading();
		if (this.loading || folder.admitted() != null) {
			return Optional.ofNullable(folder.admitted());
		}
		if (served == null || (folder.refusal().filter(reason -> reason.code() == Admission.WRONG_ANSWERS).isPresent()
				&& served.files().sameButForSamples(folder.files()))) {
			// In the second case, samples that came late have shown that what is served
			// is wrong.
			return Optional.empty();
		}
		try {
			checkRequirements(served.model(), highest);
			return Optional.of(served);
		}
		catch (TfException unfit) {
			folder.refuse(unfit);
			return Optional.empty();
		}
	}

	private void load(long version, VersionFolder folder, boolean isNew, QuietCheck check) {
		boolean retry = folder.refusal().isPresent();
		if (!retry && !folder.isQuiet(this.quietPeriod, check)) {
			this.waiting.add(version);
			return;
		}
		ModelOptions current = this.options;
		folder.startLoad(current.admission(), loaded -> {
			this.dependents.prepare(loaded, current);
			this.hooks.prepare(loaded);
		}, this::loadEnded);
		if (isNew && !retry) {
			this.statuses.post(version, VersionStatus.State.LOADING, "it is being checked and warmed up",
					Optional.empty());
		}
	}

	/** Admits or refuses a version whose load has ended. */
	private void collect(VersionFolder folder, VersionLoad.Result result, boolean highest) {
		LoadedVersion loaded = result.model();
		if (loaded == null) {
			folder.loadFailed(Objects.requireNonNull(result.failure()), Duration.ofNanos(result.nanos()));
		}
		else {
			try {
				checkSignatures(loaded);
				checkRequirements(loaded, highest);
				folder.admit(new AdmittedVersion(loaded, folder.files(), result.detail(),
						new Gate(() -> this.loader.freeSoon(() -> free(loaded)))));
			}
			catch (RuntimeException | OutOfMemoryError unfit) {
				folder.refuse(unfit);
			}
		}
		this.loader.context.listener().loaded(this.name, result.nanos(), folder.admitted() != null);
	}

	private void free(LoadedVersion retired) {
		retired.free();
		if (!this.routing.loaded().containsKey(retired.version())) {
			this.loader.context.listener().retired(this.name, retired.version());
		}
	}

	/**
	 * One signature that cannot answer leaves the others working. But the version must
	 * not take the place of one in which that signature works. After a restart nothing is
	 * served yet, so an older folder then counts for the default signature.
	 */
	private void checkSignatures(LoadedVersion loaded) {
		for (String signature : loaded.unusable().keySet()) {
			boolean answeredNow = this.routing.versions()
				.values()
				.stream()
				.anyMatch(served -> served.model()
					.callable()
					.stream()
					.anyMatch(function -> function.name().equals(signature)));
			if (answeredNow || (signature.equals(ModelVersion.DEFAULT_SIGNATURE) && !isServing()
					&& this.listed.stream().anyMatch(other -> other < loaded.version()))) {
				throw Admission.unusable(loaded, signature, ", which callers of an earlier version may rely on,");
			}
		}
	}

	private void checkRequirements(ModelVersion loaded, boolean highest) {
		Stream.concat(this.requirements.values().stream(), this.dependents.requirements())
			.filter(requirement -> requirement.reaches(loaded.version(), highest, this.options))
			.forEach(requirement -> requirement.check().accept(loaded));
	}

	private boolean isPinned(long version) {
		return Stream.concat(this.requirements.values().stream(), this.dependents.requirements())
			.anyMatch(requirement -> requirement.pins(version, this.options));
	}

	private void publish(Routing next, Set<Long> wanted) {
		Routing earlier = this.routing;
		this.routing = next;
		this.folders
			.forEach((version, folder) -> folder.published(next.loaded().get(version), wanted.contains(version)));
		this.emptied = this.folders.entrySet()
			.stream()
			.filter(entry -> next.versions().containsKey(entry.getKey()) && entry.getValue().files().model().isEmpty())
			.map(Map.Entry::getKey)
			.toList();
		earlier.loaded().forEach((version, served) -> {
			if (!served.equals(next.loaded().get(version))) {
				served.gate().close();
			}
		});
		postStatuses(earlier, next);
		this.rollout
			.published(new Rollout.Versions(this.listed, next.live().map(AdmittedVersion::forRollout).orElse(null),
					Optional.ofNullable(next.candidate()).map(AdmittedVersion::forRollout).orElse(null)));
	}

	private void postStatuses(Routing earlier, Routing next) {
		next.versions().forEach((version, served) -> {
			Optional<TfException> refusal = Optional.ofNullable(this.folders.get(version))
				.flatMap(VersionFolder::refusal);
			String gone = this.listed.contains(version) ? "" : "; its folder is gone";
			this.statuses.post(version, VersionStatus.State.AVAILABLE,
					refusal.map(reason -> "it answers as before, though its folder was refused. " + reason.getMessage())
						.orElse(served.detail() + gone),
					refusal);
		});
		Set<Long> current = new HashSet<>(next.versions().keySet());
		earlier.versions()
			.keySet()
			.stream()
			.filter(version -> !current.contains(version))
			.forEach(version -> this.statuses.post(version, VersionStatus.State.RETIRED,
					this.unloaded ? "the model was unloaded" : "other versions have taken over", Optional.empty()));
		AdmittedVersion candidate = next.candidate();
		if (candidate != null && current.add(candidate.model().version())) {
			this.statuses.post(candidate.model().version(), VersionStatus.State.LOADING,
					"it is admitted, and on trial beside the live version; " + candidate.detail(), Optional.empty());
		}
		for (long version : this.unloaded ? Set.<Long>of() : this.listed) {
			Optional<TfException> refusal = this.rollout.rejection(version)
				.<TfException>map(reason -> new ModelLoadException(StatusCode.FAILED_PRECONDITION,
						"Its rollout rejected it: " + reason,
						"Export a better one under a higher number, or promote it through the actuator.", null))
				.or(() -> Optional.ofNullable(this.folders.get(version)).flatMap(VersionFolder::refusal));
			if ((refusal.isPresent() || this.waiting.contains(version)) && current.add(version)) {
				this.statuses.post(version,
						refusal.isPresent() ? VersionStatus.State.REFUSED : VersionStatus.State.WAITING,
						refusal.map(TfException::getMessage)
							.orElse("its files must stay unchanged for " + this.quietPeriod.toMillis() + " ms"),
						refusal);
			}
		}
		this.statuses.keep(current);
	}

}
