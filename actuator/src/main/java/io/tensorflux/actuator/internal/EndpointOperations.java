package io.tensorflux.actuator.internal;

import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Supplier;

import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;
import org.springframework.lang.Nullable;
import org.springframework.util.ClassUtils;

import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.actuator.spi.TensorFlowEndpoint;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.monitoring.spi.RolloutControl;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.OutlinedGraph;

/**
 * Answers the routes under {@code /actuator/tensorflow}. It writes its own JSON, so the
 * application's settings do not change the replies.
 */
// Actuator 3.5 knows an optional parameter only by Spring's own, deprecated Nullable.
@SuppressWarnings("deprecation")
public record EndpointOperations(TfContext context, ModelRepository repository,
		Monitoring monitoring) implements TensorFlowEndpoint {

	private static final int PAGE_SIZE = 100;

	private static final int NOT_IMPLEMENTED = 501;

	@ReadOperation
	public WebEndpointResponse<byte[]> overview() {
		return json(descriptions()::overview);
	}

	@ReadOperation
	public WebEndpointResponse<byte[]> section(@Selector String section) {
		return json(() -> Map.of(section, switch (oneOf(section, "devices", "variables", "models", "functions")) {
			case "devices" -> this.context.devices();
			case "variables" -> descriptions().variables();
			case "models" -> descriptions().models();
			default -> descriptions().functions();
		}));
	}

	@ReadOperation
	public WebEndpointResponse<byte[]> one(@Selector String section, @Selector String name) {
		return json(() -> isModels(section) ? descriptions().model(name) : descriptions().function(name));
	}

	/**
	 * Serves {@code NAME/graph}, {@code NAME/waterfall}, {@code models/NAME/drift} and
	 * {@code models/NAME/rollout}. Requests take turns, since a graph that holds its
	 * weights is copied to the heap.
	 */
	@ReadOperation(producesFrom = GraphFormat.class)
	public synchronized WebEndpointResponse<byte[]> graph(@Selector String section, @Selector String name,
			@Selector String part, GraphFormat accepted, @Nullable String format, @Nullable Long version,
			@Nullable String signature, @Nullable String type, @Nullable String filter, @Nullable Integer page,
			@Nullable Integer size, @Nullable String scope, @Nullable String explanation) {
		return guarded(() -> {
			if (part.equals("waterfall")) {
				oneOf(section, "models", "functions");
				return drawing(WaterfallChart.of(name, Objects.toString(explanation, "")), GraphFormat.SVG);
			}
			GraphFormat wanted = (format != null)
					? GraphFormat.valueOf(oneOf(format, "json", "svg", "dot").toUpperCase(Locale.ROOT)) : accepted;
			if (isModels(section) && !oneOf(part, "graph", "drift", "rollout", "waterfall").equals("graph")) {
				boolean drift = part.equals("drift");
				if (wanted == GraphFormat.SVG) {
					return drawing(
							drift ? HistogramChart.ofDrift(name, this.monitoring.driftOf(name), version, signature)
									: HistogramChart.ofRollout(name, this.monitoring.rolloutOf(name)),
							wanted);
				}
				return json(() -> drift ? Map.of("functions", this.monitoring.driftOf(name))
						: this.monitoring.rolloutOf(name).describe());
			}
			oneOf(part, "graph");
			FunctionGraph graph = isModels(section) ? signature(name, version, signature).use(GraphFunction::graph)
					: this.context.function(name).graph();
			if (wanted == GraphFormat.JSON) {
				return json(() -> OperationList.page(graph, Objects.toString(type, ""), Objects.toString(filter, ""),
						Objects.requireNonNullElse(page, 0), Objects.requireNonNullElse(size, PAGE_SIZE)));
			}
			if (wanted == GraphFormat.SVG && !ClassUtils.isPresent("org.eclipse.elk.alg.layered.LayeredLayoutProvider",
					getClass().getClassLoader())) {
				return json(NOT_IMPLEMENTED, Map.of("error",
						"Drawing a graph as SVG needs a library that this application lacks. Add io.tensorflux:tensorflux-graph-drawing, or ask for format=dot."));
			}
			GraphDrawing drawing = new GraphDrawing(((OutlinedGraph) graph).outline(), Objects.toString(scope, ""));
			String text = (wanted == GraphFormat.DOT) ? drawing.toDot() : GraphSvg.of(drawing, opened -> "?format=svg"
					+ query("version", version) + query("signature", signature) + query("scope", opened));
			return drawing(text, wanted);
		});
	}

	/**
	 * Serves {@code models/NAME/} followed by {@code profile}, {@code reload},
	 * {@code promote}, {@code reject} or {@code rollback}; {@code functions/NAME/profile}
	 * and {@code functions/NAME/clear}.
	 */
	@WriteOperation
	public WebEndpointResponse<byte[]> act(@Selector String section, @Selector String name, @Selector String part) {
		return json(() -> {
			if (!isModels(section)) {
				if (oneOf(part, "clear", "profile").equals("profile")) {
					return profileOf(this.context.function(name));
				}
				ManagedContext.of(this.context).clearTraces(name);
				return descriptions().function(name);
			}
			return switch (oneOf(part, "profile", "reload", "promote", "reject", "rollback")) {
				case "profile" -> signature(name, null, null).use(this::profileOf);
				case "reload" -> descriptions().model(this.repository.reload(name).name());
				case "promote" -> promote(name);
				case "reject" -> decide(name, RolloutControl::reject);
				default -> decide(name, RolloutControl::rollBack);
			};
		});
	}

	/** Serves {@code models/NAME/profile/SIGNATURE}. */
	@WriteOperation
	public WebEndpointResponse<byte[]> profile(@Selector String section, @Selector String name, @Selector String part,
			@Selector String signature) {
		return json(() -> {
			oneOf(section + "/NAME/" + part, "models/NAME/profile");
			return signature(name, null, signature).use(this::profileOf);
		});
	}

	private ContextDescriptions descriptions() {
		return new ContextDescriptions(this.context, this.repository);
	}

	/**
	 * A candidate on trial comes first, then a version that is held back for its
	 * signature, and then one that a rollout rejected.
	 */
	private Object promote(String model) {
		RolloutControl rollout;
		try {
			rollout = this.monitoring.rolloutOf(model);
		}
		catch (UnknownNameException noRollout) {
			if (!this.repository.promote(model)) {
				throw new UnknownNameException(
						"No version of the model '" + model + "' is held back. " + noRollout.problem(), List.of());
			}
			return descriptions().model(model);
		}
		boolean accepted = !rollout.describe().has("candidate") && this.repository.promote(model);
		// A shadow cannot compare two signatures, so the accepted version skips its
		// trial.
		return (accepted && !rollout.describe().has("candidate")) ? rollout.describe()
				: decide(model, RolloutControl::promote);
	}

	private Object decide(String model, Consumer<RolloutControl> decision) {
		RolloutControl rollout = this.monitoring.rolloutOf(model);
		decision.accept(rollout);
		return rollout.describe();
	}

	private Object profileOf(GraphFunction function) {
		return CallProfile.of(Invoker.of(this.context).served(function));
	}

	private Lease<GraphFunction> signature(String model, @Nullable Long version, @Nullable String signature) {
		return new VersionSelector(Objects.requireNonNullElse(version, -1L), "").lease(this.repository.model(model))
			.map(held -> held.function((signature != null) ? signature : VersionSelector.usualSignature(held)));
	}

	private static WebEndpointResponse<byte[]> drawing(String text, GraphFormat format) {
		return new WebEndpointResponse<>(text.getBytes(StandardCharsets.UTF_8), format);
	}

	private static boolean isModels(String section) {
		return oneOf(section, "models", "functions").equals("models");
	}

	private static String oneOf(String part, String... valid) {
		if (!List.of(valid).contains(part)) {
			throw new UnknownNameException("There is no '" + ErrorText.shorten(part) + "' here.", List.of(valid));
		}
		return part;
	}

	private static String query(String name, @Nullable Object value) {
		return (value == null) ? "" : "&" + name + "=" + URLEncoder.encode(value.toString(), StandardCharsets.UTF_8);
	}

	private static WebEndpointResponse<byte[]> json(Supplier<Object> tree) {
		return guarded(() -> json(WebEndpointResponse.STATUS_OK, tree.get()));
	}

	private static WebEndpointResponse<byte[]> json(int status, Object tree) {
		return new WebEndpointResponse<>(JsonMapper.shared().writeValueAsBytes(tree), status,
				GraphFormat.JSON.getProducedMimeType());
	}

	private static WebEndpointResponse<byte[]> guarded(Supplier<WebEndpointResponse<byte[]>> reply) {
		try {
			return reply.get();
		}
		catch (TfException | UnsupportedOperationException failure) {
			return json(
					(failure instanceof UnknownNameException) ? WebEndpointResponse.STATUS_NOT_FOUND
							: WebEndpointResponse.STATUS_BAD_REQUEST,
					Map.of("error", ModelFolders.withoutFolders(String.valueOf(failure.getMessage()))));
		}
	}

}
