package io.tensorflux.web.internal;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import tools.jackson.core.JsonToken;

import org.springframework.http.HttpHeaders;
import org.springframework.http.MediaType;

import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.internal.InferJson;
import io.tensorflux.codecs.internal.InferRequest;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.support.ErrorText;

/**
 * The Open Inference Protocol's routes, with Triton's extensions for binary tensors,
 * classification, configuration, statistics and the repository.
 */
final class InferRoutes {

	/** The paths that are ours. The rest of {@code /v2} is the application's. */
	static final Pattern CLAIMED = Pattern
		.compile("/v2(/?|/health/(live|ready)|/models/.*|/repository/(index|models/.*))");

	private static final Pattern MODEL = Pattern
		.compile("/v2/models" + ModelPath.PATTERN + "(?<verb>/ready|/infer|/config|/stats|)");

	private static final Pattern CONTROL = Pattern.compile("/v2/repository/models/(?<name>[^/]+)/(?<verb>load|unload)");

	private static final String ALL_STATISTICS = "/v2/models/stats";

	private static final String JSON_LENGTH = "Inference-Header-Content-Length";

	private final ModelCatalog catalog;

	private final InferModels models;

	private final InferenceHandler inference;

	private final WebOptions options;

	private final BooleanSupplier ready;

	InferRoutes(ProtocolContext context, InferenceHandler inference) {
		this.catalog = context.catalog();
		this.models = new InferModels(context);
		this.inference = inference;
		this.options = context.options();
		this.ready = context.ready();
	}

	Mono<Reply> handle(Exchange exchange) {
		// A model that is itself named stats keeps its metadata.
		if (exchange.path.equals(ALL_STATISTICS) && exchange.method.equals("GET")
				&& this.catalog.status("stats").isEmpty()) {
			exchange.matched(ALL_STATISTICS);
			return Mono.just(Reply.of(this.models.allStatistics()));
		}
		Matcher model = MODEL.matcher(exchange.path);
		if (model.matches()) {
			ModelPath target = ModelPath.of(model, null);
			exchange.matched("/v2/models" + target.pattern() + model.group("verb"));
			return switch (exchange.method + " " + model.group("verb")) {
				case "POST /infer" -> this.inference.answer(exchange, target,
						(body, version, functions) -> infer(exchange, body, version, functions));
				case "GET /ready" -> Mono.just(Reply.of(this.models.ready(target)));
				case "GET /config" -> Mono.just(Reply.of(this.models.config(target)));
				case "GET /stats" -> Mono.just(Reply.of(this.models.statistics(target)));
				case "GET " -> Mono.just(Reply.of(this.models.metadata(target)));
				default -> throw malformed(exchange);
			};
		}
		Matcher control = CONTROL.matcher(exchange.path);
		if (control.matches() && exchange.method.equals("POST")) {
			exchange.matched("/v2/repository/models/{name}/" + control.group("verb"));
			return this.inference.body(exchange)
				.publishOn(Schedulers.boundedElastic())
				.map(body -> control(ModelPath.name(control), control.group("verb").equals("load"), body));
		}
		if (!exchange.path.contains("/models/")) {
			// The other paths that are ours name no model, so each is its own pattern.
			exchange.matched(exchange.path);
		}
		return switch (exchange.method + " " + exchange.path) {
			case "GET /v2", "GET /v2/" -> Mono.just(Reply.of(InferModels.server()));
			case "GET /v2/health/live" -> Mono.just(Reply.of(Map.of("live", true)));
			case "GET /v2/health/ready" -> Mono.just(this.ready.getAsBoolean() ? Reply.of(Map.of("ready", true))
					: Reply.error(new RefusedException(400, "The server is not ready.", "")));
			case "POST /v2/repository/index" -> this.inference.body(exchange).map(this::index);
			default -> throw malformed(exchange);
		};
	}

	private static InvalidInputException malformed(Exchange exchange) {
		return new InvalidInputException(
				"Malformed request: " + ErrorText.shorten(exchange.method + " " + exchange.path) + ".",
				"Name a model as /v2/models/NAME[/versions/NUMBER]. Then GET that or its /ready, /config or /stats, or POST to its /infer. The repository's routes take POST.");
	}

	private static InferenceHandler.Decoded infer(Exchange exchange, Bytes body, ModelVersion version,
			Function<String, ServedFunction> functions) {
		ServedFunction function = functions.apply(VersionSelector.usualSignature(version));
		String header = exchange.header(JSON_LENGTH);
		if (!header.isEmpty() && (!header.matches("\\d{1,10}") || Long.parseLong(header) > body.length)) {
			throw new InvalidInputException(JSON_LENGTH + " is '" + ErrorText.shorten(header) + "', but the body has "
					+ body.length + " bytes.", "Give the length of the JSON, before compression.");
		}
		int length = header.isEmpty() ? body.length : Integer.parseInt(header);
		ByteBuffer binary = ByteBuffer.wrap(body.array, length, body.length - length);
		InferRequest request = (length == 0 && !header.isEmpty())
				? InferJson.raw(body.json(0), binary, function.signature())
				: InferJson.read(body.json(length).withMissing(exchange.missing()), binary, function.signature(),
						function.inputSpecs().optional());
		return new InferenceHandler.Decoded(CallInput.arguments(request.inputs()), outputs -> reply(exchange, request,
				version, outputs, !request.classCounts().isEmpty() && InferModels.hasBatchAxis(function.signature())));
	}

	private static Reply reply(Exchange exchange, InferRequest request, ModelVersion version, Tensors outputs,
			boolean hasBatchAxis) {
		Blocks body = exchange.newReplyBuffer();
		List<ByteBuffer> binary = new ArrayList<>();
		Blocks json = exchange.newReplyBuffer()
			.json(generator -> binary.addAll(request.write(generator, version, outputs, hasBatchAxis)));
		Optional<String> encoding = Encodings.accepted(exchange.header(HttpHeaders.ACCEPT_ENCODING));
		if (binary.isEmpty() && encoding.isEmpty()) {
			return Reply.of(json);
		}
		try (WritableByteChannel out = Channels
			.newChannel(encoding.isPresent() ? Encodings.deflating(encoding.get(), body) : body)) {
			for (ByteBuffer part : Stream.concat(json.list.stream().map(ByteBuffer::wrap), binary.stream()).toList()) {
				out.write(part);
			}
		}
		catch (IOException impossible) {
			throw new UncheckedIOException(impossible);
		}
		Reply reply = Reply.of(body);
		encoding.ifPresent(name -> reply.with(HttpHeaders.CONTENT_ENCODING, name));
		return binary.isEmpty() ? reply : reply.with(HttpHeaders.CONTENT_TYPE, MediaType.APPLICATION_OCTET_STREAM_VALUE)
			.with(JSON_LENGTH, Long.toString(json.length));
	}

	private Reply index(Bytes body) {
		return Reply.of(this.models
			.index(body.length > 0 && body.json().readObject("Send nothing, or {\"ready\": true}.", json -> {
				Set<String> set = new HashSet<>();
				JsonBody.properties(json,
						key -> set.add((key.equals("ready") && json.hasToken(JsonToken.VALUE_TRUE)) ? key : ""));
				return set.contains("ready");
			})));
	}

	private Reply control(String name, boolean load, Bytes body) {
		if (!this.options.loadEnabled()) {
			throw new TfException(StatusCode.PERMISSION_DENIED, "Loading and unloading over HTTP are off.",
					"Set tensorflux.web.load-enabled=true.");
		}
		this.models.control(name, load, (body.length > 0) ? body.json() : null);
		return Reply.of(Map.of());
	}

}
