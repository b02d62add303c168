package io.tensorflux.internal.repository;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.model.ModelFolders;
import org.jspecify.annotations.Nullable;

/** What is known about the folder of one version. Guarded by its keeper. */
final class Candidate {

	Path folder;

	FolderState files;

	private long unchangedSince = System.nanoTime();

	private @Nullable TfException refusal;

	Candidate(Path folder) {
		this.folder = folder;
		this.files = FolderState.read(folder);
	}

	/** Looks again. Other files of the model have earned another try. */
	void look(Path present) {
		FolderState now = FolderState.read(present);
		this.refusal = now.sameModel(this.files) ? this.refusal : null;
		this.unchangedSince = now.equals(this.files) ? this.unchangedSince : System.nanoTime();
		this.folder = present;
		this.files = now;
	}

	boolean isQuiet(Duration period, Haste haste) {
		return haste == Haste.NOW || System.nanoTime() - this.unchangedSince >= period.toNanos()
				|| (haste == Haste.START_UP && this.files.changed().plus(period).isBefore(Instant.now()));
	}

	Optional<TfException> refusal() {
		return Optional.ofNullable(this.refusal);
	}

	/** Clients may read the reason, so it names the version's folder as NAME/NUMBER. */
	void refuse(String model, long version, Throwable failure) {
		TfException known = (failure instanceof TfException ours) ? ours : new TfException(StatusCode.INTERNAL,
				"It could not be examined: " + failure + ".",
				(failure instanceof OutOfMemoryError)
						? "Raise the heap to twice the size of saved_model.pb, or export the weights as variables, which stay off the heap."
						: "Check its files.");
		String problem = known.problem().replace(ModelFolders.absolute(this.folder), model + "/" + version);
		this.refusal = new ModelLoadException(known.code(), problem, known.fix(), failure);
	}

	void pardon() {
		this.refusal = null;
	}

}
