package io.tensorflux.server;

import java.io.ByteArrayInputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.springframework.beans.factory.InitializingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

import io.tensorflux.ConfigurationException;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.grpc.spi.GrpcServices.ConfigReloader;
import io.tensorflux.repository.spi.ExternalModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.server.internal.proto.ModelConfig;

/**
 * Serves the models of {@code --model_config_file}, and follows the file if asked to, or
 * a config that a client sends.
 */
@Configuration(proxyBeanMethods = false)
final class ModelConfigFile {

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private final Optional<String> file;

	private final long pollSeconds;

	private final ModelSources sources;

	/** The model of {@code --model_name}. A config that leaves it out unloads it. */
	private final Set<String> flagged = new HashSet<>();

	private Map<String, ModelConfig> models;

	/** What was last read. Each text is acted on only once. */
	private String text;

	ModelConfigFile(Environment environment, ModelSources sources) {
		this.sources = sources;
		this.file = Optional.ofNullable(environment.getProperty(ServingFlags.CONFIG_FILE))
			.filter(name -> !name.isBlank());
		this.pollSeconds = environment.getProperty(ServingFlags.CONFIG_POLL, Long.class, 0L);
		this.text = this.file.map(this::read).orElse("");
		this.models = this.file.map(path -> ServingConfig.models(shown(path), this.text)).orElse(Map.of());
		Optional.ofNullable(environment.getProperty(ServingFlags.FLAGGED_MODEL)).ifPresent(this.flagged::add);
	}

	@Bean
	synchronized ExternalModels configuredModels() {
		return new ExternalModels(this.models.keySet(), Set.copyOf(this.flagged));
	}

	@Bean
	InitializingBean serveConfiguredModels(ModelRepository repository) {
		return () -> start((ManagedRepository) repository);
	}

	/** A model that the file names at start-up must load, unless it has yet to arrive. */
	private synchronized void start(ManagedRepository repository) {
		this.models.forEach((name, model) -> serve(repository, name, model)
			.ifPresent(failure -> ExternalModels.waitOrThrow(this.sources.model(model.getBasePath()), failure)));
		this.file
			.ifPresent(path -> repository.poll(Duration.ofSeconds(this.pollSeconds), () -> poll(repository, path)));
	}

	@Bean
	ConfigReloader configReloader(ModelRepository repository) {
		return config -> {
			try {
				Map<String, ModelConfig> wanted = ServingConfig.models("of the request", config);
				List<ModelLoadException> failures = follow((ManagedRepository) repository, wanted);
				if (!failures.isEmpty()) {
					throw failures.get(0);
				}
			}
			catch (ConfigurationException invalid) {
				throw new InvalidInputException(invalid.problem(), "");
			}
		};
	}

	private Optional<ModelLoadException> serve(ManagedRepository repository, String name, ModelConfig model) {
		return repository.serve(name, this.sources.model(model.getBasePath()),
				ServingConfig.options(model, repository.options(name)), false);
	}

	private String read(String path) {
		return ModelSources.isRemote(path)
				? ServingConfig.read(shown(path), () -> new ByteArrayInputStream(this.sources.read(path)))
				: ServingConfig.read(Path.of(path));
	}

	/** A URL may hold a password or a signature. */
	private static String shown(String path) {
		return ModelSources.isRemote(path) ? "of --" + ServingFlags.CONFIG_FILE : path;
	}

	private void poll(ManagedRepository repository, String path) {
		String earlier = this.text;
		this.text = read(path);
		if (!this.text.equals(earlier)) {
			follow(repository, ServingConfig.models(shown(path), this.text))
				.forEach(failure -> LOG.log(Level.ERROR, failure.getMessage()));
		}
	}

	/** Returns why models could not be served. Their folders are watched all the same. */
	private synchronized List<ModelLoadException> follow(ManagedRepository repository,
			Map<String, ModelConfig> wanted) {
		List<ModelLoadException> failures = new ArrayList<>();
		Set<String> serving = repository.models().stream().map(TfModel::name).collect(Collectors.toSet());
		wanted.forEach((name, model) -> {
			if (!model.equals(this.models.get(name)) || !serving.contains(name)) {
				serve(repository, name, model).ifPresent(failures::add);
			}
		});
		Stream.concat(this.models.keySet().stream(), this.flagged.stream())
			.filter(name -> !wanted.containsKey(name))
			.forEach(repository::unload);
		this.flagged.clear();
		this.models = wanted;
		return failures;
	}

}
