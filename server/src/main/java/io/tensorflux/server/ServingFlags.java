package io.tensorflux.server;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import org.springframework.boot.ApplicationArguments;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.CommandLinePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;

import io.tensorflux.ConfigurationException;
import io.tensorflux.server.internal.proto.BatchingParameters;

/**
 * Turns TF Serving's flags, variables and batching file into our properties, and warns of
 * the rest.
 */
final class ServingFlags implements ApplicationContextInitializer<ConfigurableApplicationContext> {

	static final String CONFIG_FILE = "model_config_file";

	static final String CONFIG_POLL = "model_config_file_poll_wait_seconds";

	/**
	 * Names the model that the flags or variables give, for which the server waits as TF
	 * Serving does.
	 */
	static final String FLAGGED_MODEL = "tensorflux-server.flagged-model";

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private static final long UPSTREAM_BATCH_SIZE = 1000;

	private final ApplicationArguments arguments;

	private final Set<String> read = new HashSet<>(Set.of(CONFIG_FILE, CONFIG_POLL, "debug", "trace"));

	private final Map<String, Object> properties = new LinkedHashMap<>();

	private boolean namesModels = true;

	ServingFlags(ApplicationArguments arguments) {
		this.arguments = arguments;
	}

	/**
	 * Returns the flags for checking one folder, which serves none of the models that
	 * they name.
	 */
	static ServingFlags forCheck(ApplicationArguments arguments) {
		ServingFlags flags = new ServingFlags(arguments);
		flags.namesModels = false;
		return flags;
	}

	@Override
	public void initialize(ConfigurableApplicationContext context) {
		ConfigurableEnvironment environment = context.getEnvironment();
		if (this.namesModels) {
			model(environment);
		}
		// A value that is no port is ignored with a warning, as an unknown flag is.
		flag("port").filter(port -> port.matches("\\d{1,5}") && Integer.parseInt(port) < 65_536)
			.ifPresentOrElse(port -> this.properties.put("spring.grpc.server.port", port),
					() -> this.read.remove("port"));
		flag("rest_api_port").ifPresent(port -> this.properties.put("server.port", port));
		flag("rest_api_timeout_in_ms").ifPresent(millis -> List.of("web", "session")
			.forEach(part -> this.properties.put("tensorflux." + part + ".timeout", millis + "ms")));
		flag("file_system_poll_wait_seconds").ifPresent(seconds -> List.of("repository", "storage")
			.forEach(part -> this.properties.put("tensorflux." + part + ".poll-interval", seconds + "s")));
		flag("enable_model_warmup").ifPresent(on -> this.properties.put("tensorflux.repository.warmup-requests", on));
		flag("saved_model_tags").ifPresent(tags -> this.properties.put("tensorflux.repository.tags", tags));
		flag("enable_batching").ifPresent(on -> this.properties.put("tensorflux.batching.enabled", on));
		flag("batching_parameters_file").ifPresent(file -> batching(ServingConfig.batching(Path.of(file))));
		Stream
			.concat(this.arguments.getOptionNames()
				.stream()
				.filter(name -> !name.contains(".") && !this.read.contains(name))
				.sorted()
				.map(name -> "--" + name), this.arguments.getNonOptionArgs().stream())
			.forEach(name -> LOG.log(Level.WARNING, "The flag " + name + " is not honoured, and is ignored."));
		PropertySource<?> flags = new MapPropertySource("TF Serving's flags", this.properties);
		if (environment.getPropertySources().contains(CommandLinePropertySource.COMMAND_LINE_PROPERTY_SOURCE_NAME)) {
			environment.getPropertySources()
				.addAfter(CommandLinePropertySource.COMMAND_LINE_PROPERTY_SOURCE_NAME, flags);
		}
		else {
			environment.getPropertySources().addFirst(flags);
		}
	}

	/**
	 * As in TF Serving's image, the variable is the folder above the model's, and the
	 * flag the model's own.
	 */
	private void model(ConfigurableEnvironment environment) {
		Map<String, Object> variables = environment.getSystemEnvironment();
		Optional<String> variableName = Optional.ofNullable((String) variables.get("MODEL_NAME"));
		Optional<String> variablePath = Optional.ofNullable((String) variables.get("MODEL_BASE_PATH"));
		boolean byVariables = variableName.isPresent() || variablePath.isPresent();
		String name = flag("model_name").orElse(variableName.orElse(byVariables ? "model" : "default"));
		Optional<String> path = flag("model_base_path").or(() -> byVariables
				? Optional.of(variablePath.orElse("/models") + "/" + variableName.orElse("model")) : Optional.empty());
		if (!environment.getProperty(CONFIG_FILE, "").isBlank()) {
			path.ifPresent(ignored -> LOG.log(Level.WARNING,
					"With --model_config_file, model_name and model_base_path are ignored."));
		}
		else if (path.isPresent()) {
			this.properties.put("tensorflux.models[" + name + "].location", path.get());
			this.properties.put(FLAGGED_MODEL, name);
		}
		else if (flag("model_name").isPresent()) {
			throw new ConfigurationException("--model_name is given without --model_base_path.",
					"Add the folder that holds the model's versions.");
		}
	}

	private void batching(BatchingParameters settings) {
		long rows = settings.hasMaxBatchSize() ? settings.getMaxBatchSize().getValue() : UPSTREAM_BATCH_SIZE;
		rows = settings.hasMaxExecutionBatchSize() ? settings.getMaxExecutionBatchSize().getValue() : rows;
		this.properties.put("tensorflux.batching.max-rows", Math.min(Integer.MAX_VALUE, rows));
		if (settings.hasMaxEnqueuedBatches()) {
			this.properties.put("tensorflux.batching.max-queued-rows",
					(int) ((double) settings.getMaxEnqueuedBatches().getValue() * rows));
		}
	}

	/**
	 * A flag without a value is true, and one with an empty value is unset, as in TF
	 * Serving.
	 */
	private Optional<String> flag(String name) {
		this.read.add(name);
		return Optional.ofNullable(this.arguments.getOptionValues(name))
			.map(values -> values.isEmpty() ? "true" : values.get(values.size() - 1))
			.filter(value -> !value.isEmpty());
	}

}
