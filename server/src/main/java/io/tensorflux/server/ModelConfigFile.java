package io.tensorflux.server;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

import org.springframework.core.env.Environment;

import io.tensorflux.ModelLoadException;
import io.tensorflux.serving.spi.repository.DefaultModelRepository;
import io.tensorflux.serving.spi.repository.ExternalModels;
import io.tensorflux.spi.DaemonThreads;

/** Serves the models of {@code --model_config_file}, and follows the file if asked to. */
final class ModelConfigFile implements AutoCloseable {

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private final ScheduledExecutorService poller = Executors
		.newSingleThreadScheduledExecutor(DaemonThreads.named("tensorflux-config"));

	private final Optional<Path> file;

	private final long pollSeconds;

	private Map<String, ServingConfig.Model> models;

	/**
	 * What was last read, or nothing if that failed. Each text is acted on, or complained
	 * of, once.
	 */
	private String text;

	ModelConfigFile(Environment environment) {
		this.file = Optional.ofNullable(environment.getProperty(ServingFlags.CONFIG_FILE))
			.filter(name -> !name.isBlank())
			.map(Path::of);
		this.pollSeconds = environment.getProperty(ServingFlags.CONFIG_POLL, Long.class, 0L);
		this.text = this.file.map(ServingConfig::read).orElse("");
		this.models = this.file.map(path -> ServingConfig.models(path, this.text, true)).orElse(Map.of());
	}

	Set<String> names() {
		return this.models.keySet();
	}

	/** A model that the file names at start-up must load, unless it has yet to arrive. */
	@SuppressWarnings("FutureReturnValueIgnored")
	void serve(DefaultModelRepository repository) {
		this.models.forEach((name, model) -> serve(repository, name, model)
			.ifPresent(failure -> ExternalModels.waitOrThrow(model.location(), failure)));
		this.file.filter(path -> this.pollSeconds > 0)
			.ifPresent(path -> this.poller.scheduleWithFixedDelay(() -> poll(repository, path), this.pollSeconds,
					this.pollSeconds, TimeUnit.SECONDS));
	}

	@Override
	public void close() {
		this.poller.shutdown();
	}

	private static Optional<ModelLoadException> serve(DefaultModelRepository repository, String name,
			ServingConfig.Model model) {
		return repository.serve(name, model.location(), model.over(repository.options(name)), false);
	}

	/** Here an unknown field is a mistake: a misspelt one could unload a model. */
	private void poll(DefaultModelRepository repository, Path path) {
		String earlier = this.text;
		try {
			this.text = "";
			this.text = ServingConfig.read(path);
			if (!this.text.equals(earlier)) {
				Map<String, ServingConfig.Model> wanted = ServingConfig.models(path, this.text, false);
				wanted.forEach((name, model) -> {
					if (!model.equals(this.models.get(name))) {
						serve(repository, name, model).ifPresent(failure -> LOG.log(Level.ERROR, failure.getMessage()));
					}
				});
				this.models.keySet().stream().filter(name -> !wanted.containsKey(name)).forEach(repository::unload);
				this.models = wanted;
			}
		}
		catch (RuntimeException failure) {
			if (!this.text.equals(earlier)) {
				LOG.log(Level.ERROR, "The models stay as they were. " + failure.getMessage());
			}
		}
	}

}
