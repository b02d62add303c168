package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.text.Normalizer;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.repository.spi.VersionHooks;
import io.tensorflux.serving.internal.time.Clock;
import io.tensorflux.spi.DaemonThreads;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.support.ModelFolders;

/** The models by name, each with its manager, and the thread that polls their folders. */
public final class DefaultModelRepository implements ManagedRepository {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private final Map<String, ModelVersionManager> managers = new ConcurrentSkipListMap<>();

	private final Map<String, TfModel> replacements = new ConcurrentHashMap<>();

	private final Map<String, Runnable> deferred = new ConcurrentHashMap<>();

	/** The models that were found in the repository's folder, and not named by anyone. */
	private final Set<String> discovered = ConcurrentHashMap.newKeySet();

	/** The names that {@link #load} is busy with. */
	private final Set<String> beingLoaded = ConcurrentHashMap.newKeySet();

	/**
	 * Spring cannot close an application that is still starting. This ends the wait for a
	 * load, so that a SIGTERM is not ignored until then.
	 */
	private final Thread shutdownHook = new Thread(this::stop, "tensorflux-repository-shutdown");

	private final ScheduledExecutorService poller = Executors
		.newSingleThreadScheduledExecutor(DaemonThreads.named("tensorflux-repository"));

	private final VersionLoader loader;

	private final Duration quietPeriod;

	private final Function<String, ModelOptions> options;

	private final Consumer<VersionStatus> listener;

	private final VersionHooks hooks;

	private volatile @Nullable RepositorySource root;

	private volatile @Nullable String rootFault;

	/** The listener hears of each change of a version's status. */
	public DefaultModelRepository(TfContext context, RepositoryOptions settings, Function<String, ModelOptions> options,
			Consumer<VersionStatus> listener, VersionHooks hooks) {
		this(context, settings, options, listener, hooks, Clock.of(ManagedContext.of(context).threads()),
				task -> DaemonThreads.named("tensorflux-load").newThread(task).start());
	}

	DefaultModelRepository(TfContext context, RepositoryOptions settings, Function<String, ModelOptions> options,
			Consumer<VersionStatus> listener, VersionHooks hooks, Clock clock, Executor loadThreads) {
		this.hooks = hooks;
		this.loader = new VersionLoader(ManagedContext.of(context), settings, clock, loadThreads);
		this.quietPeriod = settings.quietPeriod();
		this.options = options;
		this.listener = listener;
		Runtime.getRuntime().addShutdownHook(this.shutdownHook);
	}

	/** Puts a model, such as a fake, in the place of any of its name. */
	public void register(TfModel model) {
		this.replacements.put(model.name(), model);
	}

	/**
	 * Leaves a model unloaded, until {@link #model} is asked for it and runs the load.
	 */
	public void defer(String name, Runnable load) {
		this.deferred.put(key(name), load);
	}

	/** Returns the options that a model has unless it is given others. */
	public ModelOptions options(String name) {
		return this.options.apply(name);
	}

	/**
	 * Serves a model, or changes how it is served, and waits for the outcome.
	 * @param complete whether the files cannot be half-copied, as those in a jar
	 * @return why nothing is served, if so; the folder is watched all the same
	 */
	public Optional<ModelLoadException> serve(String name, ModelSource location, ModelOptions given, boolean complete) {
		if (this.replacements.containsKey(name)) {
			return Optional.empty();
		}
		this.discovered.remove(key(name));
		ModelVersionManager manager = manager(name, location, given);
		manager.configure(location, given);
		manager.updateAndWait(complete ? QuietCheck.NONE : QuietCheck.FILE_TIMES);
		return manager.isServing() ? Optional.empty() : manager.failure();
	}

	/** Serves the models of a folder that nobody has named, now and as they appear. */
	public void watch(RepositorySource folder) {
		setRoot(folder);
		List<ModelVersionManager> found = this.discovered.stream()
			.sorted()
			.map(this.managers::get)
			.filter(Objects::nonNull)
			.toList();
		// All loads are begun first, so that those that time out do so side by side.
		found.forEach(manager -> manager.poll(QuietCheck.FILE_TIMES));
		found.forEach(manager -> manager.updateAndWait(QuietCheck.FILE_TIMES));
	}

	/**
	 * Describes each load that goes on after its timeout, because TensorFlow cannot stop
	 * it.
	 */
	public List<String> stuckLoads() {
		return this.loader.stuckLoads();
	}

