package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.text.Normalizer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.RepositorySource;
import io.tensorflux.repository.spi.VersionHooks;
import io.tensorflux.serving.internal.Clock;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.ManagedContext;

/** Keeps the models by name, and finds those that appear in the watched source. */
public final class DefaultModelRepository implements ManagedRepository {

	/** Only loads, sources and listeners that block at the same time add threads. */
	private static final int MAX_THREADS = 512;

	private final Map<String, ModelVersionManager> managers = new ConcurrentSkipListMap<>();

	private final Map<String, TfModel> registered = new ConcurrentHashMap<>();

	private final Map<String, Runnable> deferred = new ConcurrentHashMap<>();

	/** The models that were found in the watched source, and that nobody has named. */
	private final Set<String> discovered = ConcurrentHashMap.newKeySet();

	/** The names that {@link #load} is busy with. */
	private final Set<String> beingLoaded = ConcurrentHashMap.newKeySet();

	private final StandingWarnings rootFaults = new StandingWarnings(Level.ERROR,
			"The repository has a fault, for which nothing is unloaded. ");

	/**
	 * Spring cannot close an application that is still starting. This ends the wait for a
	 * load, so that a SIGTERM is not ignored until then.
	 */
	private final Thread shutdownHook = new Thread(this::close, "tensorflux-repository-shutdown");

	private final VersionLoader loader;

	private final Executor threads;

	/** Completes when the repository closes, which ends all polling. */
	private final CompletableFuture<Boolean> closed = new CompletableFuture<>();

	private final Function<String, ModelOptions> options;

	private final Consumer<VersionStatus> listener;

	/** A model's events stay in order even if its manager is dropped and made again. */
	private final Map<String, SerialExecutor> events = new ConcurrentHashMap<>();

	private volatile RepositorySource root = Map::of;

	DefaultModelRepository(VersionLoader loader, Executor threads, Function<String, ModelOptions> options,
			Consumer<VersionStatus> listener) {
		this.loader = loader;
		this.threads = threads;
		this.options = options;
		this.listener = listener;
		Runtime.getRuntime().addShutdownHook(this.shutdownHook);
	}

	public static ManagedRepository create(ManagedContext context, RepositoryOptions settings,
			Function<String, ModelOptions> options, Consumer<VersionStatus> listener, VersionHooks hooks) {
		ContextThreads threads = context.threads();
		ManagedRepository repository = new DefaultModelRepository(
				new VersionLoader(context, settings, hooks, Clock.of(threads), threads.pool("load", MAX_THREADS, 0)),
				threads.pool("repository", MAX_THREADS, 0), options, listener);
		threads.onClose(repository::close);
		return repository;
	}

	@Override
	public void register(TfModel model) {
		this.registered.put(key(model.name()), model);
	}

	@Override
	public void defer(String name, Runnable load) {
		this.deferred.put(key(name), load);
	}

	@Override
	public ModelOptions options(String name) {
		return this.options.apply(name);
	}

	@Override
	public Optional<ModelLoadException> serve(String name, ModelSource source, ModelOptions given, boolean complete) {
		if (this.registered.containsKey(key(name))) {
			return Optional.empty();
		}
		this.discovered.remove(key(name));
		source.watchWith(this);
		ModelVersionManager manager = manager(name, source, given);
		manager.configure(source, given);
		manager.updateAndWait(complete ? QuietCheck.NONE : QuietCheck.FILE_TIMES);
		return manager.model.isServing() ? Optional.empty() : manager.failure();
	}

	@Override
	public void watch(RepositorySource source) {
		setRoot(source);
		source.watchWith(this);
		List<ModelVersionManager> found = this.managers.values()
			.stream()
			.filter(manager -> this.discovered.contains(manager.model.name()))
			.toList();
		// All loads are begun first, so that those that time out do so side by side.
		found.forEach(ModelVersionManager::review);
		found.forEach(manager -> manager.updateAndWait(QuietCheck.FILE_TIMES));
	}

	@Override
	public void poll(Duration interval) {
		poll(interval, this::discover);
		poll(interval, this::pollModels);
	}

	@Override
	@SuppressWarnings("FutureReturnValueIgnored")
	public void poll(Duration interval, Runnable look) {
		if (interval.toMillis() > 0) {
			StandingWarnings failures = new StandingWarnings(Level.ERROR, "The models stay as they were. ");
			Future<?> repeated = this.loader.context.threads().repeat(interval, interval, () -> failures.attempt(look));
			this.closed.thenRun(() -> repeated.cancel(false));
		}
	}

	@Override
	public List<TfModel> models() {
		return Stream
			.concat(this.registered.values().stream(),
					this.managers.values().stream().map(manager -> manager.model).filter(ServedModel::isServing))
			.sorted(Comparator.comparing(TfModel::name))
			.toList();
	}

