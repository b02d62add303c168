package io.tensorflux.internal.store;

import java.io.IOException;
import java.net.URI;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.function.UnaryOperator;

import io.tensorflux.ConfigurationException;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.capi.NativeSession;
import io.tensorflux.internal.model.AssetChecksums;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.ScratchFolder;
import io.tensorflux.spi.ModelPublisher;

/**
 * Writes a SavedModel into a hidden folder, checks that it runs, and then gives it the
 * next version number with one rename.
 */
public final class Exporter {

	private Exporter() {
	}

	public static Path export(NativeRuntime runtime, Path modelFolder,
			Map<String, ? extends TracedFunction> signatures) {
		Path folder = VariableFiles.checkedFolder(modelFolder);
		SavedModelGraph graph = new SavedModelGraph(runtime, signatures);
		return DurableFiles.attempt("export to " + folder, () -> {
			try (ScratchFolder scratch = ScratchFolder.draft(folder, ".export-")) {
				Path draft = scratch.path();
				Files.createDirectories(draft.resolve("variables"));
				Files.write(draft.resolve("saved_model.pb"),
						AssetChecksums.addTo(graph.toSavedModel(), graph.assets).toByteArray());
				if (!graph.saved.isEmpty()) {
					NativeSession.holding(ModelPart.models(graph.saved),
							() -> VariableFiles.save(draft.resolve("variables/variables"), graph.saved, Map.of()));
				}
				for (Map.Entry<String, Path> asset : graph.assets.entrySet()) {
					Files.copy(asset.getValue(),
							Files.createDirectories(draft.resolve("assets")).resolve(asset.getKey()));
				}
				ExportCheck.run(runtime, draft);
				DurableFiles.sync(draft);
				return publish(draft, folder);
			}
		});
	}

	/** Exports into a temporary folder, and uploads that. */
	public static URI publish(URI location, UnaryOperator<Path> export) {
		ModelPublisher publisher = ServiceLoader.load(ModelPublisher.class, ModelPublisher.class.getClassLoader())
			.findFirst()
			.orElseThrow(() -> new ConfigurationException("Exporting to a URL needs the storage module.",
					"Add io.tensorflux:tensorflux-storage."));
		return DurableFiles.attempt("export through a temporary folder", () -> {
			try (ScratchFolder scratch = ScratchFolder.temporary("tensorflux-export-")) {
				return publisher.publish(export.apply(scratch.path()), location);
			}
		});
	}

	private static Path publish(Path draft, Path folder) throws IOException {
		while (true) {
			Path target = folder.resolve(Long.toString(1 + DurableFiles.list(folder)
				.stream()
				.flatMapToLong(entry -> ModelFolders.version(entry).stream())
				.max()
				.orElse(0)));
			try {
				return Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
			}
			catch (FileSystemException failure) {
				// If the target exists now, another exporter took the number, so try the
				// next.
				if (!Files.exists(target)) {
					throw failure;
				}
			}
		}
	}

}
