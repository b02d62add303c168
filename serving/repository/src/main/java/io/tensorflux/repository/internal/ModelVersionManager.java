package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ClosedException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.TfException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.internal.VersionRequirements.Requirement;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.serving.spi.Invoker;

/**
 * Makes the versions that one model serves agree with its source.
 * <p>
 * Each {@link #update} has {@link VersionFolders} list the source, lets a
 * {@link VersionChoice} decide, and publishes the outcome in the {@link ServedModel}. It
 * never waits for a load, but runs again when the load has ended.
 * <p>
 * There is no lock. Updates and changes of settings are steps of a
 * {@link SerialExecutor}, and listeners have a second one. So a source that blocks delays
 * only this model, and a listener that blocks delays only later events.
 */
final class ModelVersionManager {

	private static final Duration LONGEST_START_UP_WAIT = Duration.ofMinutes(1);

	/** How long to wait between two looks at files, or for the poll of one model. */
	private static final long PAUSE_MILLIS = 50;

	final ServedModel model;

	/** What was wrong with the source at the last update. */
	final StandingWarnings faults;

	volatile ModelSource source;

	volatile boolean unloaded;

	private final Duration quietPeriod;

	private final SerialExecutor steps;

	private final VersionFolders folders;

	/** While any threads are in {@link #updateAndWait}, only they do the updates. */
	private final AtomicInteger waiters = new AtomicInteger();

	private final Semaphore loadsEnded = new Semaphore(0);

	private volatile Progress progress = Progress.SETTLED;

	private volatile boolean closed;

	private ModelOptions configured;

	private long notedLive = -1;

	private volatile ModelOptions options;

	/** How the last update judged files. The update after a load goes on in that way. */
	private QuietCheck lastCheck = QuietCheck.OBSERVED;

	ModelVersionManager(String name, ModelSource source, ModelOptions options, VersionLoader loader, Executor threads,
			Executor events, Consumer<VersionStatus> listener) {
		this.source = source;
		this.configured = options;
		this.options = options;
		this.quietPeriod = loader.options.quietPeriod();
		this.steps = new SerialExecutor(threads);
		this.faults = new StandingWarnings(Level.ERROR,
				"The storage of model '" + name + "' has a fault, for which nothing is unloaded. ");
		this.model = new ServedModel(name, Invoker.of(loader.context), loader.hooks.rollout(name, this::review, events),
				this::require,
				new VersionStatuses(name, this.quietPeriod, status -> events.execute(() -> listener.accept(status))));
		this.folders = new VersionFolders(this.model, loader, this::loadEnded);
		this.model.statuses.remarks = this.folders::remark;
	}

	/** Sets the source and the options. The next update acts on them. */
	void configure(ModelSource newSource, ModelOptions newOptions) {
		this.steps.runAndWait(() -> {
			if (!newOptions.equals(this.options)) {
				this.folders.forEach(VersionFolder::startOver);
			}
			this.source = newSource;
			this.options = newOptions;
			this.configured = newOptions;
			this.unloaded = false;
		});
	}

	/** Switches to a source of complete files, or throws and keeps the old one. */
	void moveTo(ModelSource newSource) {
		ModelSource earlier = this.source;
		changeOrUndo(() -> this.source = newSource, QuietCheck.NONE, () -> this.source = earlier);
	}

	/**
	 * Loads each wanted version afresh, or throws why the highest is not served.
	 * @param change makes the options from the configured ones, or is null to keep the
	 * present options
	 */
	void reload(@Nullable UnaryOperator<ModelOptions> change) {
		ModelOptions earlier = this.options;
		this.source.refresh();
		changeOrUndo(() -> {
			this.options = (change != null) ? change.apply(this.configured) : this.options;
			this.unloaded = false;
			this.folders.forEach(VersionFolder::requestReload);
		}, QuietCheck.FILE_TIMES, () -> this.options = (change != null) ? earlier : this.options);
	}

	/**
	 * Overrules the objections to the highest version that is held back, and waits for
	 * it.
	 * @return false if there is none
	 */
	boolean promote() {
		AtomicReference<@Nullable Long> promoted = new AtomicReference<>();
		this.steps.runAndWait(() -> Optional.ofNullable(this.folders.held().lastEntry()).ifPresent(held -> {
			this.model.notes.accept(held.getValue());
			promoted.set(held.getKey());
		}));
		Long version = promoted.get();
		if (version == null) {
			return false;
		}
		updateAndWait(QuietCheck.FILE_TIMES);
		this.steps.runAndWait(() -> this.folders.refusal(version).ifPresent(refusal -> {
			throw refusal;
		}));
		return true;
	}

