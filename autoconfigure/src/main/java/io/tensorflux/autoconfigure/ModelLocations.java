package io.tensorflux.autoconfigure;

import java.io.FileNotFoundException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.springframework.util.ResourceUtils;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.repository.spi.ExternalModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelSource;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositoryCustomizer;
import io.tensorflux.repository.spi.RepositorySource;

/** Puts the models that the properties locate into the repository. */
record ModelLocations(TensorfluxProperties properties, ModelSources sources) {

	/** Reads a plain path or a {@code file:} URL. */
	static Path file(String location) {
		String text = location.strip();
		try {
			return text.startsWith(ResourceUtils.FILE_URL_PREFIX) ? ResourceUtils.getFile(text).toPath()
					: Path.of(text);
		}
		catch (FileNotFoundException | InvalidPathException malformed) {
			throw new ConfigurationException("'" + text + "' is not a path.", "Give a path, or a file: URL.",
					malformed);
		}
	}

	static @Nullable Path fileIfGiven(@Nullable String location) {
		return given(location).map(ModelLocations::file).orElse(null);
	}

	/**
	 * Returns the names of the models in the properties and in a local repository. An
	 * absent folder is reported later, since a test or a build may do without it.
	 */
	static Set<String> localNames(TensorfluxProperties properties) {
		Set<String> names = new TreeSet<>(properties.models().keySet());
		given(properties.repository().path()).filter(path -> !ModelSources.isRemote(path))
			.map(ModelLocations::file)
			.filter(Files::exists)
			.ifPresent(path -> names.addAll(ModelFolders.models(path).keySet()));
		return names;
	}

	/** Returns the names of all models, also of those in a remote repository. */
	Set<String> names() {
		Set<String> names = localNames(this.properties);
		given(this.properties.repository().path()).filter(ModelSources::isRemote)
			.ifPresent(url -> names.addAll(this.sources.repository(url).models().keySet()));
		return names;
	}

	/**
	 * Loads the models. One that the properties name must have a version to serve, while
	 * any other in the repository's folder may wait for its first.
	 */
	void addAllTo(ManagedRepository repository, List<ExternalModels> external, List<RepositoryCustomizer> customizers) {
		Optional<String> path = given(this.properties.repository().path());
		Optional<RepositorySource> root = path.filter(text -> ModelSources.isRemote(text) || Files.exists(file(text)))
			.map(this.sources::repository);
		Map<String, ModelSource> folders = root.map(RepositorySource::models).orElse(Map.of());
		Map<String, Runnable> loads = new HashMap<>();
		Stream.concat(this.properties.models().keySet().stream(), folders.keySet().stream())
			.forEach(name -> loads.put(name, () -> serve(repository, name, folders, external)));
		Set<String> taken = new HashSet<>();
		customizers.forEach(customizer -> taken.addAll(customizer.customize(repository, loads)));
		if (root.isEmpty() && taken.isEmpty()) {
			// Listing a folder that is absent throws an error that names it.
			path.map(this.sources::repository).ifPresent(RepositorySource::models);
		}
		external.forEach(models -> taken.addAll(models.names()));
		Set<String> configured = this.properties.models().keySet();
		configured.stream().filter(name -> !taken.contains(name)).map(loads::get).forEach(Runnable::run);
		root.ifPresent(repository::watch);
	}

	private void serve(ManagedRepository repository, String name, Map<String, ModelSource> folders,
			List<ExternalModels> external) {
		Optional<String> location = Optional.ofNullable(this.properties.models().get(name))
			.flatMap(model -> given(model.location()));
		ModelSource folder = location.map(this.sources::model).orElse(folders.get(name));
		if (folder == null) {
			throw new ModelLoadException(StatusCode.NOT_FOUND,
					"The model '" + name + "' has no location, and is not in the repository.",
					"Set tensorflux.models." + name
							+ ".location. Put a name that has dots or spaces in brackets: tensorflux.models[my.model].location.",
					null);
		}
		boolean packaged = location.filter(text -> text.startsWith(ResourceUtils.CLASSPATH_URL_PREFIX)).isPresent();
		if (packaged) {
			requirePlaceForVerdicts(name, folder);
		}
		repository.serve(name, folder, repository.options(name), packaged).ifPresent(failure -> {
			if (external.stream().noneMatch(models -> models.awaited().contains(name))) {
				throw failure;
			}
			ExternalModels.waitOrThrow(folder, failure);
		});
	}

	/**
	 * What is written to the class path does not last. A lone version there needs no
	 * verdict, since no other can come.
	 */
	private void requirePlaceForVerdicts(String name, ModelSource packaged) {
		MonitoringProperties.Rollout rollout = Objects.requireNonNull(this.properties.models().get(name)).rollout();
		if (rollout.strategy() == MonitoringProperties.Strategy.SHADOW && given(rollout.statePath()).isEmpty()
				&& packaged.versions().size() > 1) {
			throw new ConfigurationException(
					"The rollouts of model '" + name
							+ "' have no lasting place for their verdicts, as its versions are on the class path.",
					"Set tensorflux.models." + name
							+ ".rollout.state-path to a writable folder that outlives the application.");
		}
	}

	private static Optional<String> given(@Nullable String text) {
		return Optional.ofNullable(text).map(String::strip).filter(stripped -> !stripped.isEmpty());
	}

}
