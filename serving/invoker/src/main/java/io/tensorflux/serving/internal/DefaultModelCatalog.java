package io.tensorflux.serving.internal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.serving.spi.ModelCatalog;

/**
 * Looks a name up among the repository's exposed models, and then among the functions.
 *
 * @param knownFunctions keeps what the source gave at the first look-up, by name
 */
public record DefaultModelCatalog(ModelRepository repository, Predicate<String> exposed,
		Supplier<List<? extends GraphFunction>> functionSource,
		AtomicReference<@Nullable Map<String, TfModel>> knownFunctions) implements ModelCatalog {

	@Override
	public List<TfModel> models() {
		Map<String, TfModel> all = new TreeMap<>(functions());
		this.repository.models()
			.stream()
			.filter(model -> isExposed(model.name()))
			.forEach(model -> all.put(model.name(), model));
		return List.copyOf(all.values());
	}

	@Override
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

	@Override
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

	private Map<String, TfModel> functions() {
		Map<String, TfModel> known = this.knownFunctions.get();
		if (known == null) {
			known = new HashMap<>();
			for (GraphFunction function : this.functionSource.get()) {
				known.put(function.name(), new SingleFunctionModel(function));
			}
			this.knownFunctions.set(known);
		}
		return known;
	}

	private boolean isServed(String name) {
		return isExposed(name) && this.repository.models().stream().anyMatch(model -> model.name().equals(name));
	}

	@Override
	public boolean isExposed(String name) {
		return this.exposed.test(name);
	}

	@Override
	public UnknownNameException unknown(String name) {
		return new UnknownNameException(
				status(name).isEmpty() ? "There is no model '" + ErrorText.shorten(name) + "'."
						: "The model '" + name + "' has no available version; its status says why.",
				models().stream().map(TfModel::name).toList());
	}

}
