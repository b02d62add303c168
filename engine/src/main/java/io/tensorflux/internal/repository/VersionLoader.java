package io.tensorflux.internal.repository;

import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

import io.tensorflux.ModelVersion;
import io.tensorflux.internal.admission.Admission;
import io.tensorflux.internal.admission.AdmissionOptions;
import io.tensorflux.internal.call.Daemons;
import io.tensorflux.internal.capi.Gate;
import io.tensorflux.internal.context.DefaultContext;
import io.tensorflux.internal.model.LoadedModel;

/**
 * Loads and examines a version, and arranges for it to be freed away from the callers'
 * threads.
 */
final class VersionLoader {

	/**
	 * Freeing takes a core for a moment, which the next version's first calls need more.
	 */
	private static final Executor SOON = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS,
			task -> Daemons.named("tensorflux-retire").newThread(task).start());

	private final DefaultContext context;

	private final Admission admission;

	VersionLoader(DefaultContext context, Admission admission) {
		this.context = context;
		this.admission = admission;
	}

	/**
	 * Returns nothing if the candidate was refused, or if its files changed meanwhile.
	 */
	Optional<Admitted> admit(VersionKeeper keeper, long version, Candidate candidate, AdmissionOptions options,
			Consumer<ModelVersion> fits) {
		FolderState files = candidate.files;
		long start = System.nanoTime();
		LoadedModel model = null;
		String detail = null;
		try {
			model = this.context.load(keeper.name, candidate.folder);
			fits.accept(model);
			detail = this.admission.examine(model, candidate.folder, options);
		}
		catch (RuntimeException | OutOfMemoryError failure) {
			candidate.refuse(keeper.name, version, failure);
		}
		candidate.look(candidate.folder);
		if (model == null || detail == null || !candidate.files.sameModel(files)) {
			Optional.ofNullable(model).ifPresent(LoadedModel::free);
			candidate.refusal()
				.ifPresent(reason -> this.context.listener().loaded(keeper.name, System.nanoTime() - start, false));
			return Optional.empty();
		}
		this.context.listener().loaded(keeper.name, System.nanoTime() - start, true);
		LoadedModel admitted = model;
		return Optional
			.of(new Admitted(model, files, detail, new Gate(() -> SOON.execute(() -> retire(keeper, admitted)))));
	}

	private void retire(VersionKeeper keeper, LoadedModel model) {
		model.free();
		if (!keeper.routing().versions().containsKey(model.version())) {
			this.context.listener().retired(keeper.name, model.version());
		}
	}

}
