package io.tensorflux.repository.spi;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfModel;
import io.tensorflux.VersionStatus;
import io.tensorflux.repository.internal.DefaultModelRepository;
import io.tensorflux.spi.ManagedContext;

/** A repository as its owner sees it. Any thread may call any method. */
public interface ManagedRepository extends ModelRepository, AutoCloseable {

	/** Makes an empty repository whose models all have the same options. */
	static ManagedRepository create(TfContext context, RepositoryOptions settings, ModelOptions options) {
		return create(context, settings, name -> options, status -> {
		}, VersionHooks.NONE);
	}

	/**
	 * Makes an empty repository.
	 * @param options gives the options of a model by its name
	 * @param listener hears each change of a version's status. It hears the changes of
	 * one model in order, on a thread that nothing waits for.
	 */
	static ManagedRepository create(TfContext context, RepositoryOptions settings,
			Function<String, ModelOptions> options, Consumer<VersionStatus> listener, VersionHooks hooks) {
		return DefaultModelRepository.create(ManagedContext.of(context), settings, options, listener, hooks);
	}

	/** Returns the options that a model has unless it is given others. */
	ModelOptions options(String name);

	/**
	 * Serves a model, or changes how it is served, and waits for the outcome.
	 * @param complete whether the files cannot be half-copied, like those in a jar
	 * @return why nothing is served, if so; the source is watched either way
	 */
	Optional<ModelLoadException> serve(String name, ModelSource source, ModelOptions options, boolean complete);

	/**
	 * Serves each model of a source that has not been given another way, and waits for
	 * those that are there now.
	 */
	void watch(RepositorySource source);

	/** Serves a model that the caller has made. No source is loaded under its name. */
	void register(TfModel model);

	/** Puts off a model's load until {@link #model} is asked for that name. */
	void defer(String name, Runnable load);

	/**
	 * Reloads a model under a changed form of its configured options. If that fails, the
	 * earlier options hold again.
	 */
	TfModel reload(String name, UnaryOperator<ModelOptions> change);

	/** Looks at the sources of all models that often, from now on. Zero means never. */
	void poll(Duration interval);

	/**
	 * Runs a look at a folder, store or file that often until the repository closes, or
	 * never if the interval is zero. The look may block, and never runs beside itself. A
	 * {@link TfException} that it throws is logged once for as long as it lasts.
	 */
	void poll(Duration interval, Runnable look);

	/** Describes each load that has timed out and that TensorFlow cannot stop. */
	List<String> stuckLoads();

	/** Stops polling and loading. The context frees the versions after their calls. */
	@Override
	void close();

}
