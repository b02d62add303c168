package io.tensorflux.web.internal;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.codecs.internal.InferJson;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallStatistics;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.support.ErrorText;
import io.tensorflux.support.Release;

/**
 * What the Open Inference Protocol and Triton's extensions say about models, as trees for
 * JSON. REST prints them, and gRPC makes messages of them.
 */
public final class InferModels {

	private final ModelCatalog catalog;

	private final Invoker invoker;

	public InferModels(ProtocolContext context) {
		this.catalog = context.catalog();
		this.invoker = context.invoker();
	}

	public static Map<String, Object> server() {
		return JsonBody.object("name", "tensorflux", "version", Release.version(), "extensions", List
			.of("binary_tensor_data", "classification", "model_configuration", "model_repository", "statistics"));
	}

	/** In Triton's terms a model has a batch axis if all its tensors have one. */
	public static boolean hasBatchAxis(FunctionSignature signature) {
		return !signature.inputs().isEmpty() && Stream.concat(signature.inputs().stream(), signature.outputs().stream())
			.allMatch(Rows::hasBatchAxis);
	}

	public Map<String, Object> config(ModelPath target) {
		return target.lease(this.catalog)
			.use(version -> TritonConfig.describe(version.name(), served(version),
					versionNumbers(this.catalog.model(target.name()).versions())));
	}

	public Map<String, ?> statistics(ModelPath target) {
		return statistics(versions(target).stream());
	}

	public Map<String, ?> allStatistics() {
		return statistics(this.catalog.models().stream().flatMap(all -> all.versions().stream()));
	}

	/** Triton says 400 for a model that it knows but does not serve. */
	public Map<String, Object> ready(ModelPath target) {
		try {
			return target.lease(this.catalog).use(version -> JsonBody.object("name", version.name(), "ready", true));
		}
		catch (UnknownNameException notServed) {
			throw this.catalog.status(target.name()).isEmpty() ? notServed
					: new InvalidInputException(notServed.problem(), notServed.fix());
		}
	}

	private ServedFunction served(ModelVersion version) {
		return this.invoker
			.served(ModelPath.asBadRequest(() -> version.function(VersionSelector.usualSignature(version))));
	}

	/** Returns the version that the path names, or else all. */
	private List<ModelVersion> versions(ModelPath target) {
		return (target.selector().version() < 0) ? this.catalog.model(target.name()).versions()
				: target.lease(this.catalog).use(List::of);
	}

	private static List<Long> versionNumbers(List<ModelVersion> versions) {
		return versions.stream().map(ModelVersion::version).sorted().toList();
	}

	private Map<String, ?> statistics(Stream<ModelVersion> versions) {
		return Map.of("model_stats",
				versions.map(version -> TritonStatistics.describe(version, statistics(version))).toList());
	}

	/** A version that this protocol cannot call has had no calls. */
	private CallStatistics statistics(ModelVersion version) {
		try {
			return new VersionSelector(version.version(), "").lease(this.catalog.model(version.name()))
				.use(held -> served(held).statistics());
		}
		catch (TfException notCallable) {
			return new CallStatistics();
		}
	}

	public Map<String, Object> metadata(ModelPath target) {
		FunctionSignature signature = target.lease(this.catalog).use(version -> served(version).signature());
		return JsonBody.object("name", target.name(), "versions",
				versionNumbers(versions(target)).stream().map(String::valueOf).toList(), "platform",
				"tensorflow_savedmodel", "inputs", describe(signature.inputs()), "outputs",
				describe(signature.outputs()));
	}

	private static List<Map<String, Object>> describe(List<TensorSpec> specs) {
		return specs.stream()
			.map(spec -> JsonBody.object("name", spec.name(), "datatype",
					InferJson.datatype(Objects.requireNonNull(spec.type())), "shape",
					spec.shape().isUnknown() ? List.of(-1) : Arrays.stream(spec.shape().asArray()).boxed().toList()))
			.toList();
	}

	public List<Map<String, Object>> index(boolean onlyReady) {
		return this.catalog.status()
			.stream()
			.filter(status -> !onlyReady || status.state() == VersionStatus.State.AVAILABLE)
			.map(status -> JsonBody.object("name", status.model(), "version", Long.toString(status.version()), "state",
					switch (status.state()) {
						case AVAILABLE -> "READY";
						case WAITING, LOADING -> "LOADING";
						case REFUSED, RETIRED -> "UNAVAILABLE";
					}, "reason",
					status.refusal()
						.map(Failures::message)
						.orElse((status.state() == VersionStatus.State.RETIRED) ? "unloaded" : "")))
			.toList();
	}

	/** Loads or unloads a model. The body of a load may hold a configuration. */
	public void control(String name, boolean load, @Nullable JsonBody body) {
		if (!this.catalog.isExposed(name)) {
			throw this.catalog.unknown(name);
		}
		try {
			if (load) {
				load(name, TritonConfig.read(body, name));
			}
			else {
				this.catalog.repository().unload(name);
			}

		}
		catch (UnknownNameException listsPrivateModels) {
			throw this.catalog.unknown(name);
		}
		catch (ModelLoadException namesFolders) {
			throw new InvalidInputException("The model '" + name + "' did not load.",
					this.catalog.status(name)
						.stream()
						.flatMap(status -> status.refusal().stream())
						.findFirst()
						.map(Failures::message)
						.orElse("Its folder cannot be read, or holds no version to serve."));
		}
	}

	/** A configuration that does not fit is undone, so the model stays as it was. */
	private void load(String name, TritonConfig config) {
		if (!(this.catalog.repository() instanceof ManagedRepository repository)) {
			this.catalog.repository().reload(name);
			return;
		}
		repository.models()
			.stream()
			.filter(model -> model.name().equals(name))
			.forEach(model -> requireTensors(model, config));
		UnaryOperator<BatchOptions> earlier = this.invoker.override(name, config.batching());
		try {
			requireTensors(repository.reload(name, config.versions()), config);
		}
		catch (RuntimeException failure) {
			this.invoker.override(name, earlier);
			throw failure;
		}
	}

	private void requireTensors(TfModel model, TritonConfig config) {
		for (String name : config.tensorNames()) {
			FunctionSignature signature = VersionSelector.DEFAULT.lease(model)
				.use(version -> served(version).signature());
			if (Stream.concat(signature.inputs().stream(), signature.outputs().stream())
				.noneMatch(spec -> spec.name().equals(name))) {
				throw new InvalidInputException(
						"The config lists '" + ErrorText.shorten(name) + "', which the model lacks.",
						"Its signature is " + signature + ".");
			}
		}
	}

}
