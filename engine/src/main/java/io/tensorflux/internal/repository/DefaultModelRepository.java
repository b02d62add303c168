package io.tensorflux.internal.repository;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.text.Normalizer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.admission.Admission;
import io.tensorflux.internal.admission.SampleListener;
import io.tensorflux.internal.call.CallListeners;
import io.tensorflux.internal.call.Daemons;
import io.tensorflux.internal.context.DefaultContext;
import io.tensorflux.internal.model.ModelFolders;

/** The models by name, each with its keeper, and the thread that polls their folders. */
public final class DefaultModelRepository implements ModelRepository, AutoCloseable {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private final Map<String, VersionKeeper> keepers = new ConcurrentSkipListMap<>();

	private final Map<String, TfModel> replacements = new ConcurrentHashMap<>();

	/** The models that were found in the repository's folder, and not named by anyone. */
	private final Set<String> discovered = ConcurrentHashMap.newKeySet();

	private final ScheduledExecutorService poller = Executors
		.newSingleThreadScheduledExecutor(Daemons.named("tensorflux-repository"));

	private final VersionLoader loader;

	private final Duration quietPeriod;

	private final Function<String, ModelOptions> options;

	private final Consumer<VersionStatus> listener;

	private volatile @Nullable Path root;

	private volatile @Nullable String rootFault;

	public DefaultModelRepository(TfContext context, Duration quietPeriod, Function<String, ModelOptions> options,
			List<SampleListener> samples, Consumer<VersionStatus> listener) {
		this.loader = new VersionLoader(DefaultContext.of(context), new Admission(DefaultContext.of(context), samples));
		this.quietPeriod = quietPeriod;
		this.options = options;
		this.listener = status -> CallListeners.tell(List.of(listener), one -> one.accept(status));
	}

	/** Puts a model, such as a fake, in the place of any of its name. */
	public void replace(TfModel model) {
		this.replacements.put(model.name(), model);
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
	public Optional<ModelLoadException> serve(String name, Path location, ModelOptions given, boolean complete) {
		if (this.replacements.containsKey(name)) {
			return Optional.empty();
		}
		this.discovered.remove(key(name));
		VersionKeeper keeper = keeper(name, location, given);
		keeper.configure(location, given);
		keeper.settle(complete ? Haste.NOW : Haste.START_UP, false);
		return keeper.isServing() ? Optional.empty() : keeper.failure();
	}

	/** Serves the models of a folder that nobody has named, now and as they appear. */
	public void watch(Path folder) {
		ModelFolders.models(folder);
		this.root = folder;
		discover();
		this.discovered.stream()
			.sorted()
			.map(this.keepers::get)
			.filter(Objects::nonNull)
			.forEach(keeper -> keeper.settle(Haste.START_UP, false));
	}

	/** Looks at all folders that often, from now on. Zero means never. */
	@SuppressWarnings("FutureReturnValueIgnored")
	public void poll(Duration interval) {
		if (interval.toMillis() > 0) {
			this.poller.scheduleWithFixedDelay(this::round, interval.toMillis(), interval.toMillis(),
					TimeUnit.MILLISECONDS);
		}
	}

	@Override
	public List<TfModel> models() {
		return Stream
			.concat(this.replacements.values().stream(),
					this.keepers.values().stream().filter(VersionKeeper::isServing).map(keeper -> keeper.model))
			.sorted(Comparator.comparing(TfModel::name))
			.toList();
	}

	@Override
	public TfModel model(String name) {
		VersionKeeper keeper = this.keepers.get(key(name));
		TfModel model = (keeper != null && keeper.isServing()) ? keeper.model : this.replacements.get(name);
		if (model == null) {
			String reason = Stream.ofNullable(keeper)
				.flatMap(known -> known.board.list().stream())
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
	public synchronized TfModel load(String name, Path location) {
		if (models().stream().anyMatch(model -> model.name().equals(key(name)))) {
			throw new ConfigurationException("A model named '" + name + "' is served already.",
					"Give the new one another name, or put it into that model's folder as a new version.");
		}
		boolean wasUnloaded = Optional.ofNullable(this.keepers.get(key(name)))
			.filter(VersionKeeper::isUnloaded)
			.isPresent();
		Optional<ModelLoadException> failure = serve(name, location, options(name), true);
		if (failure.isPresent()) {
			unload(name);
			// Beans may still hold a model that was unloaded. Any other name is free
			// again.
			if (!wasUnloaded) {
				this.keepers.remove(key(name));
			}
			throw failure.get();
		}
		return model(name);
	}

	@Override
	public TfModel reload(String name) {
		discover();
		if (!this.replacements.containsKey(name)) {
			VersionKeeper keeper = existing(name);
			keeper.settle(Haste.START_UP, true);
			Optional<ModelLoadException> failure = keeper.failure();
			if (failure.isPresent()) {
				throw failure.get();
			}
		}
		return model(name);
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
			.concat(this.keepers.values().stream().flatMap(keeper -> keeper.board.list().stream()),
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
			.concat(Stream.ofNullable(this.rootFault), this.keepers.values()
				.stream()
				.flatMap(keeper -> keeper.fault().map(fault -> "Model '" + keeper.name + "': " + fault).stream()))
			.toList();
	}

	/** Stops polling. The context frees the versions, once their calls have ended. */
	@Override
	public void close() {
		this.poller.shutdown();
	}

	/** Finder and a URL may spell one accent in two ways. */
	private static String key(String name) {
		return Normalizer.normalize(name, Normalizer.Form.NFC);
	}

	private VersionKeeper keeper(String name, Path location, ModelOptions given) {
		return this.keepers.computeIfAbsent(key(name),
				key -> new VersionKeeper(key, location, given, this.loader, this.quietPeriod, this.listener));
	}

	private VersionKeeper existing(String name) {
		VersionKeeper keeper = this.keepers.get(key(name));
		if (keeper == null) {
			throw new UnknownNameException("There is no model '" + name + "'.", this.keepers.keySet());
		}
		return keeper;
	}

	private void round() {
		List<Runnable> steps = new ArrayList<>(List.of(this::discover));
		this.keepers.values().forEach(keeper -> steps.add(() -> keeper.round(Haste.POLL, false)));
		for (Runnable step : steps) {
			try {
				if (!this.poller.isShutdown()) {
					step.run();
				}
			}
			catch (RuntimeException | Error unexpected) {
				LOG.log(Level.ERROR, "Polling the models' folders failed, and will be tried again", unexpected);
			}
		}
	}

	private void discover() {
		Path folder = this.root;
		if (folder == null) {
			return;
		}
		try {
			Map<String, Path> present = ModelFolders.models(folder);
			this.rootFault = null;
			present.forEach((name, location) -> {
				if (!this.keepers.containsKey(name) && !this.replacements.containsKey(name)) {
					this.discovered.add(name);
					keeper(name, location, options(name));
				}
			});
			this.keepers.values()
				.removeIf(keeper -> !present.containsKey(keeper.name) && !keeper.isServing() && !keeper.isUnloaded()
						&& this.discovered.remove(keeper.name));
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
