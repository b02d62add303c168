package io.tensorflux.web.internal;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

import org.springframework.web.util.UriUtils;
import tools.jackson.databind.node.ObjectNode;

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
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.internal.support.Release;
import io.tensorflux.protocol.internal.OpenInferenceModels;
import io.tensorflux.protocol.internal.ProtocolContext;
import io.tensorflux.protocol.spi.Protocol;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.Lease;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/** Describes the served models' signatures in OpenAPI, with made-up examples. */
final class OpenApiDocument {

	static final String PATH = "/v1/openapi.json";

	private OpenApiDocument() {
	}

	static ObjectNode describe(ProtocolContext context, String root, Set<Protocol> protocols) {
		ObjectNode paths = object();
		for (TfModel model : context.catalog().models()) {
			try (Lease<ModelVersion> version = VersionSelector.DEFAULT.lease(model)) {
				if (protocols.contains(Protocol.TF_SERVING)) {
					addPaths(paths, version.get(), context.invoker());
				}
				else {
					addOpenInferencePaths(paths, version.get());
				}
			}
		}
		return object("openapi", "3.1.0", "info",
				object("title", "Models served by Tensorflux", "version", Release.version()), "servers",
				List.of(object("url", root.isEmpty() ? "/" : root)), "paths", paths);
	}

	private static void addOpenInferencePaths(ObjectNode paths, ModelVersion version) {
		String path = "/v2/models/" + UriUtils.encode(version.name(), StandardCharsets.UTF_8);
		ObjectNode any = object("type", "object");
		paths.set(path, object("get", operation(version, "The inputs and outputs", any)));
		ObjectNode body = object("required", true, "content", object("application/json", object("schema", any)));
		paths.set(path + "/infer", object("post",
				operation(version, "Call it by the Open Inference Protocol", any).set("requestBody", body)));
	}

	private static void addPaths(ObjectNode paths, ModelVersion version, Invoker invoker) {
		String path = TfServingRoutes.ROOT + "/" + UriUtils.encode(version.name(), StandardCharsets.UTF_8);
		ObjectNode examples = object();
		List<Object> requests = new ArrayList<>();
		List<Object> replies = new ArrayList<>();
		List<String> names = new ArrayList<>(version.signatureNames());
		names.removeIf(name -> !isServable(version, name));
		names.sort(Comparator.comparing(name -> !name.equals(ModelVersion.DEFAULT_SIGNATURE)));
		for (String name : names) {
			GraphFunction function = version.function(name);
			List<TensorSpec> outputs = function.signature().outputs();
			requests.add(objectSchema(
					object("signature_name", object("const", name), "inputs", named(function.signature().inputs())),
					name.equals(ModelVersion.DEFAULT_SIGNATURE) ? List.of("inputs")
							: List.of("signature_name", "inputs")));
			replies.add(objectSchema(object("outputs", (outputs.size() == 1) ? schema(outputs.get(0)) : named(outputs)),
					List.of("outputs")));
			examples.set(name, example(name, invoker.served(function)));
		}
		if (!requests.isEmpty()) {
			ObjectNode predict = operation(version, "Predict with version " + version.version(),
					object("anyOf", replies));
			predict.put("description", "Rows can be sent as instances instead, and are then answered as predictions.");
			predict.set("requestBody", object("required", true, "content",
					object("application/json", object("schema", object("anyOf", requests), "examples", examples))));
			paths.set(path + ":predict", object("post", predict));
			paths.set(path + ":explain", object("post", explain(version, names)));
		}
		paths.set(path, object("get", operation(version, "The state of each version", object("type", "object"))));
		paths.set(path + "/metadata", object("get", operation(version, "The signatures", object("type", "object"))));
	}

