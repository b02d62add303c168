package io.tensorflux.server;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import org.springframework.core.env.Environment;

import io.tensorflux.ModelLoadException;
import io.tensorflux.internal.call.Daemons;
import io.tensorflux.internal.repository.DefaultModelRepository;

/** Serves the models of {@code --model_config_file}, and follows the file if asked to. */
final class ModelConfigFile implements AutoCloseable {

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private final ScheduledExecutorService poller = Executors
		.newSingleThreadScheduledExecutor(Daemons.named("tensorflux-config"));

	private final DefaultModelRepository repository;

	private Map<String, ServingConfig.Model> served = Map.of();

	private String text = "\0";

	private String complaint = "";

	/** A model that the file names at start-up must load. */
	@SuppressWarnings("FutureReturnValueIgnored")
	ModelConfigFile(DefaultModelRepository repository, Environment environment) {
		this.repository = repository;
		String file = environment.getProperty(ServingFlags.CONFIG_FILE);
		if (file == null) {
			return;
		}
		apply(Path.of(file), failure -> {
			throw failure;
		});
		long seconds = environment.getProperty(ServingFlags.CONFIG_POLL, Long.class, 0L);
		if (seconds > 0) {
			this.poller.scheduleWithFixedDelay(() -> poll(Path.of(file)), seconds, seconds, TimeUnit.SECONDS);
		}
	}

	@Override
	public void close() {
		this.poller.shutdown();
	}

	private void poll(Path file) {
		try {
			apply(file, failure -> LOG.log(Level.ERROR, failure.getMessage()));
			this.complaint = "";
		}
		catch (RuntimeException failure) {
			if (!this.complaint.equals(failure.getMessage())) {
				this.complaint = String.valueOf(failure.getMessage());
				LOG.log(Level.ERROR, "The models stay as they were. " + this.complaint);
			}
		}
	}

	private void apply(Path file, Consumer<ModelLoadException> notServed) {
		String present = ServingConfig.read(file);
		if (present.equals(this.text)) {
			return;
		}
		Map<String, ServingConfig.Model> models = ServingConfig.models(file, present, this.repository::options);
		models.forEach((name, model) -> {
			if (!model.equals(this.served.get(name))) {
				this.repository.serve(name, model.location(), model.options(), false).ifPresent(notServed);
			}
		});
		this.served.keySet().stream().filter(name -> !models.containsKey(name)).forEach(this.repository::unload);
		this.served = models;
		this.text = present;
	}

}