	/** Looks at all folders that often, from now on. Zero means never. */
	@SuppressWarnings("FutureReturnValueIgnored")
	public void poll(Duration interval) {
		poll(interval, this::pollOnce);
	}

	public void poll(Duration interval, Runnable look) {
		if (interval.toMillis() > 0) {
			this.poller.scheduleWithFixedDelay(look, interval.toMillis(), interval.toMillis(), TimeUnit.MILLISECONDS);
		}
	}

	@Override
	public List<TfModel> models() {
		return Stream.concat(this.replacements.values().stream(),
				this.managers.values().stream().filter(ModelVersionManager::isServing).map(manager -> manager.model))
			.sorted(Comparator.comparing(TfModel::name))
			.toList();
	}

	@Override
	public TfModel model(String name) {
		Runnable load = this.deferred.isEmpty() ? null : this.deferred.get(key(name));
		if (load != null) {
			load.run();
			this.deferred.remove(key(name));
		}
		ModelVersionManager manager = this.managers.get(key(name));
		TfModel model = (manager != null && manager.isServing()) ? manager.model : this.replacements.get(name);
		if (model == null) {
			String reason = Stream.ofNullable(manager)
				.flatMap(known -> known.statuses.list().stream())
				.findFirst()
				.map(status -> "The model '%s' is not served. Its version %s is %s: %s".formatted(name,
						status.version(), status.state().name().toLowerCase(Locale.ROOT),
						status.detail().replaceFirst("\\.?$", ".")))
				.orElse("There is no model '" + name + "'.");
			throw new UnknownNameException(reason, models().stream().map(TfModel::name).toList());
		}
		return model;
	}

	@Override
	public TfModel load(String name, Path location) {
		if (!this.beingLoaded.add(key(name))) {
			throw servedAlready(name);
		}
		try {
			return loadNew(name, location);
		}
		finally {
			this.beingLoaded.remove(key(name));
		}
	}

	private static ConfigurationException servedAlready(String name) {
		return new ConfigurationException("A model named '" + name + "' is served already.",
				"Give the new one another name, or put it into that model's folder as a new version.");
	}

	/**
	 * A model's own folder may have a new version, as after a second export. Any other
	 * place holds another model.
	 */
	private TfModel loadNextVersion(ModelVersionManager manager, Path location) {
		if (!(manager.location() instanceof FolderSource earlier)
				|| !modelFolder(location).equals(modelFolder(earlier.location()))) {
			throw servedAlready(manager.name);
		}
		manager.moveTo(isVersion(earlier.location()) ? new FolderSource(location) : earlier);
		manager.updateAndWait(QuietCheck.NONE);
		Optional<ModelLoadException> failure = manager.failure();
		if (failure.isPresent()) {
			manager.moveTo(earlier);
			throw failure.get();
		}
		return manager.model;
	}

	private static Path modelFolder(Path location) {
		Path absolute = location.toAbsolutePath().normalize();
		return isVersion(absolute) ? Objects.requireNonNullElse(absolute.getParent(), absolute) : absolute;
	}

	private static boolean isVersion(Path location) {
		return ModelFolders.version(location).isPresent() && ModelFolders.versions(location).containsValue(location);
	}

	private TfModel loadNew(String name, Path location) {
		ModelVersionManager served = this.managers.get(key(name));
		if (served != null && served.isServing()) {
			return loadNextVersion(served, location);
		}
		if (this.replacements.containsKey(key(name))) {
			throw servedAlready(name);
		}
		boolean wasUnloaded = Optional.ofNullable(this.managers.get(key(name)))
			.filter(ModelVersionManager::isUnloaded)
			.isPresent();
		Optional<ModelLoadException> failure = serve(name, new FolderSource(location), options(name), true);
		if (failure.isPresent()) {
			unload(name);
			// Beans may still hold a model that was unloaded. Any other name is free
			// again.
			if (!wasUnloaded) {
				this.managers.remove(key(name));
			}
			throw failure.get();
		}
		return model(name);
	}

	@Override
	public TfModel reload(String name) {
		Optional.ofNullable(this.root)
			.filter(any -> !this.managers.containsKey(key(name)))
			.ifPresent(RepositorySource::refresh);
		discover();
		if (!this.replacements.containsKey(name)) {
			ModelVersionManager manager = existing(name);
			manager.location().refresh();
			manager.requestReload();
			manager.updateAndWait(QuietCheck.FILE_TIMES);
			Optional<ModelLoadException> failure = manager.failure();
			if (failure.isPresent()) {
				throw failure.get();
			}
		}
		return model(name);
	}

