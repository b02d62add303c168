package io.tensorflux.actuator.internal;

import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

import org.tensorflow.TensorFlow;
import org.tensorflow.proto.ConfigProto;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.ClosedException;
import io.tensorflux.DeviceOptions;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.Release;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.ServedFunction.BatchingStatus;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.VersionedModel;
import io.tensorflux.spi.Lease;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/**
 * Describes a context and its models as trees for JSON. It never shows a tensor's values,
 * and never causes a function to be traced.
 */
record ContextDescriptions(TfContext context, ModelRepository repository) {

	ObjectNode overview() {
		SessionOptions session = this.context.sessionOptions();
		DeviceOptions devices = this.context.deviceOptions();
		ConfigProto config = this.context.config();
		Object ofSession = object("intraOpThreads", config.getIntraOpParallelismThreads(), "interOpThreads",
				config.getInterOpParallelismThreads(), "timeout", session.timeout(), "shutdownTimeout",
				session.shutdownTimeout(), "xla", session.xla(), "opLibraries",
				session.opLibraries().stream().map(ModelFolders::name).toList());
		Object ofDevices = object("visible", devices.visible(), "cpuCount", devices.cpuCount(), "defaultDevice",
				devices.defaultDevice().orElse(""), "softPlacement", config.getAllowSoftPlacement(), "gpuMemoryGrowth",
				devices.gpuMemoryGrowth(), "gpuMemoryLimit", devices.gpuMemoryLimit());
		return object("tensorflowVersion", TensorFlow.version(), "tensorfluxVersion", Release.version(), "options",
				object("session", ofSession, "devices", ofDevices), "devices", this.context.devices(), "models",
				models(), "functions", functions());
	}

	List<?> variables() {
		return this.context.variables()
			.stream()
			.map(variable -> object("name", variable.name(), "type", variable.type().toString(), "shape",
					variable.shape().asArray(), "bytes", bytes(variable), "trainable", variable.isTrainable()))
			.toList();
	}

	static long bytes(TfVariable<?> variable) {
		return Math.max(0, variable.shape().size()) * variable.type().byteSize();
	}

	List<?> models() {
		return this.repository.status().stream().map(VersionStatus::model).distinct().map(this::model).toList();
	}

	ObjectNode model(String name) {
		List<VersionStatus> statuses = this.repository.status()
			.stream()
			.filter(status -> status.model().equals(name))
			.toList();
		Optional<TfModel> model = statuses.isEmpty() ? Optional.of(this.repository.model(name))
				: this.repository.models().stream().filter(served -> served.name().equals(name)).findFirst();
		Optional<VersionedModel> served = model.filter(VersionedModel.class::isInstance)
			.map(VersionedModel.class::cast);
		return object("name", name, "labels", served.map(VersionedModel::labels).orElse(Map.of()), "split",
				served.map(VersionedModel::split).orElse(Map.of()), "versions",
				statuses.stream()
					.map(status -> object("version", status.version(), "state", status.state(), "admission",
							ModelFolders.withoutFolders(status.detail()), "signatures",
							model.map(found -> signatures(found, status.version())).orElse(Map.of())))
					.toList());
	}

	List<?> functions() {
		return this.context.functions().stream().map(function -> function(function.name())).toList();
	}

	ObjectNode function(String name) {
		TracedFunction function = this.context.function(name);
		return object("name", name, "declared", function.isDeclared(), "batching", batching(function), "traces",
				function.traces()
					.stream()
					.map(trace -> object("signature", trace.signature().toString(), "cause", trace.cause(),
							"optimization", optimization(trace)))
					.toList());
	}

	private Map<String, Object> signatures(TfModel model, long number) {
		Map<String, Object> signatures = new TreeMap<>();
		try (Lease<ModelVersion> version = new VersionSelector(number, "").lease(model)) {
			version.get().signatureNames().forEach(name -> signatures.put(name, signature(version.get(), name)));
			return signatures;
		}
		catch (UnknownNameException | ClosedException notServed) {
			return Map.of();
		}
	}

	private ObjectNode signature(ModelVersion version, String name) {
		try {
			GraphFunction function = version.function(name);
			return object("inputs", texts(function.signature().inputs()), "outputs",
					texts(function.signature().outputs()), "batching", batching(function), "optimization",
					optimization(function));
		}
		catch (UnsupportedSignatureException refused) {
			return object("unsupported", refused.problem());
		}
	}

	private static List<String> texts(List<TensorSpec> specs) {
		return specs.stream().map(TensorSpec::toString).toList();
	}

	private static ObjectNode optimization(Object signatureOrTrace) {
		Optimization done = (signatureOrTrace instanceof Optimizable optimizable) ? optimizable.optimization()
				: Optimization.none(List.of("it has no graph"));
		return object("rewritten", done.isRewritten(), "rewrites", done.rewrites(), "precision",
				done.precision().toString(), "backend", done.oneRow().backend().name().toLowerCase(Locale.ROOT),
				"speedUp", done.oneRow().speedUp(), "batchBackend",
				done.batch().backend().name().toLowerCase(Locale.ROOT), "batchSpeedUp", done.batch().speedUp(),
				"deviation", done.deviation(), "notes",
				done.notes().stream().map(ModelFolders::withoutFolders).toList());
	}

	private ObjectNode batching(GraphFunction function) {
		ServedFunction served = Invoker.of(this.context).served(function);
		BatchingStatus state = served.batchingStatus();
		return object("verdict",
				Optional.ofNullable(state.batched())
					.map(batched -> batched ? "batched" : "unbatched")
					.orElse("undecided"),
				"reason", state.reason(), "mergesCallers", served.options().mergeCallers(), "maxRows",
				served.options().maxRows(), "maxQueuedRows", served.options().maxQueuedRows());
	}

}
