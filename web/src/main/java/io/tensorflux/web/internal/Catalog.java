package io.tensorflux.web.internal;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.json.JsonBody;
import io.tensorflux.internal.repository.LoneFunction;

import org.springframework.util.function.SingletonSupplier;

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
			.collect(Collectors.<GraphFunction, String, TfModel>toMap(GraphFunction::name,
					function -> new LoneFunction(function.name(), function, false))))::obtain;
	}

	List<TfModel> models() {
		Map<String, TfModel> all = new TreeMap<>(this.functions.get());
		this.repository.models()
			.stream()
			.filter(model -> isExposed(model.name()))
			.forEach(model -> all.put(model.name(), model));
		return List.copyOf(all.values());
	}

	/** As for clients and pipelines, a model comes before a function of its name. */
	TfModel model(String name) {
		TfModel function = this.functions.get().get(name);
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

	/** Returns every version that is known, served or not. */
	List<VersionStatus> status() {
		return Stream
			.concat(this.repository.status().stream().filter(status -> isExposed(status.model())),
					this.functions.get()
						.keySet()
						.stream()
						.filter(name -> !isServed(name))
						.sorted()
						.map(name -> new VersionStatus(name, 1, VersionStatus.State.AVAILABLE, "", Optional.empty())))
			.toList();
	}

	List<VersionStatus> status(String name) {
		return status().stream().filter(status -> status.model().equals(name)).toList();
	}

	private boolean isServed(String name) {
		return isExposed(name) && this.repository.models().stream().anyMatch(model -> model.name().equals(name));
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

}
