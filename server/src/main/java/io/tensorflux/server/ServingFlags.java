package io.tensorflux.server;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.CommandLinePropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;

import io.tensorflux.ConfigurationException;
import io.tensorflux.server.internal.proto.BatchingParameters;

/** Turns TF Serving's flags, variables and batching file into our properties. */
final class ServingFlags implements ApplicationContextInitializer<ConfigurableApplicationContext> {

	static final String CONFIG_FILE = "model_config_file";

	static final String CONFIG_POLL = "model_config_file_poll_wait_seconds";

	/** Names the model of the flags or variables. As in TF Serving, it is waited for. */
	static final String FLAGGED_MODEL = "tensorflux-server.flagged-model";

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private static final long UPSTREAM_BATCH_SIZE = 1000;

	/** The flags that only set properties, with what their values become. */
	private static final Map<String, Map<String, String>> TRANSLATED = Map.of("port",
			Map.of("spring.grpc.server.port", "%s"), "rest_api_port", Map.of("server.port", "%s"),
			"rest_api_timeout_in_ms", Map.of("tensorflux.web.timeout", "%sms", "tensorflux.session.timeout", "%sms"),
			"file_system_poll_wait_seconds",
			Map.of("tensorflux.repository.poll-interval", "%ss", "tensorflux.storage.poll-interval", "%ss"),
			"enable_model_warmup", Map.of("tensorflux.repository.warmup-requests", "%s"), "saved_model_tags",
			Map.of("tensorflux.repository.tags", "%s"), "enable_batching", Map.of("tensorflux.batching.enabled", "%s"));

	private static final Set<String> OTHERS = Set.of("model_name", "model_base_path", "batching_parameters_file",
			CONFIG_FILE, CONFIG_POLL, "ssl_config_file", "use_alts_credentials", "grpc_socket_path", "debug", "trace");

	private static final Set<String> SWITCHES = Set.of("enable_batching", "enable_model_warmup", "use_alts_credentials",
			"debug", "trace");

	/** TF Serving's flags that only tune it, so that a command line may keep them. */
	private static final Set<String> IGNORED = Set.of("allow_version_labels_for_unavailable_models",
			"enable_grpc_healthcheck_service", "enable_per_model_batching_parameters", "enable_profiler",
			"enable_serialization_as_tensor_content", "enable_signature_method_name_check", "flush_filesystem_caches",
			"grpc_channel_arguments", "grpc_max_threads", "load_retry_interval_micros", "max_num_load_retries",
			"mixed_precision", "monitoring_config_file", "num_load_threads", "num_request_iterations_for_warmup",
			"num_tflite_interpreters_per_pool", "num_tflite_pools", "num_unload_threads",
			"per_process_gpu_memory_fraction", "platform_config_file", "prefer_tflite_model",
			"remove_unused_fields_from_bundle_metagraph", "rest_api_enable_cors_support", "rest_api_num_threads",
			"skip_initialize_tpu", "tensorflow_inter_op_parallelism", "tensorflow_intra_op_parallelism",
			"tensorflow_session_config_file", "tensorflow_session_parallelism", "thread_pool_factory_config_file",
			"xla_cpu_compilation_enabled", "xla_gpu_compilation_enabled");

	private final ApplicationArguments arguments;

	private final boolean servesModels;

	private final Map<String, Object> properties = new LinkedHashMap<>();

	/** A command serves none of the models that the flags and variables name. */
	ServingFlags(String[] arguments, boolean servesModels) {
		this.arguments = new DefaultApplicationArguments(arguments);
		this.servesModels = servesModels;
	}

	/** Returns the names of all flags that are no properties. */
	static List<String> names() {
		return Stream.of(TRANSLATED.keySet(), OTHERS, IGNORED).flatMap(Set::stream).sorted().toList();
	}

	/** Returns an argument without its leading dashes and its value. */
	static String nameOf(String argument) {
		return argument.replaceFirst("(?s)=.*", "").replaceFirst("^--?", "");
	}

	/** Tells whether an argument has the form of a property, or is one of our flags. */
	static boolean isSetting(String argument) {
		String name = nameOf(argument);
		return argument.startsWith("--") && (name.contains(".") || names().contains(name));
	}

	/** Tells whether a flag may stand without a value. A property would then be empty. */
	static boolean isSwitch(String name) {
		return SWITCHES.contains(name) || IGNORED.contains(name);
	}

	@Override
	public void initialize(ConfigurableApplicationContext context) {
		ConfigurableEnvironment environment = context.getEnvironment();
		if (this.servesModels) {
			model(environment);
		}
		if (flag("port").filter(port -> !port.matches("\\d{1,5}") || Integer.parseInt(port) > 65_535).isPresent()) {
			throw new ConfigurationException("The value of --port is no port.",
					"Write it as --port=8500, with a number up to 65535, or 0 for any free port.");
		}
		if (flag("grpc_socket_path").isPresent()) {
			throw new ConfigurationException(
					"--grpc_socket_path cannot be honoured, and a port would be open to more callers than that socket.",
					"Remove it, and add --server.address=127.0.0.1 to keep the ports on this machine.");
		}
		TRANSLATED.forEach((name, settings) -> settings.forEach((property, form) -> flag(name)
			.ifPresent(value -> this.properties.put(property, form.formatted(value)))));
		// As in TF Serving, that port of zero turns HTTP off, and is not any free port.
		this.properties.remove("server.port", "0");
		flag("batching_parameters_file").ifPresent(file -> batching(ServingConfig.batching(Path.of(file))));
		IGNORED.stream()
			.filter(name -> flag(name).isPresent())
			.forEach(name -> LOG.log(Level.WARNING, "The flag --" + name + " is not honoured, and is ignored."));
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
	 * Reads which model to serve. As in TF Serving's image, MODEL_BASE_PATH is the folder
	 * above the model's, while --model_base_path is the model's own.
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

	/** As in TF Serving, a flag without a value is true, and an empty one is unset. */
	private Optional<String> flag(String name) {
		return Optional.ofNullable(this.arguments.getOptionValues(name))
			.map(values -> values.isEmpty() ? "true" : values.get(values.size() - 1))
			.filter(value -> !value.isEmpty());
	}

}
