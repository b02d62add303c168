package io.tensorflux.protocol.internal;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SortedMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.support.Release;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallStatistics;
import io.tensorflux.serving.spi.batch.CallStatistics.Tally;
import io.tensorflux.serving.spi.batch.Rows;

import static io.tensorflux.codecs.spi.JsonTrees.object;

/**
 * What the Open Inference Protocol and Triton's extensions say about models, as JSON
 * trees. REST prints them, and gRPC makes messages of them.
 */
public record OpenInferenceModels(ProtocolContext context) {

	public static ObjectNode server() {
		return object("name", "tensorflux", "version", Release.version(), "extensions", List.of("binary_tensor_data",
				"classification", "model_configuration", "model_repository", "statistics"));
	}

	/** In Triton's terms a model has a batch axis if all its tensors have one. */
	public static boolean hasBatchAxis(FunctionSignature signature) {
		return !signature.inputs().isEmpty() && tensors(signature).allMatch(Rows::hasBatchAxis);
	}

	public static Stream<TensorSpec> tensors(FunctionSignature signature) {
		return Stream.concat(signature.inputs().stream(), signature.outputs().stream());
	}

	/** Triton says 400 for a model that it knows but does not serve. */
	public ObjectNode ready(ModelPath path) {
		try {
			return path.lease(catalog()).use(version -> object("name", version.name(), "ready", true));
		}
		catch (UnknownNameException notServed) {
			throw catalog().status(path.name()).isEmpty() ? notServed
					: new InvalidInputException(notServed.problem(), notServed.fix());
		}
	}

	public ObjectNode metadata(ModelPath path) {
		FunctionSignature signature = path.lease(catalog()).use(this::served).signature();
		Function<TensorSpec, ObjectNode> describe = spec -> object("name", spec.name(), "datatype", datatype(spec),
				"shape", dims(spec, 0));
		return object("name", path.name(), "versions", numbers(versions(path)).map(String::valueOf).toList(),
				"platform", platform(path).label, "inputs", signature.inputs().stream().map(describe).toList(),
				"outputs", signature.outputs().stream().map(describe).toList());
	}

	/** As in Triton, the shapes leave the batch axis out if the model has one. */
	public ObjectNode config(ModelPath path) {
		ServedFunction function = path.lease(catalog()).use(this::served);
		FunctionSignature signature = function.signature();
		boolean batched = hasBatchAxis(signature);
		List<Long> versions = numbers(catalog().model(path.name()).versions()).toList();
		TritonPlatform platform = platform(path);
		ObjectNode config = object("name", path.name(), "platform", platform.label, "backend", platform.backend,
				"version_policy", object("specific", object("versions", versions)), "max_batch_size",
				batched ? function.options().maxRows() : 0);
		Function<TensorSpec, ObjectNode> describe = spec -> object("name", spec.name(), "data_type",
				"TYPE_" + ((spec.type() == DType.STRING) ? "STRING" : datatype(spec)), "dims",
				dims(spec, batched ? 1 : 0));
		Set<String> optional = function.inputSpecs().optional();
		ArrayNode inputs = config.putArray("input");
		signature.inputs().forEach(in -> inputs.add(describe.apply(in).put("optional", optional.contains(in.name()))));
		ArrayNode outputs = config.putArray("output");
		signature.outputs().forEach(out -> outputs.add(describe.apply(out).put("label_filename", "")));
		return (batched && function.options().mergeCallers()) ? config.set("dynamic_batching", object()) : config;
	}

	/** Describes the versions that the path names, or else those of all models. */
	public ObjectNode statistics(@Nullable ModelPath path) {
		Stream<ModelVersion> versions = (path != null) ? versions(path).stream()
				: catalog().models().stream().flatMap(model -> model.versions().stream());
		return object("model_stats", versions.map(this::statisticsOf).toList());
	}

	public List<ObjectNode> index(boolean onlyReady) {
		return catalog().status()
			.stream()
			.filter(status -> !onlyReady || status.state() == VersionStatus.State.AVAILABLE)
			.map(status -> object("name", status.model(), "version", Long.toString(status.version()), "state",
					switch (status.state()) {
						case AVAILABLE -> "READY";
						case WAITING, LOADING -> "LOADING";
						case REFUSED, RETIRED -> "UNAVAILABLE";
					}, "reason",
					status.refusal()
						.map(ClientErrors::message)
						.orElse((status.state() == VersionStatus.State.RETIRED) ? "unloaded" : "")))
			.toList();
	}

	public ObjectNode unload(String name) {
		return change(name, repository -> repository.unload(name));
	}

