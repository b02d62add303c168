package io.tensorflux.web.internal;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collector;
import java.util.stream.Collectors;

import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;
import reactor.core.publisher.Mono;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.TensorSpec;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.graph.Shapes;
import io.tensorflux.internal.json.ExamplesJson;
import io.tensorflux.internal.json.JsonBody;
import io.tensorflux.internal.json.PredictJson;
import io.tensorflux.internal.model.LoadedModel;
import io.tensorflux.reactive.internal.batch.Unit;

/** TF Serving's REST routes, and beside them our streams. */
final class TfServingRoutes {

	static final String ROOT = "/v1/models";

	private static final Pattern PATH = Pattern.compile(ROOT + Target.PATTERN
			+ "(?:/labels/(?<label>[^/:]+))?(?<verb>:predict|:classify|:regress|:stream|/metadata|)");

	private final Catalog catalog;

	private final Inference inference;

	private final RowStreams streams;

	TfServingRoutes(Catalog catalog, Inference inference, RowStreams streams) {
		this.catalog = catalog;
		this.inference = inference;
		this.streams = streams;
	}

	Mono<Reply> handle(Exchange exchange) {
		Matcher path = PATH.matcher(exchange.path);
		if (!path.matches() || (path.group("version") != null && path.group("label") != null)
				|| !exchange.method.equals(path.group("verb").startsWith(":") ? "POST" : "GET")) {
			throw new InvalidInputException(
					"Malformed request: " + JsonBody.shorten(exchange.method + " " + exchange.path) + ".",
					"Name a model as /v1/models/NAME[/versions/NUMBER | /labels/LABEL]. Then GET that or its /metadata, or POST to its :predict, :classify, :regress or :stream.");
		}
		Target target = Target.of(path, path.group("label"));
		return switch (path.group("verb")) {
			case ":predict" ->
				this.inference.answer(exchange, target, (body, chooser) -> predict(exchange, body, chooser));
			case ":classify" ->
				this.inference.answer(exchange, target, (body, chooser) -> examples(exchange, body, chooser, true));
			case ":regress" ->
				this.inference.answer(exchange, target, (body, chooser) -> examples(exchange, body, chooser, false));
			case ":stream" -> Mono.just(this.streams.open(exchange, target));
			case "/metadata" -> Mono.just(target.lease(this.catalog).use(TfServingRoutes::metadata));
			default -> Mono.just(status(target));
		};
	}

	private static Inference.Prepared predict(Exchange exchange, Bytes body, Inference.Chooser chooser) {
		PredictJson.Request request = PredictJson.read(body.json(), name -> chooser.function(name).signature());
		GraphFunction function = chooser.function(request.signature());
		return new Inference.Prepared(function, Unit.withAnyShapes(request.inputs(), function.signature()),
				outputs -> Reply.of(new Blocks(exchange.account::charge)
					.json(json -> PredictJson.write(json, outputs, request.byRows()))));
	}

	private static Inference.Prepared examples(Exchange exchange, Bytes body, Inference.Chooser chooser,
			boolean classify) {
		PredictJson.Request request = ExamplesJson.read(body.json());
		GraphFunction function = chooser.function(request.signature());
		ExamplesJson.check(request.signature(), function.signature(), classify);
		int count = request.inputs().single().size();
		return new Inference.Prepared(function, Unit.withAnyShapes(request.inputs(), function.signature()),
				outputs -> Reply.of(new Blocks(exchange.account::charge)
					.json(classify ? json -> ExamplesJson.writeClassification(json, outputs, count)
							: json -> ExamplesJson.writeRegression(json, outputs, count))));
	}

	/** As upstream, it ignores a label and lists every version. */
	private Reply status(Target target) {
		List<VersionStatus> known = this.catalog.status(target.name());
		if (known.isEmpty()) {
			throw this.catalog.unknown(target.name());
		}
		long wanted = target.route().version();
		List<VersionStatus> listed = known.stream().filter(status -> wanted < 0 || status.version() == wanted).toList();
		if (listed.isEmpty()) {
			throw new UnknownNameException("The model '%s' has no version %s.".formatted(target.name(), wanted),
					known.stream().map(VersionStatus::version).toList());
		}
		return Reply.of(Map.of("model_version_status",
				listed.stream()
					.map(status -> JsonBody.object("version", Long.toString(status.version()), "state",
							switch (status.state()) {
								case WAITING -> "START";
								case LOADING, AVAILABLE -> status.state();
								case REFUSED, RETIRED -> "END";
							}, "status",
							JsonBody.object("error_code",
									status.refusal().map(reason -> reason.code().name()).orElse("OK"), "error_message",
									status.refusal().map(Reply::message).orElse(""))))
					.toList()));
	}

	private static Reply metadata(ModelVersion version) {
		Map<String, Object> signatures = new TreeMap<>();
		if (version instanceof LoadedModel loaded) {
			loaded.storedSignatures().forEach((name, stored) -> signatures.put(name, ProtoTrees.of(stored)));
		}
		else {
			version.signatureNames()
				.forEach(name -> signatures.put(name, ProtoTrees.of(definition(version.function(name).signature()))));
		}
		return Reply.of(JsonBody.object("model_spec",
				JsonBody.object("name", version.name(), "signature_name", "", "version",
						Long.toString(version.version())),
				"metadata", Map.of("signature_def", Map.of("signature_def", signatures))));
	}

	private static SignatureDef definition(FunctionSignature signature) {
		Collector<TensorSpec, ?, Map<String, TensorInfo>> byName = Collectors.toMap(TensorSpec::name,
				spec -> TensorInfo.newBuilder()
					.setName(spec.name() + ":0")
					.setDtype(Objects.requireNonNull(spec.type()).dataType())
					.setTensorShape(Shapes.toProto(spec.shape()))
					.build());
		return SignatureDef.newBuilder()
			.setMethodName("tensorflow/serving/predict")
			.putAllInputs(signature.inputs().stream().collect(byName))
			.putAllOutputs(signature.outputs().stream().collect(byName))
			.build();
	}

}
