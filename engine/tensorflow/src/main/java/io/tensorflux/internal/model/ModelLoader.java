package io.tensorflux.internal.model;

import java.nio.file.Path;
import java.util.Map;
import java.util.function.BiFunction;

import io.tensorflux.ClosedException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.spi.OptimizeOptions;

/** Loads a version from its folder or archive, be it a SavedModel or an ONNX model. */
public final class ModelLoader {

	private ModelLoader() {
	}

	/** Loads the model that is exactly at that location. */
	public static LoadedVersion load(NativeRuntime runtime, String name, Path location, LoadOptions options,
			ImportableSignature.OpsImporter importer) {
		return unpacked(name, location, options,
				(version, folder) -> ModelFolders.onnxFile(folder).isPresent()
						? OnnxLoader.find().load(runtime, name, version, folder)
						: LoadedModel.open(runtime, name, version, folder, options, importer));
	}

	/** Loads the highest version at a location, and optimises it with the defaults. */
	public static LoadedVersion loadLatest(NativeRuntime runtime, Path location,
			ImportableSignature.OpsImporter importer) {
		Path folder = ModelFolders.latest(location);
		LoadedVersion model = load(runtime, ModelFolders.modelName(folder), folder, LoadOptions.DEFAULTS, importer);
		return Undo.onFailure(model::free, () -> {
			model.optimize(Map.of(), OptimizeOptions.DEFAULTS);
			return model;
		});
	}

	/**
	 * Keeps an archive unpacked for as long as its model lives, and explains failures.
	 */
	static <M extends LoadedVersion> M unpacked(String name, Path location, LoadOptions options,
			BiFunction<Long, Path, M> open) {
		ModelArchive files = ModelArchive.open(location, options.maxUnpackedBytes());
		try {
			M model = open.apply(ModelFolders.version(location).orElse(1), files.folder());
			model.onFree(files::close);
			return model;
		}
		catch (RuntimeException | Error failure) {
			files.close();
			if (failure instanceof TfException known && !(failure instanceof ModelLoadException)
					&& !(failure instanceof ClosedException)) {
				throw new ModelLoadException(
						known.code(), "The model '%s' did not load from %s: %s".formatted(name,
								ModelFolders.absolute(location), known.problem().strip().replaceFirst("\\.?$", ".")),
						fix(known), known);
			}
			throw failure;
		}
	}

	private static String fix(TfException failure) {
		if (failure.code() == StatusCode.DEADLINE_EXCEEDED) {
			return "Look for an initialiser that does not end, or raise tensorflux.repository.load-timeout.";
		}
		if (!failure.fix().isEmpty()) {
			return failure.fix();
		}
		if (failure.problem().contains("Cannot assign a device")) {
			return "Turn on tensorflux.devices.soft-placement, or provide the device that the model names.";
		}
		return "Check that the whole folder was copied, and that it was exported for serving.";
	}

}