	/**
	 * Loads a model with Triton's parameters, in which null stands for a value that is no
	 * string. A configuration that does not fit is undone, so the model stays as it was.
	 */
	public ObjectNode load(String name, Map<String, @Nullable String> parameters) {
		return change(name, any -> {
			TritonConfig config = new TritonConfig(name, parameters);
			if (!(any instanceof ManagedRepository repository)) {
				any.reload(name);
				return;
			}
			Consumer<TfModel> check = model -> {
				config.requirePlatform(() -> VersionSelector.DEFAULT.lease(model).use(TritonPlatform::of));
				config.requireTensors(() -> VersionSelector.DEFAULT.lease(model).use(this::served).signature());
			};
			repository.models().stream().filter(model -> model.name().equals(name)).forEach(check);
			UnaryOperator<BatchOptions> earlier = this.context.invoker().override(name, config::batching);
			try {
				check.accept(repository.reload(name, config.versions()));
			}
			catch (RuntimeException failure) {
				this.context.invoker().override(name, earlier);
				throw failure;
			}
		});
	}

	/** Changes the repository, whose own errors would name private models and folders. */
	private ObjectNode change(String name, Consumer<ModelRepository> change) {
		ModelRepository repository = this.context.repositoryToManage(name);
		if (!catalog().isExposed(name)) {
			throw catalog().unknown(name);
		}
		try {
			change.accept(repository);
			return object();
		}
		catch (UnknownNameException listsPrivateModels) {
			throw catalog().unknown(name);
		}
		catch (ModelLoadException namesFolders) {
			throw new InvalidInputException("The model '" + name + "' did not load.",
					catalog().status(name)
						.stream()
						.flatMap(status -> status.refusal().stream())
						.findFirst()
						.map(ClientErrors::message)
						.orElse("Its folder cannot be read, or holds no version to serve."));
		}
	}

	/** Copying in and out is counted within {@code compute_infer}. */
	private ObjectNode statisticsOf(ModelVersion version) {
		CallStatistics statistics = callsOf(version);
		ObjectNode none = duration(new Tally(0, 0));
		SortedMap<Integer, Tally> runs = statistics.runsByRows();
		long count = runs.values().stream().mapToLong(Tally::count).sum();
		long nanos = runs.values().stream().mapToLong(Tally::nanos).sum();
		return object("name", version.name(), "version", Long.toString(version.version()), "last_inference",
				statistics.lastCallMillis(), "inference_count", statistics.answeredRows(), "execution_count", count,
				"inference_stats",
				object("success", duration(statistics.succeeded()), "fail", duration(statistics.failed()), "queue",
						duration(statistics.queued()), "compute_input", none, "compute_infer",
						duration(new Tally(count, nanos)), "compute_output", none, "cache_hit", none, "cache_miss",
						none),
				"response_stats", Map.of(), "batch_stats",
				runs.entrySet()
					.stream()
					.map(size -> object("batch_size", size.getKey(), "compute_input", none, "compute_infer",
							duration(size.getValue()), "compute_output", none))
					.toList(),
				"memory_usage", List.of());
	}

	private static ObjectNode duration(Tally tally) {
		return object("count", tally.count(), "ns", tally.nanos());
	}

	/** A version that this protocol cannot call has had no calls. */
	private CallStatistics callsOf(ModelVersion version) {
		try {
			return new ModelPath(version.name(), version.version(), "").lease(catalog()).use(this::served).statistics();
		}
		catch (TfException notCallable) {
			return CallStatistics.NONE;
		}
	}

	private ServedFunction served(ModelVersion version) {
		return this.context.invoker()
			.served(ClientErrors.asBadRequest(() -> version.function(VersionSelector.usualSignature(version))));
	}

	/** Returns the version that the path names, or else all. */
	private List<ModelVersion> versions(ModelPath path) {
		return (path.version() < 0) ? catalog().model(path.name()).versions() : path.lease(catalog()).use(List::of);
	}

	private TritonPlatform platform(ModelPath path) {
		return path.lease(catalog()).use(TritonPlatform::of);
	}

	private ModelCatalog catalog() {
		return this.context.catalog();
	}

	private static Stream<Long> numbers(List<ModelVersion> versions) {
		return versions.stream().map(ModelVersion::version).sorted();
	}

	private static String datatype(TensorSpec spec) {
		return BinaryTensors.datatype(Objects.requireNonNull(spec.type()));
	}

	private static long[] dims(TensorSpec spec, int skipped) {
		return spec.shape().isUnknown() ? new long[] { -1 }
				: Arrays.stream(spec.shape().asArray()).skip(skipped).toArray();
	}

}