	/**
	 * Reloads a model under a changed form of its configured options. If that fails, the
	 * earlier ones hold again.
	 */
	public TfModel reload(String name, UnaryOperator<ModelOptions> change) {
		discover();
		Runnable undo = this.replacements.containsKey(name) ? () -> {
		} : existing(name).override(change);
		try {
			return reload(name);
		}
		catch (RuntimeException failure) {
			undo.run();
			throw failure;
		}
	}

	@Override
	public void unload(String name) {
		if (this.replacements.remove(name) == null) {
			existing(name).unload();
		}
	}

	@Override
	public List<VersionStatus> status() {
		return Stream
			.concat(this.managers.values().stream().flatMap(manager -> manager.statuses.list().stream()),
					this.replacements.keySet()
						.stream()
						.map(name -> new VersionStatus(name, 1, VersionStatus.State.AVAILABLE, "it is a replacement",
								Optional.empty())))
			.sorted(Comparator.comparing(VersionStatus::model))
			.toList();
	}

	@Override
	public List<String> storageFaults() {
		return Stream
			.concat(Stream.ofNullable(this.rootFault), this.managers.values()
				.stream()
				.flatMap(manager -> manager.fault().map(fault -> "Model '" + manager.name + "': " + fault).stream()))
			.toList();
	}

	/**
	 * Stops polling and loading. The context frees the versions, once their calls have
	 * ended.
	 */
	@Override
	public void close() {
		stop();
		try {
			Runtime.getRuntime().removeShutdownHook(this.shutdownHook);
		}
		catch (IllegalStateException shuttingDown) {
			// The hook is running or has run, and needs no removing.
		}
	}

	private void stop() {
		this.poller.shutdown();
		this.managers.values().forEach(ModelVersionManager::close);
	}

	/** Sets the folder whose models are served, and notes those that are in it. */
	void setRoot(RepositorySource folder) {
		folder.models();
		this.root = folder;
		discover();
	}

	/** Finder and a URL may spell one accent in two ways. */
	private static String key(String name) {
		return Normalizer.normalize(name, Normalizer.Form.NFC);
	}

	private ModelVersionManager manager(String name, ModelSource location, ModelOptions given) {
		ModelVersionManager manager = this.managers.computeIfAbsent(key(name), key -> new ModelVersionManager(key,
				location, given, this.loader, this.quietPeriod, this.listener, this.hooks));
		if (this.poller.isShutdown()) {
			manager.close();
		}
		return manager;
	}

	private ModelVersionManager existing(String name) {
		ModelVersionManager manager = this.managers.get(key(name));
		if (manager == null) {
			throw new UnknownNameException("There is no model '" + name + "'.", this.managers.keySet());
		}
		return manager;
	}

	/** Looks at every folder once. It starts loads, and waits for none. */
	void pollOnce() {
		guarded(this::discover);
		guarded(() -> this.managers.values().forEach(manager -> guarded(() -> manager.poll(QuietCheck.OBSERVED))));
	}

	/** Anything that escaped, even for want of memory, would end all polling for good. */
	private void guarded(Runnable step) {
		try {
			step.run();
		}
		catch (OutOfMemoryError full) {
			// Logging would need memory too. The next poll does the step again.
		}
		catch (RuntimeException | Error unexpected) {
			LOG.log(Level.ERROR, "Polling the models' folders failed, and will be tried again", unexpected);
		}
	}

	private void discover() {
		RepositorySource folder = this.root;
		if (folder == null) {
			return;
		}
		try {
			Map<String, ModelSource> present = folder.models();
			this.rootFault = null;

			present.forEach((name, location) -> {
				if (!this.managers.containsKey(name) && !this.replacements.containsKey(name)
						&& !this.deferred.containsKey(name)) {
					this.discovered.add(name);
					manager(name, location, options(name));
				}
			});
			this.managers.values().removeIf(manager -> {
				boolean gone = !present.containsKey(manager.name) && !manager.isServing() && !manager.isUnloaded()
						&& this.discovered.remove(manager.name);
				if (gone) {
					manager.unload();
				}
				return gone;
			});
		}
		catch (ModelLoadException fault) {
			if (this.rootFault == null) {
				LOG.log(Level.ERROR,
						"The repository has a fault, for which nothing is unloaded. " + fault.getMessage());
			}
			this.rootFault = fault.getMessage();
		}
	}

}
