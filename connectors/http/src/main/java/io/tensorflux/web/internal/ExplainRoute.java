package io.tensorflux.web.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.PredictJson;
import io.tensorflux.explain.spi.ExplainedValue;
import io.tensorflux.explain.spi.Explainer;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.protocol.internal.ClientErrors;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.reactive.spi.ExplainingThreads;
import io.tensorflux.serving.Explanation;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.serving.spi.failure.RefusedException;

/** Answers {@code :explain}, with one version for all rows of the request. */
record ExplainRoute(HttpCall call) {

	static final int MAX_ROWS = 1024;

	private static final String USAGE = "Send {\"instances\": [row, ...]}, and if need be \"baseline\": row, \"output\": NAME, \"index\": NUMBER and \"signature_name\": NAME.";

	Mono<HttpReply> answer(InferenceHandler inference, ModelPath path) {
		return inference.body(this.call).flatMap(body -> {
			CallTarget target = path.target(this.call.context.catalog(), ModelVersion.DEFAULT_SIGNATURE);
			return ExplainingThreads.run(this.call.context.invoker().threads(),
					start -> target.selector()
						.lease(target.model())
						.use(version -> ClientErrors.ifOutOfMemory(() -> explain(version, body, start))));
		});
	}

	private HttpReply explain(ModelVersion version, RequestBuffer body, long start) {
		JsonBody json = body.json(body.length, this.call.missing());
		Choices choices = json.readObject(USAGE, parser -> new Choices(json, parser));
		Function<String, ServedFunction> functions = name -> this.call.context.invoker()
			.served(ClientErrors.asBadRequest(() -> version.function(name)));
		PredictJson.Request request = json.readPredict(name -> functions.apply(name).inputSpecs());
		ServedFunction function = functions.apply(request.signature());
		Tensors baseline = (choices.baseline != null) ? Explainer.readBaseline(choices.baseline, function.inputSpecs())
				: null;
		body.discard();
		List<CallInput> rows = rows(request.inputs());
		Explainer explainer = Explainer.of(function.function(), baseline,
				new ExplainedValue(choices.output, choices.index));
		CallOptions options = CallOptions.streamed().withDeadlineAtMost(this.call.options.timeout());
		return HttpReply.of(this.call.newReplyBuffer().json(reply -> {
			reply.writeStartObject().writeArrayPropertyStart("explanations");
			explainer.explainAll(rows, options, start, explanation -> write(reply, explanation));
			reply.writeEndArray().writeEndObject();
		})).with(InferenceHandler.VERSION_HEADER, Long.toString(version.version()));
	}

	private List<CallInput> rows(Tensors instances) {
		List<CallInput> rows = new ArrayList<>();
		for (Tensors row : Rows.cut(instances)) {
			if (rows.size() == MAX_ROWS) {
				throw new RefusedException(FailureKind.TOO_LARGE,
						"The request has more rows to explain than the limit of " + MAX_ROWS + ".",
						"Send fewer at once, or explain a file with score --explain.");
			}
			rows.add(CallInput.row(row).withOutputCheck(this.call.memory));
		}
		return rows;
	}

	private static void write(JsonGenerator json, Explanation<?> explanation) {
		json.writeStartObject()
			.writeNumberProperty("value", explanation.value())
			.writeNumberProperty("baseline_value", explanation.baselineValue());
		write(json.writeName("attributions"), explanation.attributions());
		if (!explanation.errors().isEmpty()) {
			write(json.writeName("errors"), explanation.errors());
		}
		json.writeStringProperty("output", explanation.output())
			.writeNumberProperty("index", explanation.index())
			.writeNumberProperty("version", explanation.version())
			.writeEndObject();
	}

	private static void write(JsonGenerator json, Map<String, Double> byFeature) {
		json.writeStartObject();
		byFeature.forEach((feature, number) -> json.writeNumberProperty(feature, number.doubleValue()));
		json.writeEndObject();
	}

	/** What a request says beside its rows. A misspelt key must not pass in silence. */
	private static final class Choices {

		@Nullable JsonBody baseline;

		@Nullable String output;

		@Nullable Integer index;

		Choices(JsonBody body, JsonParser json) {
			JsonBody.properties(json, key -> {
				boolean given = json.currentToken() != JsonToken.VALUE_NULL;
				switch (key) {
					case "baseline" -> this.baseline = given ? body.part(json) : null;
					case "output" -> this.output = given ? body.text(json, "output") : null;
					case "index" -> this.index = given ? index(json) : null;
					case "instances", "signature_name" -> json.skipChildren();
					default -> throw new InvalidInputException(
							"The request has the key '" + ErrorText.shorten(key) + "'.", USAGE);
				}
			});
		}

		private static int index(JsonParser json) {
			if (json.currentToken() != JsonToken.VALUE_NUMBER_INT) {
				throw new InvalidInputException("index is not a whole number.", USAGE);
			}
			return json.getIntValue();
		}

	}

}
