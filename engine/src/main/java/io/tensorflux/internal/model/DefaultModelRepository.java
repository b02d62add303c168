package io.tensorflux.internal.model;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.List;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiFunction;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;

/** Serves the highest version of each model that it is given. */
public final class DefaultModelRepository implements ModelRepository, AutoCloseable {

	private static final System.Logger LOG = System.getLogger(DefaultModelRepository.class.getName());

	private final BiFunction<String, Path, LoadedModel> loader;

	private final SortedMap<String, ServedModel> models = new ConcurrentSkipListMap<>();

	/** The loader takes a model's name and the folder of one version. */
	public DefaultModelRepository(BiFunction<String, Path, LoadedModel> loader) {
		this.loader = loader;
	}

	@Override
	public synchronized TfModel load(String name, Path location) {
		if (this.models.containsKey(name)) {
			throw new ConfigurationException("A model named '" + name + "' is served already.",
					"Give the new one another name.");
		}
		LoadedModel model = this.loader.apply(name, ModelFolders.latest(location));
		this.models.put(name, new ServedModel(model));
		LOG.log(Level.INFO, () -> "Serving " + model + " with the signatures " + model.signatureNames());
		return model(name);
	}

	@Override
	public List<TfModel> models() {
		return List.copyOf(this.models.values());
	}

	@Override
	public ServedModel model(String name) {
		ServedModel model = this.models.get(name);
		if (model == null) {
			throw new UnknownNameException("There is no model '" + name + "'.", this.models.keySet());
		}
		return model;
	}

	@Override
	public void close() {
		this.models.values().forEach(model -> model.current().close());
	}

}
