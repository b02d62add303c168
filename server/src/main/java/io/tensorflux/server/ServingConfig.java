package io.tensorflux.server;

import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FieldDescriptor.JavaType;
import com.google.protobuf.Message;
import com.google.protobuf.TextFormat;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOSupplier;

import io.tensorflux.ConfigurationException;
import io.tensorflux.binding.spi.NameMatcher;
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
			"thread_pool_name", "allowed_batch_sizes", "pad_variable_length_inputs", "enable_large_batch_splitting");

	/** How protobuf's parser lists an unknown field. */
	private static final Pattern UNKNOWN_FIELD = Pattern
		.compile("\n(?<line>\\d+):\\d+:\t(?<parent>[\\w.]+)\\.(?<field>\\w+)");

	private ServingConfig() {
	}

	static BatchingParameters batching(Path file) {
		return parse(file, read(file), BatchingParameters.newBuilder()).build();
	}

	/** Returns the listed models. */
	static Map<String, ModelConfig> models(Object file, String text) {
		ModelServerConfig root = parse(file, text, ModelServerConfig.newBuilder()).build();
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
			VersionPolicy policy = config.getModelVersionPolicy();
			if (policy.hasSpecific() && policy.getSpecific().getVersionsCount() == 0) {
				throw mistake(file, "the model '" + name + "' has a specific policy without versions");
			}
			if (models.put(name, config) != null) {
				throw mistake(file, "the model '" + name + "' is listed twice");
			}
		}
		return models;
	}

	static String read(Path file) {
		return read(file, () -> Files.newInputStream(file));
	}

	static String read(Object file, IOSupplier<InputStream> content) {
		try (InputStream in = content.get()) {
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

	/**
	 * An unknown field is a mistake, since a misspelt one could serve the wrong version.
	 */
	static <B extends Message.Builder> B parse(Object file, String text, B message) {
		try {
			TextFormat.Parser.newBuilder()
				.setSingularOverwritePolicy(TextFormat.Parser.SingularOverwritePolicy.FORBID_SINGULAR_OVERWRITES)
				.build()
				.merge(text, message);
		}
		catch (TextFormat.ParseException malformed) {
			Matcher unknown = UNKNOWN_FIELD.matcher(String.valueOf(malformed.getMessage()));
			throw unknown.find() ? unknownField(file, unknown, message.getDescriptorForType())
					: mistake(file, "at " + malformed.getMessage());
		}
		warn(file, message.build());
		return message;
	}

	private static ConfigurationException unknownField(Object file, Matcher found, Descriptor root) {
		String field = found.group("field");
		return new ConfigurationException(
				"The config %s has the unknown field '%s' in line %s.".formatted(file, field, found.group("line")),
				fields(root).filter(known -> known.getContainingType().getFullName().equals(found.group("parent")))
					.map(FieldDescriptor::getName)
					.min(Comparator.comparingInt(known -> NameMatcher.distance(field, known)))
					.map(nearest -> "The nearest name is '" + nearest + "'.")
					.orElse("Remove it."));
	}

	private static Stream<FieldDescriptor> fields(Descriptor message) {
		return message.getFields()
			.stream()
			.flatMap(field -> (field.getJavaType() == JavaType.MESSAGE)
					? Stream.concat(Stream.of(field), fields(field.getMessageType())) : Stream.of(field));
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
