package io.tensorflux.protocol.internal;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.IntNode;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.serving.spi.batch.BatchOptions;

/**
 * Triton's model configuration, as it is sent with a load. A setting that would be
 * ignored is refused by name. Without a configuration, a model goes back to its
 * properties.
 */
final class TritonConfig {

	private static final List<String> TENSOR_KEYS = List.of("name", "data_type", "dims", "optional");

	private final String model;

	private final List<String> tensorNames = new ArrayList<>();

	/** What the settings platform and backend say. */
	private final Map<String, String> platformNames = new TreeMap<>();

	private UnaryOperator<ModelOptions> versions = UnaryOperator.identity();

	private int maxRows;

	private boolean mergeCallers;

	TritonConfig(String model, Map<String, @Nullable String> parameters) {
		this.model = model;
		parameters.forEach((name, text) -> {
			require(name.equals("config") && text != null, "The load parameter " + name);
			try {
				JsonNode config = JsonMapper.shared().readTree(text);
				require(config.isObject(), "A config that is no JSON object");
				fields(config).forEach(this::setting);
			}
			catch (JacksonException malformed) {
				throw new InvalidInputException(
						"The config is no JSON object: " + ErrorText.shorten(JsonBody.reason(malformed)),
						"Send nothing, or {\"parameters\": {\"config\": \"{...}\"}}.");
			}
		});
	}

	UnaryOperator<ModelOptions> versions() {
		return this.versions;
	}

	BatchOptions batching(BatchOptions own) {
		return new BatchOptions(own.mergeCallers() || this.mergeCallers,
				(this.maxRows > 0) ? this.maxRows : own.maxRows(), own.maxBytes(), own.maxQueuedRows(),
				own.independentRows(), own.deadline(), own.padding());
	}

	/** Throws if the configuration is for another format than the model's. */
	void requirePlatform(Supplier<TritonPlatform> platform) {
		this.platformNames.forEach(
				(name, text) -> require(text.isEmpty() || platform.get().isCalled(text), "The " + name + " " + text));
	}

	/** Throws if the configuration lists an input or output that the signature lacks. */
	void requireTensors(Supplier<FunctionSignature> signature) {
		for (String name : this.tensorNames) {
			if (OpenInferenceModels.tensors(signature.get()).noneMatch(spec -> spec.name().equals(name))) {
				throw new InvalidInputException(
						"The config lists '" + ErrorText.shorten(name) + "', which the model lacks.",
						"Its signature is " + signature.get() + ".");
			}
		}
	}

	private void setting(String name, JsonNode value) {
		String subject = "The setting " + name;
		String text = value.stringValue("");
		switch (name) {
			case "name" -> require(text.equals(this.model), "Another name than the model's");
			case "platform", "backend" -> {
				require(text.isEmpty() || Stream.of(TritonPlatform.values()).anyMatch(known -> known.isCalled(text)),
						"The " + name + " " + text);
				this.platformNames.put(name, text);
			}
			case "max_batch_size" -> this.maxRows = (int) Math.min(Integer.MAX_VALUE, number(name, value));
			case "dynamic_batching" -> {
				fields(value).keySet().forEach(inner -> require(false, subject + "." + inner));
				this.mergeCallers = true;
			}
			case "version_policy" -> fields(value).forEach(this::versionPolicy);
			case "input", "output" -> value.forEach(tensor -> fields(tensor).forEach((key, given) -> {
				require(TENSOR_KEYS.contains(key) || "".equals(given.stringValue(null)), subject + "." + key);
				if (key.equals("name")) {
					this.tensorNames.add(given.stringValue(""));
				}
			}));
			default -> require(false, subject);
		}
	}

	private void versionPolicy(String kind, JsonNode value) {
		JsonNode count = fields(value).getOrDefault("num_versions", IntNode.valueOf(1));
		int latest = switch (kind) {
			case "all" -> Integer.MAX_VALUE;
			case "latest" -> (int) Math.max(1, Math.min(Integer.MAX_VALUE, number("num_versions", count)));
			default -> 0;
		};
		Set<Long> specific = new HashSet<>();
		value.path("versions").forEach(version -> specific.add(number("versions", version)));
		require(latest > 0 || (kind.equals("specific") && !specific.isEmpty()),
				"The version_policy " + kind + " without versions");
		this.versions = own -> own.withVersions(latest, specific);
	}

	/** Protobuf's JSON may write a long as text. */
	private static long number(String name, JsonNode value) {
		return ModelFolders.versionNumber(value.canConvertToLong() ? "" + value.longValue() : value.stringValue(""))
			.orElseThrow(() -> new InvalidInputException("The setting " + name + " is no whole number of zero or more.",
					""));
	}

	/** Protobuf's JSON may write a field's name in camel case. */
	private static Map<String, JsonNode> fields(JsonNode object) {
		Map<String, JsonNode> fields = new TreeMap<>();
		object.forEachEntry(
				(name, value) -> fields.put(name.replaceAll("([A-Z])", "_$1").toLowerCase(Locale.ROOT), value));
		return fields;
	}

	private static void require(boolean honoured, String subject) {
		if (!honoured) {
			throw new InvalidInputException(ErrorText.shorten(subject) + " cannot be honoured.",
					"Leave it out. A config may set version_policy, max_batch_size and an empty dynamic_batching.");
		}
	}

}