	private static ObjectNode explain(ModelVersion version, List<String> signatures) {
		List<ObjectNode> requests = signatures.stream().map(name -> {
			List<TensorSpec> inputs = version.function(name).signature().inputs().stream().map(Rows::rowOf).toList();
			ObjectNode row = (inputs.size() == 1) ? schema(inputs.get(0)) : named(inputs);
			return objectSchema(
					object("signature_name", object("const", name), "instances",
							object("type", "array", "items", row, "minItems", 1, "maxItems", ExplainRoute.MAX_ROWS),
							"baseline", row, "output", object("type", "string"), "index", object("type", "integer")),
					name.equals(ModelVersion.DEFAULT_SIGNATURE) ? List.of("instances")
							: List.of("signature_name", "instances"));
		}).toList();
		ObjectNode number = object("type", "number");
		ObjectNode byFeature = object("type", "object", "additionalProperties", number);
		ObjectNode explanation = objectSchema(
				object("value", number, "baseline_value", number, "attributions", byFeature, "errors", byFeature,
						"output", object("type", "string"), "index", object("type", "integer"), "version",
						object("type", "integer")),
				List.of("value", "baseline_value", "attributions", "output", "index", "version"));
		return operation(version, "Explain answers by Shapley values against a baseline row",
				objectSchema(object("explanations", object("type", "array", "items", explanation)),
						List.of("explanations")))
			.set("requestBody", object("required", true, "content",
					object("application/json", object("schema", object("anyOf", requests)))));
	}

	/** A signature needs inputs, and may have no complex numbers, which JSON lacks. */
	private static boolean isServable(ModelVersion version, String name) {
		try {
			FunctionSignature signature = version.function(name).signature();
			return !signature.inputs().isEmpty() && OpenInferenceModels.tensors(signature)
				.noneMatch(spec -> spec.type() == DType.COMPLEX64 || spec.type() == DType.COMPLEX128);
		}
		catch (UnsupportedSignatureException notDense) {
			return false;
		}
	}

	private static ObjectNode example(String name, ServedFunction function) {
		Optional<Tensors> tried = function.publicExample();
		Tensors inputs = tried.orElseGet(() -> MadeUpInputs.of(function.function()));
		return object("summary",
				tried.isPresent() ? "Made-up inputs that this version answered"
						: "Made-up inputs, which may be rejected",
				"value", object("signature_name", name, "inputs",
						(JsonBody.Part) json -> PredictJson.writeInputs(json, inputs)));
	}

	private static ObjectNode operation(ModelVersion version, String summary, Object reply) {
		ObjectNode error = objectSchema(object("error", object("type", "string")), List.of("error"));
		return object("tags", List.of(version.name()), "summary", summary, "responses",
				object("200", response("The answer", reply), "default", response("What went wrong", error)));
	}

	private static ObjectNode response(String description, Object schema) {
		return object("description", description, "content", object("application/json", object("schema", schema)));
	}

	private static ObjectNode objectSchema(ObjectNode properties, List<String> required) {
		return object("type", "object", "properties", properties, "required", required);
	}

	private static ObjectNode named(List<TensorSpec> specs) {
		ObjectNode properties = object();
		specs.forEach(spec -> properties.set(spec.name(), schema(spec)));
		return objectSchema(properties, List.copyOf(properties.propertyNames()));
	}

	private static ObjectNode schema(TensorSpec spec) {
		DType type = Objects.requireNonNull(spec.type());
		ObjectNode schema = switch (type) {
			case BOOL -> object("type", "boolean");
			case STRING -> object("anyOf", List.of(object("type", "string"),
					objectSchema(object("b64", object("type", "string")), List.of("b64"))));
			default -> object("type", type.isInteger() ? "integer" : "number");
		};
		for (int axis = spec.shape().numDimensions() - 1; axis >= 0; axis--) {
			long length = spec.shape().get(axis);
			schema = (length < 0) ? object("type", "array", "items", schema)
					: object("type", "array", "items", schema, "minItems", length, "maxItems", length);
		}
		return (spec.shape().isUnknown() ? object() : schema).put("description", spec.toString());
	}

}
