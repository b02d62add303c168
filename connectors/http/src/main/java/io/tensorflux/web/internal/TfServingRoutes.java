package io.tensorflux.web.internal;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.util.JsonFormat;
import org.tensorflow.proto.SignatureDef;
import reactor.core.publisher.Mono;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.codecs.internal.ExamplesJson;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.support.ErrorText;

/** TF Serving's REST routes, and beside them our streams. */
final class TfServingRoutes {

	static final String ROOT = "/v1/models";

	private static final Pattern PATH = Pattern.compile(ROOT + ModelPath.PATTERN
			+ "(?:/labels/(?<label>[^/:]+))?(?<verb>:predict|:classify|:regress|:stream|/metadata|)");

	/** Prints as TF Serving does: with the fields' own names, and with their defaults. */
	private static final JsonFormat.Printer PROTO_JSON = JsonFormat.printer()
		.preservingProtoFieldNames()
		.alwaysPrintFieldsWithNoPresence()
		.sortingMapKeys()
		.omittingInsignificantWhitespace();

	private final ModelCatalog catalog;

	private final TfServingModels models;

	private final InferenceHandler inference;

	private final RowStreams streams;

	TfServingRoutes(ProtocolContext context, InferenceHandler inference, RowStreams streams) {
		this.catalog = context.catalog();
		this.models = new TfServingModels(context);
		this.inference = inference;
		this.streams = streams;
	}

	Mono<Reply> handle(Exchange exchange) {
		Matcher path = PATH.matcher(exchange.path);
		if (!path.matches() || (path.group("version") != null && path.group("label") != null)
				|| !exchange.method.equals(path.group("verb").startsWith(":") ? "POST" : "GET")) {
			throw new InvalidInputException(
					"Malformed request: " + ErrorText.shorten(exchange.method + " " + exchange.path) + ".",
					"Name a model as /v1/models/NAME[/versions/NUMBER | /labels/LABEL]. Then GET that or its /metadata, or POST to its :predict, :classify, :regress or :stream.");
		}
		ModelPath target = ModelPath.of(path, path.group("label"));
		exchange.matched(ROOT + target.pattern() + path.group("verb"));
		return switch (path.group("verb")) {
			case ":predict" -> this.inference.answer(exchange, target,
					(body, version, functions) -> predict(exchange, body, functions));
			case ":classify", ":regress" -> this.inference.answer(exchange, target, (body, version,
					functions) -> examples(exchange, body, functions, path.group("verb").equals(":classify")));
			case ":stream" -> Mono.just(this.streams.open(exchange, target));
			case "/metadata" -> Mono.just(target.lease(this.catalog).use(this::metadata));
			default -> Mono.just(Reply.of(this.models.status(target)));
		};
	}

	private static InferenceHandler.Decoded predict(Exchange exchange, Bytes body,
			Function<String, ServedFunction> functions) {
		PredictJson.Request request = body.json()
			.withMissing(exchange.missing())
			.readPredict(name -> functions.apply(name).inputSpecs());
		ServedFunction function = functions.apply(request.signature());
		return new InferenceHandler.Decoded(CallInput.withAnyShapes(request.inputs(), function.signature()),
				outputs -> Reply
					.of(exchange.newReplyBuffer().json(json -> PredictJson.write(json, outputs, request.byRows()))));
	}

	private static InferenceHandler.Decoded examples(Exchange exchange, Bytes body,
			Function<String, ServedFunction> functions, boolean classify) {
		PredictJson.Request request = body.json().withMissing(exchange.missing()).readExamples();
		ServedFunction function = functions.apply(request.signature());
		ExamplesJson.check(request.signature(), function.signature(), classify);
		int count = request.inputs().single().size();
		return new InferenceHandler.Decoded(CallInput.withAnyShapes(request.inputs(), function.signature()),
				outputs -> Reply.of(exchange.newReplyBuffer()
					.json(classify ? json -> ExamplesJson.writeClassification(json, outputs, count)
							: json -> ExamplesJson.writeRegression(json, outputs, count))));
	}

	private Reply metadata(ModelVersion version) {
		Map<String, Object> signatures = new TreeMap<>();
		this.models.signatures(version).forEach((name, signature) -> signatures.put(name, json(signature)));
		return Reply.of(JsonBody.object("model_spec",
				JsonBody.object("name", version.name(), "signature_name", "", "version",
						Long.toString(version.version())),
				"metadata", Map.of("signature_def", Map.of("signature_def", signatures))));
	}

	private static JsonBody.Part json(SignatureDef signature) {
		try {
			String text = PROTO_JSON.print(signature);
			return json -> json.writeRawValue(text);
		}
		catch (InvalidProtocolBufferException unprintable) {
			throw new IllegalStateException(unprintable);
		}
	}

}
