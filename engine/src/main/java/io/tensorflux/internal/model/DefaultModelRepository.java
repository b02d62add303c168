package io.tensorflux.internal.model;

import java.lang.System.Logger.Level;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;

/**
 * Serves the highest version of each model that it is given, and those that have a label.
 */
public final class DefaultModelRepository implements ModelRepository, AutoCloseable {

	private static final System.Logger LOG = System.getLogger(DefaultModelRepository.class.getName());

	private final BiFunction<String, Path, ModelVersion> loader;

	private final SortedMap<String, TfModel> models = new ConcurrentSkipListMap<>();

	/** The loader takes a model's name and the folder of one version. */
	public DefaultModelRepository(BiFunction<String, Path, ModelVersion> loader) {
		this.loader = loader;
	}

	@Override
	public TfModel load(String name, Path location) {
		return load(name, location, Map.of());
	}

	public synchronized TfModel load(String name, Path location, Map<String, Long> labels) {
		if (has(name)) {
			throw new ConfigurationException("A model named '" + name + "' is served already.",
					"Give the new one another name.");
		}
		Path latest = ModelFolders.latest(location);
		List<Path> folders = Stream
			.concat(Stream.of(latest),
					labels.values()
						.stream()
						.sorted(Comparator.reverseOrder())
						.map(version -> ModelFolders.sibling(latest, version)))
			.distinct()
			.toList();
		List<ModelVersion> versions = new ArrayList<>();
		try {
			folders.forEach(folder -> versions.add(this.loader.apply(name, folder)));
		}
		catch (RuntimeException broken) {
			versions.forEach(ModelVersion::close);
			throw broken;
		}
		versions.forEach(version -> LOG.log(Level.INFO,
				() -> "Serving " + version + " with the signatures " + version.signatureNames()));
		return add(new ServedModel(name, List.copyOf(versions), Map.copyOf(labels)));
	}

	public TfModel add(TfModel model) {
		this.models.put(model.name(), model);
		return model;
	}

	public boolean has(String name) {
		return this.models.containsKey(name);
	}

	@Override
	public List<TfModel> models() {
		return List.copyOf(this.models.values());
	}

	@Override
	public TfModel model(String name) {
		TfModel model = this.models.get(name);
		if (model == null) {
			throw new UnknownNameException("There is no model '" + name + "'.", this.models.keySet());
		}
		return model;
	}

	@Override
	public void close() {
		this.models.values().forEach(model -> model.versions().forEach(ModelVersion::close));
	}

}
