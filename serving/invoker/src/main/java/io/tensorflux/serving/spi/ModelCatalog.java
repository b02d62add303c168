package io.tensorflux.serving.spi;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.support.ErrorText;

/**
 * Finds what a name stands for: a model of the repository, or else a traced function.
 * Every front end looks names up here. Errors list only the names that the catalog shows.
 */
public final class ModelCatalog {

	private final ModelRepository repository;

	private final Predicate<String> exposed;

	private final Supplier<List<? extends GraphFunction>> functionSource;

	private volatile @Nullable Map<String, TfModel> functions;

	/**
	 * Makes a catalog of the exposed models and of those functions. The functions are
	 * asked for at the first look-up, by when their beans exist.
	 */
	public ModelCatalog(ModelRepository repository, Predicate<String> exposed,
			Supplier<List<? extends GraphFunction>> functions) {
		this.repository = repository;
		this.exposed = exposed;
		this.functionSource = functions;
	}

	public ModelRepository repository() {
		return this.repository;
	}

	/** Returns the models and functions that can be called, sorted by name. */
	public List<TfModel> models() {
		Map<String, TfModel> all = new TreeMap<>(functions());
		this.repository.models()
			.stream()
			.filter(model -> isExposed(model.name()))
			.forEach(model -> all.put(model.name(), model));
		return List.copyOf(all.values());
	}

	/**
	 * Returns the model of that name, or else the function as a
	 * {@link SingleFunctionModel}.
	 */
	public TfModel model(String name) {
		TfModel function = functions().get(name);
		if (function != null && !isServed(name)) {
			return function;
		}
		if (!isExposed(name)) {
			throw unknown(name);
		}
		try {
			return this.repository.model(name);
		}
		catch (UnknownNameException listsPrivateModels) {
			throw unknown(name);
		}
	}

	/** Returns the function, if that is what {@link #model} has found. */
	public static Optional<GraphFunction> asFunction(TfModel found) {
		return (found instanceof SingleFunctionModel single && !single.anyName()) ? Optional.of(single.only())
				: Optional.empty();
	}

	/** Returns every version that is known, served or not. */
	public List<VersionStatus> status() {
		return Stream
			.concat(this.repository.status().stream().filter(status -> isExposed(status.model())),
					functions().keySet()
						.stream()
						.filter(name -> !isServed(name))
						.sorted()
						.map(name -> new VersionStatus(name, 1, VersionStatus.State.AVAILABLE, "", Optional.empty())))
			.toList();
	}

	public List<VersionStatus> status(String name) {
		return status().stream().filter(status -> status.model().equals(name)).toList();
	}

	private Map<String, TfModel> functions() {
		Map<String, TfModel> known = this.functions;
		if (known == null) {
			known = this.functionSource.get()
				.stream()
				.collect(Collectors.<GraphFunction, String, TfModel>toMap(GraphFunction::name,
						function -> new SingleFunctionModel(function.name(), function, false),
						(first, second) -> second));
			this.functions = known;
		}
		return known;
	}

	private boolean isServed(String name) {
		return isExposed(name) && this.repository.models().stream().anyMatch(model -> model.name().equals(name));
	}

	public boolean isExposed(String name) {
		return this.exposed.test(name);
	}

	public UnknownNameException unknown(String name) {
		return new UnknownNameException(
				status(name).isEmpty() ? "There is no model '" + ErrorText.shorten(name) + "'."
						: "The model '" + name + "' has no available version; its status says why.",
				models().stream().map(TfModel::name).toList());
	}

}
