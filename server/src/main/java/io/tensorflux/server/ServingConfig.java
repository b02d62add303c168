package io.tensorflux.server;

import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import org.apache.commons.io.IOUtils;

import io.tensorflux.ConfigurationException;
import io.tensorflux.codecs.spi.Utf8;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.server.internal.proto.BatchingParameters;
import io.tensorflux.server.internal.proto.ModelConfig;
import io.tensorflux.server.internal.proto.ModelServerConfig;
import io.tensorflux.server.internal.proto.ModelType;
import io.tensorflux.server.internal.proto.VersionPolicy;

/** Reads TF Serving's text files, and warns of each setting that we do not honour. */
final class ServingConfig {

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private static final Set<String> IGNORED = Set.of("logging_config", "batch_timeout_micros", "num_batch_threads",
			"thread_pool_name", "allowed_batch_sizes", "pad_variable_length_inputs");

	private ServingConfig() {
	}

	static BatchingParameters batching(Path file) {
		return parse(file, read(file), BatchingParameters.newBuilder(), true).build();
	}

	/** Returns the listed models. Unless it is lenient, an unknown field is a mistake. */
	static Map<String, ModelConfig> models(Object file, String text, boolean lenient) {
		ModelServerConfig root = parse(file, text, ModelServerConfig.newBuilder(), lenient).build();
		if (!root.hasModelConfigList()) {
			throw mistake(file, "it has no model_config_list");
		}
		Map<String, ModelConfig> models = new LinkedHashMap<>();
		for (ModelConfig config : root.getModelConfigList().getConfigList()) {
			warn(file, config);
			String name = config.getName();
			if (name.isEmpty() || config.getBasePath().isEmpty()
					|| !Set.of("", "tensorflow").contains(config.getModelPlatform())
					|| config.getModelType() == ModelType.OTHER) {
				throw mistake(file,
						"the model '" + name + "' needs a name, a base_path and the model_platform tensorflow");
			}
			if (models.put(name, config) != null) {
				throw mistake(file, "the model '" + name + "' is listed twice");
			}
		}
		return models;
	}

	static String read(Path file) {
		try (InputStream in = Files.newInputStream(file)) {
			return IOUtils.toString(Utf8.reader(in));
		}
		catch (IOException failure) {
			throw new ConfigurationException("The file " + file + " cannot be read as UTF-8 text: " + failure,
					"Check its path, its permissions and how it was saved.", failure);
		}
	}

	/** Adds a model's config to its properties, which alone give splits and admission. */
	static ModelOptions options(ModelConfig config, ModelOptions properties) {
		VersionPolicy policy = config.getModelVersionPolicy();
		Set<Long> specific = Set.copyOf(policy.getSpecific().getVersionsList());
		int latest = specific.isEmpty() ? Math.max(1, policy.getLatest().getNumVersions()) : 0;
		Map<String, Long> labels = new HashMap<>(properties.labels());
		labels.putAll(config.getVersionLabelsMap());
		return new ModelOptions(policy.hasAll() ? Integer.MAX_VALUE : latest, specific, labels, properties.split(),
				properties.admission(), properties.compatibility());
	}

	/** When lenient, protobuf's parser itself warns of each unknown field. */
	private static <B extends Message.Builder> B parse(Object file, String text, B message, boolean lenient) {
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
		return message;
	}

	private static void warn(Object file, Message message) {
		for (FieldDescriptor field : message.getAllFields().keySet()) {
			if (IGNORED.contains(field.getName())) {
				LOG.log(Level.WARNING,
						"The setting " + field.getName() + " in " + file + " is not honoured, and is ignored.");
			}
		}
	}

	private static ConfigurationException mistake(Object file, String problem) {
		return new ConfigurationException("The config " + file + " is not valid: " + problem.replaceFirst("\\.?$", "."),
				"Write it in protobuf's text format, as for TF Serving, and not as JSON or YAML.");
	}

}
