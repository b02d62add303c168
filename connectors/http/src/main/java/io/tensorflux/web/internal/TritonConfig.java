package io.tensorflux.web.internal;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import com.google.protobuf.util.JsonFormat;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.internal.InferJson;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.support.ErrorText;
import io.tensorflux.support.ModelFolders;

/**
 * Triton's model configuration: what we report for a model, and what we honour of one
 * that is sent with a load.
 *
 * @param versions how it changes which versions are served
 * @param batching how it changes the batching
 * @param tensorNames the inputs and outputs that it lists
 */
record TritonConfig(UnaryOperator<ModelOptions> versions, UnaryOperator<BatchOptions> batching,
		List<String> tensorNames) {

	private static final String USAGE = "Send nothing, or {\"parameters\": {\"config\": \"{...}\"}}.";

	private static final String PLATFORM = "tensorflow_savedmodel";

	/**
	 * The shapes leave the batch axis out, as Triton's do when {@code max_batch_size} is
	 * above zero.
	 */
	static Map<String, Object> describe(String name, ServedFunction function, List<Long> servedVersions) {
		FunctionSignature signature = function.signature();
		boolean batched = InferModels.hasBatchAxis(signature);
		Map<String, Object> config = JsonBody.object("name", name, "platform", PLATFORM, "backend", "tensorflow",
				"version_policy", Map.of("specific", Map.of("versions", servedVersions)), "max_batch_size",
				batched ? function.options().maxRows() : 0, "input",
				signature.inputs()
					.stream()
					.map(input -> describe(input, batched, "optional",
							function.inputSpecs().optional().contains(input.name())))
					.toList(),
				"output",
				signature.outputs().stream().map(output -> describe(output, batched, "label_filename", "")).toList());
		if (batched && function.options().mergeCallers()) {
			config.put("dynamic_batching", Map.of());
		}
		return config;
	}

	private static Map<String, Object> describe(TensorSpec spec, boolean batched, String key, Object value) {
		DType type = Objects.requireNonNull(spec.type());
		List<Long> dims = spec.shape().isUnknown() ? List.of(-1L)
				: Arrays.stream(spec.shape().asArray()).skip(batched ? 1 : 0).boxed().toList();
		return JsonBody.object("name", spec.name(), "data_type",
				"TYPE_" + ((type == DType.STRING) ? "STRING" : InferJson.datatype(type)), "dims", dims, key, value);
	}

	/**
	 * Reads the body of a load. Without a configuration, the model goes back to its
	 * properties.
	 */
	static TritonConfig read(@Nullable JsonBody body, String model) {
		Reader reader = new Reader(model);
		if (body != null) {
			body.readObject(USAGE, json -> {
				JsonBody.properties(json, key -> {
					if (key.equals("parameters") && json.currentToken() == JsonToken.START_OBJECT) {
						JsonBody.properties(json, parameter -> reader.parameter(parameter, json));
					}
				});
				return reader;
			});
		}
		return reader.finished();
	}

	/** Collects the settings, and refuses by name each that would be ignored. */
	private static final class Reader {

		private final String model;

		private final List<String> tensorNames = new ArrayList<>();

		private UnaryOperator<ModelOptions> versions = UnaryOperator.identity();

		private int maxRows;

		private boolean mergeCallers;

		Reader(String model) {
			this.model = model;
		}

		TritonConfig finished() {
			return new TritonConfig(this.versions,
					own -> new BatchOptions(own.mergeCallers() || this.mergeCallers,
							(this.maxRows > 0) ? this.maxRows : own.maxRows(), own.maxBytes(), own.maxQueuedRows(),
							own.independentRows(), own.deadline(), own.padding()),
					this.tensorNames);
		}

		void parameter(String name, JsonParser json) {
			require(name.equals("config") && json.currentToken() == JsonToken.VALUE_STRING,
					"The load parameter " + name);
			Struct.Builder config = Struct.newBuilder();
			try {
				JsonFormat.parser().merge(json.getString(), config);
			}
			catch (InvalidProtocolBufferException malformed) {
				throw new InvalidInputException(
						"The config is no JSON object: " + ErrorText.shorten(String.valueOf(malformed.getMessage())),
						USAGE);
			}
			fields(config.build()).forEach(this::setting);
		}

		private void setting(String name, Value value) {
			String subject = "The setting " + name;
			switch (name) {
				case "name" -> require(value.getStringValue().equals(this.model), "Another name than the model's");
				case "platform", "backend" ->
					require(List.of("", "tensorflow", PLATFORM).contains(value.getStringValue()),
							"The " + name + " " + value.getStringValue());
				case "max_batch_size" -> this.maxRows = (int) Math.min(Integer.MAX_VALUE, number(name, value));
				case "dynamic_batching" -> {
					fields(value.getStructValue()).keySet().forEach(inner -> require(false, subject + "." + inner));
					this.mergeCallers = true;
				}
				case "version_policy" -> fields(value.getStructValue()).forEach(this::versionPolicy);
				case "input",
						"output" ->
					value.getListValue()
						.getValuesList()
						.forEach(tensor -> fields(tensor.getStructValue()).forEach((key, given) -> {
							require(List.of("name", "data_type", "dims", "optional").contains(key)
									|| (given.hasStringValue() && given.getStringValue().isEmpty()),
									subject + "." + key);
							if (key.equals("name")) {
								this.tensorNames.add(given.getStringValue());
							}
						}));
				default -> require(false, subject);
			}
		}

		private void versionPolicy(String kind, Value value) {
			Map<String, Value> settings = fields(value.getStructValue());
			int latest = switch (kind) {
				case "all" -> Integer.MAX_VALUE;
				case "latest" ->
					settings.containsKey("num_versions")
							? (int) Math.max(1,
									Math.min(Integer.MAX_VALUE, number("num_versions", settings.get("num_versions"))))
							: 1;
				default -> 0;
			};
			Set<Long> specific = settings.getOrDefault("versions", Value.getDefaultInstance())
				.getListValue()
				.getValuesList()
				.stream()
				.map(version -> number("versions", version))
				.collect(Collectors.toSet());
			require(latest > 0 || (kind.equals("specific") && !specific.isEmpty()),
					"The version_policy " + kind + " without versions");
			this.versions = own -> own.withVersions(latest, specific);
		}

		/** Protobuf's JSON may write a long as text, and a field's name in camel case. */
		private static long number(String name, Value value) {
			String text = value.hasNumberValue()
					? BigDecimal.valueOf(value.getNumberValue()).stripTrailingZeros().toPlainString()
					: value.getStringValue();
			return ModelFolders.versionNumber(text)
				.orElseThrow(() -> new InvalidInputException(
						"The setting " + name + " is no whole number of zero or more.", ""));
		}

		private static Map<String, Value> fields(Struct object) {
			Map<String, Value> fields = new TreeMap<>();
			object.getFieldsMap()
				.forEach(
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

}