	@Override
	public TfModel model(String name) {
		String key = key(name);
		Runnable load = this.deferred.get(key);
		if (load != null) {
			load.run();
			this.deferred.remove(key);
		}
		ModelVersionManager manager = this.managers.get(key);
		TfModel model = (manager != null && manager.model.isServing()) ? manager.model : this.registered.get(key);
		if (model == null) {
			String reason = Stream.ofNullable(manager)
				.flatMap(known -> known.model.statuses.list().stream())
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
		if (this.registered.containsKey(key(name)) || !this.beingLoaded.add(key(name))) {
			throw servedAlready(name);
		}
		try {
			ModelVersionManager known = this.managers.get(key(name));
			if (known != null && known.model.isServing()) {
				known.moveTo(FolderSource.following(known.source, location).orElseThrow(() -> servedAlready(name)));
			}
			else {
				boolean wasUnloaded = known != null && known.unloaded;
				serve(name, new FolderSource(location), options(name), true).ifPresent(failure -> {
					unload(name);
					// Beans may still hold an unloaded model, so its manager stays.
					if (!wasUnloaded) {
						this.managers.remove(key(name));
					}
					throw failure;
				});
			}
			return model(name);
		}
		finally {
			this.beingLoaded.remove(key(name));
		}
	}

	@Override
	public TfModel reload(String name) {
		return reload(name, null);
	}

	@Override
	public TfModel reload(String name, @Nullable UnaryOperator<ModelOptions> change) {
		if (!this.managers.containsKey(key(name))) {
			this.root.refresh();
		}
		discover();
		if (!this.registered.containsKey(key(name))) {
			existing(name).reload(change);
		}
		return model(name);
	}

	@Override
	public boolean promote(String name) {
		return !this.registered.containsKey(key(name)) && existing(name).promote();
	}

	@Override
	public void unload(String name) {
		if (this.registered.remove(key(name)) == null) {
			existing(name).unload();
		}
	}

	@Override
	public List<VersionStatus> status() {
		return Stream
			.concat(this.managers.values().stream().flatMap(manager -> manager.model.statuses.list().stream()),
					this.registered.keySet()
						.stream()
						.map(name -> new VersionStatus(name, 1, VersionStatus.State.AVAILABLE, "it is a replacement",
								Optional.empty())))
			.sorted(Comparator.comparing(VersionStatus::model))
			.toList();
	}

	@Override
	public List<String> storageFaults() {
		List<String> faults = new ArrayList<>(this.rootFaults.standing);
		this.managers.forEach((name, manager) -> manager.faults.standing
			.forEach(fault -> faults.add("Model '" + name + "': " + fault)));
		return faults;
	}

	@Override
	public List<String> stuckLoads() {
		return this.loader.stuckLoads();
	}

	@Override
	public void close() {
		this.closed.complete(true);
		this.managers.values().forEach(ModelVersionManager::close);
		try {
			Runtime.getRuntime().removeShutdownHook(this.shutdownHook);
		}
		catch (IllegalStateException shuttingDown) {
			// The hook is running or has run, and needs no removing.
		}
	}

	/** Sets the source whose models are served, or throws if it cannot be read. */
	void setRoot(RepositorySource source) {
		source.models();
		this.root = source;
		discover();
	}

	/** Has each model look at its source. It starts loads, and waits for none. */
	void pollModels() {
		this.managers.values().forEach(ModelVersionManager::poll);
	}

	/** Adds the models that have appeared, and drops unserved ones that have gone. */

	void discover() {
		try {
			Map<String, ModelSource> present = this.root.models();
			this.rootFaults.report(List.of());
			present.forEach((name, source) -> {
				if (!this.managers.containsKey(name) && !this.registered.containsKey(name)
						&& !this.deferred.containsKey(name)) {
					this.discovered.add(name);
					manager(name, source, options(name));
				}
			});
			this.managers.forEach((name, manager) -> {
				if (!present.containsKey(name) && !manager.model.isServing() && !manager.unloaded
						&& this.discovered.remove(name)) {
					this.managers.remove(name);
					manager.unloadSoon();
				}
			});
		}
		catch (ModelLoadException fault) {
			this.rootFaults.report(List.of(String.valueOf(fault.getMessage())));
		}
	}

	private ModelVersionManager manager(String name, ModelSource source, ModelOptions given) {
		this.events.entrySet()
			.removeIf(entry -> entry.getValue().isIdle() && !this.managers.containsKey(entry.getKey()));
		ModelVersionManager manager = this.managers.computeIfAbsent(key(name),
				key -> new ModelVersionManager(key, source, given, this.loader, this.threads,
						this.events.computeIfAbsent(key, absent -> new SerialExecutor(this.threads)), this.listener));
		if (this.closed.isDone()) {
			manager.close();
		}
		return manager;
	}

	private ModelVersionManager existing(String name) {
		return Optional.ofNullable(this.managers.get(key(name)))
			.orElseThrow(() -> new UnknownNameException("There is no model '" + name + "'.", this.managers.keySet()));
	}

	/** A file name from macOS and a URL may spell the same accent in different ways. */
	private static String key(String name) {
		return Normalizer.normalize(name, Normalizer.Form.NFC);
	}

	private static ConfigurationException servedAlready(String name) {
		return new ConfigurationException("A model named '" + name + "' is served already.",
				"Give the new one another name, or put it into that model's folder as a new version.");
	}

}
