package io.tensorflux.web.internal;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.springframework.util.function.SingletonSupplier;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.json.JsonBody;

/**
 * What clients can see: the models that are not private, and the functions that asked to
 * be served.
 */
public final class Catalog {

	final ModelRepository repository;

	private final Predicate<String> exposed;

	private final Supplier<Map<String, TfModel>> functions;

	/** The functions are asked for at the first request, when their beans exist. */
	public Catalog(ModelRepository repository, Predicate<String> exposed, Supplier<List<GraphFunction>> functions) {
		this.repository = repository;
		this.exposed = exposed;
		this.functions = SingletonSupplier.of(() -> functions.get()
			.stream()
			.collect(
					Collectors.<GraphFunction, String, TfModel>toMap(GraphFunction::name, FunctionModel::new)))::obtain;
	}

	List<TfModel> models() {
		Map<String, TfModel> all = new TreeMap<>(this.functions.get());
		this.repository.models()
			.stream()
			.filter(model -> isExposed(model.name()))
			.forEach(model -> all.put(model.name(), model));
		return List.copyOf(all.values());
	}

	TfModel model(String name) {
		try {
			if (isExposed(name)) {
				return this.repository.model(name);
			}
		}
		catch (UnknownNameException listsPrivateModels) {
			return function(name);
		}
		return function(name);
	}

	/** Returns every version that is known, served or not. */
	List<VersionStatus> status() {
		return Stream
			.concat(this.repository.status().stream().filter(status -> isExposed(status.model())),
					this.functions.get()
						.keySet()
						.stream()
						.sorted()
						.map(name -> new VersionStatus(name, 1, VersionStatus.State.AVAILABLE, "", Optional.empty())))
			.toList();
	}

	List<VersionStatus> status(String name) {
		return status().stream().filter(status -> status.model().equals(name)).toList();
	}

	boolean isExposed(String name) {
		return this.exposed.test(name);
	}

	UnknownNameException unknown(String name) {
		return new UnknownNameException(
				status(name).isEmpty() ? "There is no model '" + JsonBody.shorten(name) + "'."
						: "The model '" + name + "' has no available version; its status says why.",
				models().stream().map(TfModel::name).toList());
	}

	private TfModel function(String name) {
		return Optional.ofNullable(this.functions.get().get(name)).orElseThrow(() -> unknown(name));
	}

	/** A function as a model that is its own only version. */
	private record FunctionModel(GraphFunction only) implements TfModel, ModelVersion {

		@Override
		public String name() {
			return this.only.name();
		}

		@Override
		public long version() {
			return 1;
		}

		@Override
		public List<ModelVersion> versions() {
			return List.of(this);
		}

		@Override
		public ModelVersion version(long version) {
			if (version != 1) {
				throw new UnknownNameException("The model '%s' is not serving a version %s.".formatted(name(), version),
						List.of(1));
			}
			return this;
		}

		@Override
		public ModelVersion labelled(String label) {
			throw new UnknownNameException("The model '" + name() + "' has no labels.", List.of());
		}

		@Override
		public List<String> signatureNames() {
			return List.of(DEFAULT_SIGNATURE);
		}

		@Override
		public GraphFunction function(String signature) {
			if (!signature.equals(DEFAULT_SIGNATURE)) {
				throw new UnknownNameException(
						"The model '%s' has no signature '%s'.".formatted(name(), JsonBody.shorten(signature)),
						signatureNames());
			}
			return this.only;
		}

		@Override
		public GraphFunction function() {
			return this.only;
		}

		@Override
		public void close() {
			// The context owns the function.
		}

	}

}