	/**
	 * Starts an update unless one is under way, and gives it a moment. So models that are
	 * quick share one thread, and one that is slow is left behind on its own.
	 */
	void poll() {
		if (this.steps.isIdle()) {
			Semaphore ended = new Semaphore(0);
			this.steps.execute(() -> updateUnlessAwaited(QuietCheck.OBSERVED));
			this.steps.execute(ended::release);
			pauseUnless(ended);
		}
	}

	/** Updates once, and does not wait for the loads that this starts. */
	void review() {
		this.steps.runAndWait(() -> update(QuietCheck.FILE_TIMES));
	}

	/**
	 * Updates until no version is loading or in its quiet period. The load timeout limits
	 * the first wait. The second is shorter if there is something to serve.
	 * @throws ClosedException if the repository closes meanwhile
	 */
	void updateAndWait(QuietCheck check) {
		long patience = this.quietPeriod.multipliedBy(2).toNanos();
		long waitedForFiles = 0;
		this.waiters.incrementAndGet();
		try {
			while (!Thread.currentThread().isInterrupted()) {
				QuietCheck next = (waitedForFiles <= patience) ? check : QuietCheck.OBSERVED;
				this.loadsEnded.drainPermits();
				this.steps.runAndWait(() -> update(next));
				boolean loading = this.progress == Progress.LOADING;
				if (!loading && (this.progress == Progress.SETTLED || waitedForFiles >= patience
						+ (this.model.isServing() ? 0 : LONGEST_START_UP_WAIT.toNanos()))) {
					break;
				}
				if (!pauseUnless(this.loadsEnded) && !loading) {
					waitedForFiles += TimeUnit.MILLISECONDS.toNanos(PAUSE_MILLIS);
				}
			}
		}

		finally {
			this.waiters.decrementAndGet();
		}
		if (this.closed) {
			throw new ClosedException(
					"The model '" + this.model.name() + "' was not loaded, as the application is shutting down.", "");
		}
	}

	/** Says what keeps the highest version from being served, if anything does. */
	Optional<ModelLoadException> failure() {
		return Optional.ofNullable(this.folders.fault)
			.map(known -> new ModelLoadException(known.code(), known.problem(), known.fix(), known))
			.or(() -> this.model.statuses.failure(this.source));
	}

	void unload() {
		this.steps.runAndWait(() -> {
			this.unloaded = true;
			this.faults.report(List.of());
			retireAll();
		});
	}

	/** Unloads without waiting for a source that blocks. */
	void unloadSoon() {
		this.steps.execute(this::unload);
	}

	/** Gives up the running loads. What is served stays until its context closes. */
	void close() {
		this.closed = true;
		this.steps.execute(this.folders::clear);
	}

	/**
	 * Makes sure that a new requirement is met, by an older version if need be. One that
	 * no version meets is forgotten, as it would have them all refused.
	 */
	private void require(Requirement requirement) {
		Optional<TfException> misfit = misfit(requirement);
		if (misfit.isPresent()) {
			updateAndWait(QuietCheck.FILE_TIMES);
			if (misfit(requirement).isPresent()) {
				this.model.requirements.remove(requirement);
				this.steps.runAndWait(() -> this.folders.forEach(VersionFolder::forgetRefusal));
				throw misfit.get();
			}
		}
	}

	private Optional<TfException> misfit(Requirement requirement) {
		// An update that is under way may not know the requirement, so it must end first.
		this.steps.runAndWait(() -> {
		});
		try {
			return this.model.routing.reach(this.model.name(), requirement.selector())
				.stream()
				.flatMap(version -> requirement.misfit(version.model()).stream())
				.findFirst();
		}
		catch (TfException notServed) {
			return Optional.of(notServed);
		}
	}

	private void changeOrUndo(Runnable change, QuietCheck check, Runnable undo) {
		this.steps.runAndWait(change);
		updateAndWait(check);
		failure().ifPresent(failure -> {
			this.steps.runAndWait(undo);
			throw failure;
		});
	}

	private void loadEnded() {
		this.loadsEnded.release();
		this.steps.execute(() -> updateUnlessAwaited(this.lastCheck));
	}

	private void updateUnlessAwaited(QuietCheck check) {
		if (this.waiters.get() == 0) {
			update(check);
		}
	}

	private void update(QuietCheck check) {
		this.lastCheck = check;
		this.progress = (this.unloaded || this.closed) ? Progress.SETTLED : listAndChoose(check);
	}

