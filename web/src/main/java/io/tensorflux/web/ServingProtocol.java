package io.tensorflux.web;

import java.lang.System.Logger.Level;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import org.springframework.web.util.UriUtils;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.json.PredictJson;
import io.tensorflux.reactive.internal.batch.Batcher;
import io.tensorflux.reactive.internal.batch.Unit;

/**
 * Answers requests under {@code /v1/models} as TF Serving does. It knows no web stack.
 */
public final class ServingProtocol {

	static final int MAX_BODY_BYTES = 64 << 20;

	private static final System.Logger LOG = System.getLogger(ServingProtocol.class.getName());

	private static final String ROOT = "/v1/models";

	private static final Pattern PREDICT = Pattern
		.compile(ROOT + "/([^/:]+)(?:/versions/0*(\\d{1,18})|/labels/([^/:]+))?:predict");

	private final ModelRepository repository;

	private final Predicate<String> exposed;

	/**
	 * Serves the models whose names pass the test. To clients, the others do not exist.
	 */
	public ServingProtocol(ModelRepository repository, Predicate<String> exposed) {
		this.repository = repository;
		this.exposed = exposed;
	}

	static boolean claims(String path) {
		return path.equals(ROOT) || path.startsWith(ROOT + "/");
	}

	static Reply tooLarge() {
		return error(413,
				"The body is larger than " + (MAX_BODY_BYTES >> 20) + " MB. Send fewer rows in each request.");
	}

	/** Blocks until the model has answered. The path is still percent-encoded. */
	Reply handle(String method, String path, byte[] body) {
		Matcher route = PREDICT.matcher(path);
		if (!method.equals("POST") || !route.matches()) {
			return error(400, "Malformed request: " + PredictJson.shorten(method + " " + path)
					+ ". Use POST /v1/models/NAME[/versions/NUMBER]:predict.");
		}
		try {
			TfModel model = model(decode(route.group(1)));
			if (route.group(3) != null) {
				return predict(labelled(model, decode(route.group(3))), body);
			}
			return predict(
					(route.group(2) != null) ? model.version(Long.parseLong(route.group(2))) : model.versions().get(0),
					body);
		}
		catch (TfException failure) {
			return error(status(failure.code()), String.valueOf(failure.getMessage()));
		}
		catch (RuntimeException unexpected) {
			LOG.log(Level.ERROR, "A predict request failed", unexpected);
			return error(500, "The request failed inside the server; its log says why.");
		}
	}

	private TfModel model(String name) {
		if (this.exposed.test(name)) {
			try {
				return this.repository.model(name);
			}
			catch (UnknownNameException listsPrivateModels) {
				throw unknown(name);
			}
		}
		throw unknown(name);
	}

	private UnknownNameException unknown(String name) {
		return new UnknownNameException("There is no model '" + PredictJson.shorten(name) + "'.",
				this.repository.models().stream().map(TfModel::name).filter(this.exposed).toList());
	}

	private static Reply predict(ModelVersion version, byte[] body) {
		PredictJson.Request request = PredictJson.read(body, name -> function(version, name).signature());
		GraphFunction function = function(version, request.signature());
		Tensors outputs = Batcher.of(function)
			.call(List.of(new Unit(request.inputs(), Unit.Kind.ANY_SHAPES)), Duration.ZERO)
			.get(0)
			.result();
		return new Reply(200, PredictJson.write(outputs, request.byRows()));
	}

	/**
	 * Upstream treats the signature as part of the body, so a wrong one is a bad request.
	 */
	private static GraphFunction function(ModelVersion version, String signature) {
		try {
			return version.function(signature);
		}
		catch (UnknownNameException unknown) {
			throw new InvalidInputException(
					"The model '%s' has no signature '%s'.".formatted(version.name(), PredictJson.shorten(signature)),
					unknown.fix());
		}
	}

	/** Upstream answers an unknown label as a bad request too. */
	private static ModelVersion labelled(TfModel model, String label) {
		try {
			return model.labelled(label);
		}
		catch (UnknownNameException unknown) {
			throw new InvalidInputException(
					"The model '%s' has no label '%s'.".formatted(model.name(), PredictJson.shorten(label)),
					unknown.fix());
		}
	}

	private static String decode(String segment) {
		try {
			return UriUtils.decode(segment, StandardCharsets.UTF_8);
		}
		catch (IllegalArgumentException malformed) {
			throw new InvalidInputException("The path has a malformed percent escape.", "Write a percent sign as %25.");
		}
	}

	private static int status(StatusCode code) {
		return switch (code) {
			case INVALID_ARGUMENT, FAILED_PRECONDITION, OUT_OF_RANGE -> 400;
			case UNAUTHENTICATED -> 401;
			case PERMISSION_DENIED -> 403;
			case NOT_FOUND -> 404;
			case ALREADY_EXISTS, ABORTED -> 409;
			case RESOURCE_EXHAUSTED -> 429;
			case CANCELLED -> 499;
			case UNIMPLEMENTED -> 501;
			case UNAVAILABLE -> 503;
			case DEADLINE_EXCEEDED -> 504;
			default -> 500;
		};
	}

	private static Reply error(int status, String message) {
		return new Reply(status, PredictJson.error(message));
	}

	/** A status and a JSON body. */
	static final class Reply {

		final int status;

		final byte[] json;

		Reply(int status, byte[] json) {
			this.status = status;
			this.json = json;
		}

	}

}
