package io.tensorflux.serving.spi;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.serving.internal.DefaultModelCatalog;
import io.tensorflux.serving.internal.SingleFunctionModel;

/**
 * Finds what a name stands for: a model of the repository, or else a traced function.
 * Every front end looks names up here. Errors list only the names that the catalog shows.
 */
public interface ModelCatalog {

	/**
	 * Makes a catalog of the exposed models and of those functions. The functions are
	 * asked for at the first look-up, by when their beans exist.
	 */
	static ModelCatalog of(ModelRepository repository, Predicate<String> exposed,
			Supplier<List<? extends GraphFunction>> functions) {
		return new DefaultModelCatalog(repository, exposed, functions, new AtomicReference<>());
	}

	/** Returns the function, if that is what {@link #model} has found. */
	static Optional<GraphFunction> asFunction(TfModel found) {
		return (found instanceof SingleFunctionModel single) ? Optional.of(single.function()) : Optional.empty();
	}

	ModelRepository repository();

	/** Returns the models and functions that can be called, sorted by name. */
	List<TfModel> models();

	/** Returns the model of that name, or else the function as a one-version model. */
	TfModel model(String name);

	/** Returns every version that is known, served or not. */
	List<VersionStatus> status();

	default List<VersionStatus> status(String name) {
		return status().stream().filter(status -> status.model().equals(name)).toList();
	}

	boolean isExposed(String name);

	/** Returns the error for a name that cannot be called. */
	UnknownNameException unknown(String name);

}