	private Progress listAndChoose(QuietCheck check) {
		Progress reached = Progress.SETTLED;
		this.folders.list(this.source);
		if (!this.folders.listed.isEmpty()) {
			reached = choose(check);
			if (check == QuietCheck.OBSERVED) {
				noteLive();
			}
		}
		else if (!this.model.isServing()) {
			retireAll();
		}
		this.faults.report(this.folders.describeFault(this.source).stream().toList());
		return reached;
	}

	private Progress choose(QuietCheck check) {
		boolean starting = this.model.routing.live().isEmpty();
		if (starting || !this.folders.held().isEmpty()) {
			this.model.notes.refresh(this.source, this.options.compatibility());
		}
		return choose(check, starting ? doubtedAtStart() : Set.of());
	}

	/**
	 * If the version that was live is gone, an older one says nothing about its callers.
	 */
	private Set<Long> doubtedAtStart() {
		Set<Long> listed = this.folders.listed.keySet();
		long lastLive = this.model.notes.lastLive()
			.filter(version -> this.options.compatibility().remembersLive() && listed.contains(version))
			.orElse(Long.MAX_VALUE);
		return listed.stream()
			.filter(version -> version > lastLive || this.model.notes.doubts(version))
			.collect(Collectors.toSet());
	}

	/**
	 * Only a poll does this, so a command that just reads a model writes nothing beside
	 * it. A model's own folder has no successors.
	 */
	private void noteLive() {
		this.model.routing.live()
			.map(AdmittedVersion::number)
			.filter(live -> live != this.notedLive)
			.ifPresent(live -> {
				this.notedLive = live;
				if (this.options.compatibility().remembersLive()
						&& !(this.source instanceof FolderSource local && ModelFolders.isModel(local.location))) {
					this.model.notes.refresh(this.source, this.options.compatibility());
					this.model.notes.live(live);
				}
			});
	}

	/**
	 * Chooses in two rounds if versions are in doubt after a restart, since those can
	 * only be compared once another is live.
	 */
	private Progress choose(QuietCheck check, Set<Long> doubted) {
		VersionChoice choice = new VersionChoice(this.model, this.options, check, doubted);
		Routing next = choice.decide(this.folders);
		if (next == null) {
			return Progress.LOADING;
		}
		AdmittedVersion candidate = next.candidate();
		if (candidate != null && next.live().isEmpty() && !choice.awaitsAnotherThan(candidate.number())) {
			this.model.rollout.approveAsFirst(candidate);
			return choose(check);
		}
		if (!doubted.isEmpty() && next.live().isEmpty() && choice.waiting.isEmpty()
				&& choice.wanted.stream().noneMatch(version -> this.folders.get(version).willRetry())) {
			// No other version can answer.
			return choose(check, Set.of());
		}
		boolean swaps = !next.live().equals(this.model.routing.live());
		this.folders.forEach(folder -> folder.published(next, choice.wanted));
		updateNotes(next, swaps);
		this.model.publish(next, this.folders.listed.keySet(), choice.waiting, this.folders::refusal);
		if (!doubted.isEmpty() && next.live().isPresent()) {
			return choose(check, Set.of());
		}
		return choice.waiting.isEmpty() ? Progress.SETTLED : Progress.WAITING;
	}

	/** Writes before anyone hears of the outcome, so that a restart then keeps it. */
	private void updateNotes(Routing next, boolean swaps) {
		CompatibilityNotes notes = this.model.notes;
		// A note is of no use without an older version to start with.
		Map<Long, Succession> held = this.folders.held().tailMap(this.folders.listed.lastKey(), false);
		if (swaps || !held.keySet().stream().allMatch(notes::isHeld)) {
			notes.refresh(this.source, this.options.compatibility());
			next.live().filter(live -> swaps).ifPresent(live -> notes.release(live.number()));
			held.values()
				.stream()
				.filter(Succession::dropsAlias)
				.forEach(objections -> notes.called(Succession.KERAS_ALIAS));
			held.keySet().forEach(notes::hold);
		}
	}

	private void retireAll() {
		this.folders.clear();
		this.model.publish(Routing.EMPTY, Set.of(), Set.of(), this.folders::refusal);
	}

	/** Returns whether the signal came, and cut the pause short. */
	private static boolean pauseUnless(Semaphore signal) {
		try {
			return signal.tryAcquire(PAUSE_MILLIS, TimeUnit.MILLISECONDS);
		}
		catch (InterruptedException interrupted) {
			Thread.currentThread().interrupt();
			return false;
		}
	}

	/** Whether the last update left a version loading, or waiting in its quiet period. */
	private enum Progress {

		SETTLED, LOADING, WAITING

	}

}
