package io.tensorflux.web.internal;

import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.JsonFormat;
import reactor.core.publisher.Mono;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.RawValue;

import io.tensorflux.ModelVersion;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.protocol.internal.ExampleOutputs;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.protocol.internal.ProtocolContext.Decoded;
import io.tensorflux.protocol.internal.TfServingModels;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/** TF Serving's REST routes, and our own {@code :stream} and {@code :explain}. */
record TfServingRoutes(InferenceHandler inference, RowStreams streams) {

	static final String ROOT = "/v1/models";

	private static final Pattern PATH = Pattern.compile(ROOT + HttpCall.MODEL
			+ "(?:/labels/(?<label>[^/:]+))?(?<verb>:predict|:classify|:regress|:stream|:explain|/metadata|)");

	/** Prints as TF Serving does: with the fields' own names, and with their defaults. */
	private static final JsonFormat.Printer PROTO_JSON = JsonFormat.printer()
		.preservingProtoFieldNames()
		.alwaysPrintFieldsWithNoPresence()
		.sortingMapKeys()
		.omittingInsignificantWhitespace();

	Mono<HttpReply> handle(HttpCall call) {
		Matcher route = PATH.matcher(call.path);
		if (!route.matches() || (route.group("version") != null && route.group("label") != null)
				|| !call.method.equals(route.group("verb").startsWith(":") ? "POST" : "GET")) {
			throw call.malformed(
					"Name a model as /v1/models/NAME[/versions/NUMBER | /labels/LABEL]. Then GET that or its /metadata, or POST to its :predict, :classify, :regress, :stream or :explain.");
		}
		ModelPath model = call.matchedModel(ROOT, route, route.group("label"));
		String verb = route.group("verb");
		return switch (verb) {
			case ":predict" -> this.inference.answer(call, model, (body, version) -> predict(call, body, version));
			case ":classify", ":regress" -> this.inference.answer(call, model,
					(body, version) -> examples(call, body, version, verb.equals(":classify")));
			case ":stream" -> Mono.just(this.streams.open(call, model));
			case ":explain" -> new ExplainRoute(call).answer(this.inference, model);
			case "/metadata" ->
				HttpReply.ok(model.lease(call.context.catalog()).use(version -> metadata(call, version)));
			default -> HttpReply.ok(new TfServingModels(call.context).status(model));
		};
	}

	private static Decoded<HttpReply> predict(HttpCall call, RequestBuffer body, LeasedVersion version) {
		PredictJson.Request request = body.json(body.length, call.missing())
			.readPredict(name -> InferenceHandler.select(version, name, body).inputSpecs());
		ServedFunction function = InferenceHandler.select(version, request.signature(), body);
		return new Decoded<>(CallInput.withAnyShapes(request.inputs(), function.signature()), outputs -> HttpReply
			.of(call.newReplyBuffer().json(json -> PredictJson.write(json, outputs, request.byRows()))));
	}

	private static Decoded<HttpReply> examples(HttpCall call, RequestBuffer body, LeasedVersion version,
			boolean classify) {
		PredictJson.Request request = body.json(body.length, call.missing()).readExamples();
		ServedFunction function = InferenceHandler.select(version, request.signature(), body);
		ExampleOutputs.check(request.signature(), function.signature(), classify);
		int count = request.inputs().single().size();
		return new Decoded<>(CallInput.withAnyShapes(request.inputs(), function.signature()), outputs -> HttpReply
			.of(call.newReplyBuffer().json(json -> ExampleOutputs.write(json, outputs, count, classify))));
	}

	private static ObjectNode metadata(HttpCall call, ModelVersion version) {
		Map<String, RawValue> signatures = new TreeMap<>();
		new TfServingModels(call.context).signatures(version).forEach((name, signature) -> {
			try {
				signatures.put(name, new RawValue(PROTO_JSON.print(signature)));
			}
			catch (InvalidProtocolBufferException unprintable) {
				throw new IllegalStateException(unprintable);
			}
		});
		return object("model_spec",
				object("name", version.name(), "signature_name", "", "version", Long.toString(version.version())),
				"metadata", object("signature_def", object("signature_def", signatures)));
	}

}
