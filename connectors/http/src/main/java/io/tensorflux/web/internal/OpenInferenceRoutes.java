package io.tensorflux.web.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.protocol.internal.ModelPath;
import io.tensorflux.protocol.internal.OpenInferenceModels;
import io.tensorflux.protocol.internal.ProtocolContext.Decoded;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.CallInput;

/**
 * The Open Inference Protocol's routes, with Triton's extensions for binary tensors,
 * classification, configuration, statistics and the repository.
 */
record OpenInferenceRoutes(InferenceHandler inference) {

	/** The paths that are ours. The rest of {@code /v2} is the application's. */
	static final Pattern CLAIMED = Pattern
		.compile("/v2(/?|/health/(live|ready)|/models/.*|/repository/(index|models/.*))");

	private static final Pattern MODEL = Pattern
		.compile("/v2/models" + HttpCall.MODEL + "(?<verb>/ready|/infer|/config|/stats|)");

	private static final Pattern CONTROL = Pattern.compile("/v2/repository/models/(?<name>[^/]+)/(?<verb>load|unload)");

	private static final String USAGE = "Name a model as /v2/models/NAME[/versions/NUMBER]. Then GET that or its /ready, /config or /stats, or POST to its /infer. The repository's routes take POST.";

	private static final String JSON_LENGTH = "Inference-Header-Content-Length";

	Mono<HttpReply> handle(HttpCall call) {
		OpenInferenceModels models = new OpenInferenceModels(call.context);
		// A model that is itself named stats keeps its metadata.
		if (call.path.equals("/v2/models/stats") && call.method.equals("GET")
				&& call.context.catalog().status().stream().noneMatch(status -> status.model().equals("stats"))) {
			call.matched(call.path);
			return HttpReply.ok(models.statistics(null));
		}
		Matcher route = MODEL.matcher(call.path);
		if (route.matches()) {
			ModelPath model = call.matchedModel("/v2/models", route, null);
			return switch (call.method + " " + route.group("verb")) {
				case "POST /infer" -> this.inference.answer(call, model, (body, version) -> infer(call, body, version));
				case "GET /ready" -> HttpReply.ok(models.ready(model));
				case "GET /config" -> HttpReply.ok(models.config(model));
				case "GET /stats" -> HttpReply.ok(models.statistics(model));
				case "GET " -> HttpReply.ok(models.metadata(model));
				default -> throw call.malformed(USAGE);
			};
		}
		Matcher control = CONTROL.matcher(call.path);
		if (control.matches() && call.method.equals("POST")) {
			call.matched("/v2/repository/models/{name}/" + control.group("verb"));
			return this.inference.body(call)
				.publishOn(Schedulers.boundedElastic())
				.flatMap(body -> HttpReply.ok(control(models, control, body)));
		}
		if (!call.path.contains("/models/")) {
			// The other paths that are ours name no model, so each is its own pattern.
			call.matched(call.path);
		}
		return switch (call.method + " " + call.path) {
			case "GET /v2", "GET /v2/" -> HttpReply.ok(OpenInferenceModels.server());
			case "GET /v2/health/live" -> HttpReply.ok(Map.of("live", true));
			case "GET /v2/health/ready" -> call.context.isReady() ? HttpReply.ok(Map.of("ready", true))
					: Mono.error(new TfException(StatusCode.FAILED_PRECONDITION, "The server is not ready.", ""));
			case "POST /v2/repository/index" ->
				this.inference.body(call).flatMap(body -> HttpReply.ok(models.index(wantsOnlyReady(body))));
			default -> throw call.malformed(USAGE);
		};
	}

