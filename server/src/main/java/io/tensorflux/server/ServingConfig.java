package io.tensorflux.server;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

import com.google.protobuf.DescriptorProtos;
import com.google.protobuf.Descriptors;
import com.google.protobuf.DynamicMessage;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import org.springframework.core.io.ClassPathResource;

import io.tensorflux.ConfigurationException;
import io.tensorflux.internal.admission.AdmissionOptions;
import io.tensorflux.internal.repository.ModelOptions;

/**
 * Reads TF Serving's text files with protobuf's own parser, and warns of each setting
 * that we do not honour.
 */
final class ServingConfig {

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private static final Set<String> BATCHING = Set.of("max_batch_size", "max_execution_batch_size",
			"max_enqueued_batches");

	private static final Set<String> IGNORED = Set.of("logging_config", "batch_timeout_micros", "num_batch_threads",
			"thread_pool_name", "allowed_batch_sizes", "pad_variable_length_inputs");

	private static final Descriptors.FileDescriptor SCHEMA = schema();

	private ServingConfig() {
	}

	/** Returns the batching settings that we honour. */
	static Map<String, Long> batching(Path file) {
		Map<String, Long> settings = new HashMap<>();
		parse(file, read(file), "BatchingParameters", true).getAllFields().forEach((field, value) -> {
			if (BATCHING.contains(field.getName())) {
				settings.put(field.getName(), (Long) get((Message) value, "value"));
			}
		});
		return settings;
	}

	/**
	 * Returns the models that the text lists. Unless it is lenient, an unknown field is a
	 * mistake.
	 */
	static Map<String, Model> models(Path file, String text, boolean lenient) {
		Message root = parse(file, text, "ModelServerConfig", lenient);
		if (root.getAllFields().isEmpty()) {
			throw mistake(file, "it has no model_config_list");
		}
		Map<String, Model> models = new LinkedHashMap<>();
		for (Message config : messages((Message) get(root, "model_config_list"), "config")) {
			warn(file, config);
			String name = (String) get(config, "name");
			String path = (String) get(config, "base_path");
			if (name.isEmpty() || path.isEmpty() || !Set.of("", "tensorflow").contains(get(config, "model_platform"))) {
				throw mistake(file,
						"the model '" + name + "' needs a name, a base_path and the model_platform tensorflow");
			}
			if (models.put(name, new Model(Path.of(path), options(config))) != null) {
				throw mistake(file, "the model '" + name + "' is listed twice");
			}
		}
		return models;
	}

	static String read(Path file) {
		try {
			return Files.readString(file).replaceFirst("^\uFEFF", "");
		}
		catch (IOException failure) {
			throw new ConfigurationException("The file " + file + " cannot be read as UTF-8 text: " + failure,
					"Check its path, its permissions and how it was saved.", failure);
		}
	}

	private static ModelOptions options(Message config) {
		Message policy = (Message) get(config, "model_version_policy");
		Set<Long> specific = ((List<?>) get((Message) get(policy, "specific"), "versions")).stream()
			.map(Long.class::cast)
			.collect(Collectors.toSet());
		int latest = specific.isEmpty() ? Math.max(1, (Integer) get((Message) get(policy, "latest"), "num_versions"))
				: 0;
		boolean all = policy.hasField(policy.getDescriptorForType().findFieldByName("all"));
		Map<String, Long> labels = new HashMap<>();
		messages(config, "version_labels")
			.forEach(label -> labels.put((String) get(label, "key"), (Long) get(label, "value")));
		return new ModelOptions(all ? Integer.MAX_VALUE : latest, specific, labels, Map.of(),
				AdmissionOptions.DEFAULTS);
	}

	/** The parser itself names each field that the schema lacks, in a warning. */
	private static Message parse(Path file, String text, String type, boolean lenient) {
		DynamicMessage.Builder message = DynamicMessage.newBuilder(SCHEMA.findMessageTypeByName(type));
		try {
			TextFormat.Parser.newBuilder()
				.setAllowUnknownFields(lenient)
				.setSingularOverwritePolicy(TextFormat.Parser.SingularOverwritePolicy.FORBID_SINGULAR_OVERWRITES)
				.build()
				.merge(text, message);
		}
		catch (TextFormat.ParseException malformed) {
			throw mistake(file, "at " + malformed.getMessage());
		}
		warn(file, message.build());
		return message.build();
	}

	private static void warn(Path file, Message message) {
		message.getAllFields()
			.keySet()
			.stream()
			.map(Descriptors.FieldDescriptor::getName)
			.filter(IGNORED::contains)
			.forEach(name -> LOG.log(Level.WARNING,
					"The setting " + name + " in " + file + " is not honoured, and is ignored."));
	}

	private static Object get(Message message, String field) {
		return message.getField(message.getDescriptorForType().findFieldByName(field));
	}

	private static List<Message> messages(Message message, String field) {
		return ((List<?>) get(message, field)).stream().map(Message.class::cast).toList();
	}

	private static ConfigurationException mistake(Path file, String problem) {
		return new ConfigurationException("The file " + file + " is not valid: " + problem.replaceFirst("\\.?$", "."),
				"Write it in protobuf's text format, as for TF Serving, and not as JSON or YAML.");
	}

	private static Descriptors.FileDescriptor schema() {
		try {
			String text = new ClassPathResource("serving-config.textproto", ServingConfig.class)
				.getContentAsString(StandardCharsets.UTF_8);
			return Descriptors.FileDescriptor.buildFrom(
					TextFormat.parse(text, DescriptorProtos.FileDescriptorProto.class),
					new Descriptors.FileDescriptor[0]);
		}
		catch (IOException | Descriptors.DescriptorValidationException broken) {
			throw new IllegalStateException(broken);
		}
	}

	/** One model of a config file. */
	record Model(Path location, ModelOptions options) {

		/**
		 * The properties give what the file cannot: a split, further labels, and how
		 * strict admission is.
		 */
		ModelOptions over(ModelOptions properties) {
			Map<String, Long> labels = new HashMap<>(properties.labels());
			labels.putAll(this.options.labels());
			return new ModelOptions(this.options.latest(), this.options.versions(), labels, properties.split(),
					properties.admission());
		}
	}

}
