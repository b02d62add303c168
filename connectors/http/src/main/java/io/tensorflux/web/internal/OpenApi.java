package io.tensorflux.web.internal;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

import org.springframework.http.MediaType;
import org.springframework.web.util.UriUtils;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfModel;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.support.MadeUpInputs;
import io.tensorflux.support.Release;

/**
 * Describes the models being served, each from its signatures and with inputs that it has
 * answered.
 */
final class OpenApi {

	static final String PATH = "/v1/openapi.json";

	private OpenApi() {
	}

	static Reply describe(ModelCatalog catalog, Invoker invoker, String root) {
		Map<String, Object> paths = new LinkedHashMap<>();
		for (TfModel model : catalog.models()) {
			VersionSelector.DEFAULT.lease(model).use(version -> add(paths, version, invoker));
		}
		return Reply.of(JsonBody.object("openapi", "3.1.0", "info",
				JsonBody.object("title", "Models served by Tensorflux", "version", Release.version()), "servers",
				List.of(Map.of("url", root.isEmpty() ? "/" : root)), "paths", paths));
	}

	private static Map<String, Object> add(Map<String, Object> paths, ModelVersion version, Invoker invoker) {
		String path = TfServingRoutes.ROOT + "/" + UriUtils.encode(version.name(), StandardCharsets.UTF_8);
		Map<String, Object> examples = new LinkedHashMap<>();
		List<Object> requests = new ArrayList<>();
		List<Object> replies = new ArrayList<>();
		for (String name : version.signatureNames()
			.stream()
			.sorted(Comparator.comparing(key -> !key.equals(ModelVersion.DEFAULT_SIGNATURE)))
			.toList()) {
			servable(version, name).ifPresent(function -> {
				FunctionSignature signature = function.signature();
				requests.add(object(
						JsonBody.object("signature_name", Map.of("const", name), "inputs", named(signature.inputs())),
						name.equals(ModelVersion.DEFAULT_SIGNATURE) ? List.of("inputs")
								: List.of("signature_name", "inputs")));
				replies.add(object(Map.of("outputs", (signature.outputs().size() == 1)
						? schema(signature.outputs().get(0)) : named(signature.outputs())), List.of("outputs")));
				examples.put(name, example(name, invoker.served(function)));
			});
		}
		if (!requests.isEmpty()) {
			Map<String, Object> predict = operation(version, "Predict with version " + version.version(),
					Map.of("anyOf", replies));
			predict.put("description", "Rows can be sent as instances instead, and are then answered as predictions.");
			predict.put("requestBody", JsonBody.object("required", true, "content",
					json(JsonBody.object("schema", Map.of("anyOf", requests), "examples", examples))));
			paths.put(path + ":predict", Map.of("post", predict));
		}
		paths.put(path, Map.of("get", operation(version, "The state of each version", Map.of("type", "object"))));
		paths.put(path + "/metadata", Map.of("get", operation(version, "The signatures", Map.of("type", "object"))));
		return paths;
	}

	/** JSON has no complex numbers, and a request needs an input. */
	private static Optional<GraphFunction> servable(ModelVersion version, String name) {
		try {
			return Optional.of(version.function(name))
				.filter(function -> !function.signature().inputs().isEmpty() && Stream
					.concat(function.signature().inputs().stream(), function.signature().outputs().stream())
					.noneMatch(spec -> spec.type() == DType.COMPLEX64 || spec.type() == DType.COMPLEX128));
		}
		catch (UnsupportedSignatureException notDense) {
			return Optional.empty();
		}
	}

	private static Map<String, Object> example(String name, ServedFunction function) {
		Optional<Tensors> tried = function.exampleInputs();
		Tensors inputs = tried.orElseGet(() -> MadeUpInputs.of(function.function()));
		return JsonBody.object("summary",
				tried.isPresent() ? "Inputs that this version answered" : "Made-up inputs, which may be rejected",
				"value", JsonBody.object("signature_name", name, "inputs",
						(JsonBody.Part) json -> PredictJson.writeInputs(json, inputs)));
	}

	private static Map<String, Object> operation(ModelVersion version, String summary, Object reply) {
		return JsonBody.object("tags", List.of(version.name()), "summary", summary, "responses", JsonBody.object("200",
				JsonBody.object("description", "The answer", "content", json(Map.of("schema", reply))), "default",
				JsonBody.object("description", "What went wrong", "content",
						json(Map.of("schema", object(Map.of("error", Map.of("type", "string")), List.of("error")))))));
	}

	private static Map<String, Object> json(Object media) {
		return Map.of(MediaType.APPLICATION_JSON_VALUE, media);
	}

	private static Map<String, Object> object(Map<String, ?> properties, List<String> required) {
		return JsonBody.object("type", "object", "properties", properties, "required", required);
	}

	private static Map<String, Object> named(List<TensorSpec> specs) {
		Map<String, Object> properties = new LinkedHashMap<>();
		specs.forEach(spec -> properties.put(spec.name(), schema(spec)));
		return object(properties, List.copyOf(properties.keySet()));
	}

	private static Map<String, Object> schema(TensorSpec spec) {
		DType type = Objects.requireNonNull(spec.type());
		Map<String, Object> schema = switch (type) {
			case BOOL -> JsonBody.object("type", "boolean");
			case STRING -> JsonBody.object("anyOf",
					List.of(Map.of("type", "string"), object(Map.of("b64", Map.of("type", "string")), List.of("b64"))));
			default -> JsonBody.object("type", type.isInteger() ? "integer" : "number");
		};
		for (int axis = spec.shape().numDimensions() - 1; axis >= 0; axis--) {
			long length = spec.shape().get(axis);
			schema = (length < 0) ? JsonBody.object("type", "array", "items", schema)
					: JsonBody.object("type", "array", "items", schema, "minItems", length, "maxItems", length);
		}
		schema = spec.shape().isUnknown() ? JsonBody.object() : schema;
		schema.put("description", spec.toString());
		return schema;
	}

}