	private static Decoded<HttpReply> infer(HttpCall call, RequestBuffer body, LeasedVersion leased) {
		ModelVersion version = leased.version();
		ServedFunction function = InferenceHandler.select(leased, VersionSelector.usualSignature(version), body);
		String header = call.header(JSON_LENGTH);
		if (!header.isEmpty() && (!header.matches("\\d{1,10}") || Long.parseLong(header) > body.length)) {
			throw new InvalidInputException(JSON_LENGTH + " is '" + ErrorText.shorten(header) + "', but the body has "
					+ body.length + " bytes.", "Give the length of the JSON, before compression.");
		}
		int length = header.isEmpty() ? body.length : Integer.parseInt(header);
		ByteBuffer binary = ByteBuffer.wrap(body.array, length, body.length - length);
		InferJson request = new InferJson(body.json(length, call.missing()), binary, function.signature());
		Tensors inputs = (length == 0 && !header.isEmpty()) ? request.readRaw()
				: request.read(function.inputSpecs().optional());
		return new Decoded<>(CallInput.arguments(inputs).withOutputs(request.wantedOutputs()), outputs -> {
			List<ByteBuffer> tensors = new ArrayList<>();
			return inferReply(call,
					call.newReplyBuffer().json(json -> tensors.addAll(request.write(json, version, outputs))), tensors);
		});
	}

	/** Appends the binary tensors, and compresses the whole if the client allows. */
	private static HttpReply inferReply(HttpCall call, ReplyBuffer json, List<ByteBuffer> binary) {
		Optional<String> encoding = ContentEncodings.accepted(call.header(HttpHeaders.ACCEPT_ENCODING));
		if (binary.isEmpty() && encoding.isEmpty()) {
			return HttpReply.of(json);
		}
		ReplyBuffer body = call.newReplyBuffer();
		try (WritableByteChannel out = Channels
			.newChannel(encoding.isPresent() ? ContentEncodings.deflating(encoding.get(), body) : body)) {
			for (ByteBuffer part : Stream.concat(json.blocks.stream().map(ByteBuffer::wrap), binary.stream())
				.toList()) {
				out.write(part);
			}
		}
		catch (IOException impossible) {
			throw new UncheckedIOException(impossible);
		}
		HttpReply reply = HttpReply.of(body);
		encoding.ifPresent(name -> reply.with(HttpHeaders.CONTENT_ENCODING, name));
		return binary.isEmpty() ? reply : reply.with(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_OCTET_STREAM_VALUE)
			.with(JSON_LENGTH, Long.toString(json.length));
	}

	private static Object control(OpenInferenceModels models, Matcher route, RequestBuffer body) {
		String name = new ModelPath(HttpCall.decode(route.group("name")), -1, "").name();
		if (!models.context().options().loadEnabled()) {
			throw new TfException(StatusCode.PERMISSION_DENIED, "Loading and unloading over HTTP are off.",
					"Set tensorflux.web.load-enabled=true.");
		}
		if (route.group("verb").equals("unload")) {
			return models.unload(name);
		}
		Map<String, @Nullable String> parameters = new LinkedHashMap<>();
		readKey(body, "parameters", "{\"parameters\": {\"config\": \"{...}\"}}", json -> {
			if (json.hasToken(JsonToken.START_OBJECT)) {
				JsonBody.properties(json,
						key -> parameters.put(key, json.hasToken(JsonToken.VALUE_STRING) ? json.getString() : null));
			}
		});
		return models.load(name, parameters);
	}

	private static boolean wantsOnlyReady(RequestBuffer body) {
		AtomicBoolean ready = new AtomicBoolean();
		readKey(body, "ready", "{\"ready\": true}", json -> ready.set(json.hasToken(JsonToken.VALUE_TRUE)));
		return ready.get();
	}

	/** Reads one key of a body, if any. A JSON tree would escape the memory budget. */
	private static void readKey(RequestBuffer body, String wanted, String example, Consumer<JsonParser> reader) {
		if (body.length > 0) {
			body.json(body.length, Missing.REFUSED).readObject("Send nothing, or " + example + ".", json -> {
				JsonBody.properties(json, key -> {
					if (key.equals(wanted)) {
						reader.accept(json);
					}
				});
				return body;
			});
		}
	}

}
