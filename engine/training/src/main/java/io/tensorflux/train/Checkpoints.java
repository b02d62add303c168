package io.tensorflux.train;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.state.DefaultVariable;
import io.tensorflux.internal.store.DurableFiles;
import io.tensorflux.internal.store.VariableFiles;

/**
 * A folder of checkpoints in TensorFlow's format, which Python reads with
 * {@code tf.train.load_checkpoint}. The folder's {@code checkpoint} file names the
 * latest, and is replaced only when a new one is whole, so a kill during a save loses
 * nothing. The last three are kept. One process at a time may save to a folder.
 * <p>
 * A save or restore falls between calls of compiled functions, so it never sees half a
 * training step. That does not hold for a step that runs op by op, or that waits for a
 * queue inside the function.
 */
public final class Checkpoints {

	private static final int KEPT = 3;

	private static final String STATE = "checkpoint";

	private static final Pattern LATEST = Pattern.compile("\\bmodel_checkpoint_path: *\"(.*)\"");

	private static final Pattern FILE = Pattern.compile("ckpt-(\\d{1,18})\\.(index|data-).*");

	/** Saves take turns, even through two objects for one folder. */
	private static final Object SAVING = new Object();

	private final Path folder;

	private final Supplier<List<? extends TfVariable<?>>> variables;

	private final boolean exact;

	private Checkpoints(Path folder, Supplier<List<? extends TfVariable<?>>> variables, boolean exact) {
		this.folder = VariableFiles.checkedFolder(folder);
		this.variables = variables;
		this.exact = exact;
	}

	/**
	 * Covers all variables that the context has at the time, optimisers' state included.
	 * A restore needs exactly those.
	 */
	public static Checkpoints of(Path folder, TfContext context) {
		return new Checkpoints(folder, context::variables, true);
	}

	/**
	 * Covers these variables of one context. A restore ignores any others in the
	 * checkpoint.
	 */
	public static Checkpoints of(Path folder, List<? extends TfVariable<?>> variables) {
		List<? extends TfVariable<?>> copy = List.copyOf(variables);
		return new Checkpoints(folder, () -> copy, false);
	}

	/** Writes a new checkpoint, and returns the prefix of its files. */
	public Path save() {
		return save(Map.of());
	}

	Path save(Map<String, Tensor> notes) {
		synchronized (SAVING) {
			return DurableFiles.attempt("save a checkpoint in " + this.folder, () -> {
				Files.createDirectories(this.folder);
				long number = 1
						+ DurableFiles.list(this.folder).stream().mapToLong(Checkpoints::number).max().orElse(0);
				Path prefix = this.folder.resolve("ckpt-" + number);
				VariableFiles.save(prefix, covered(), notes);
				Path state = Files.writeString(this.folder.resolve(STATE + ".tmp"),
						"model_checkpoint_path: \"" + prefix.getFileName() + "\"\n");
				for (Path file : DurableFiles.list(this.folder)) {
					if (number(file) == number || file.equals(state)) {
						DurableFiles.sync(file);
					}
				}
				Files.move(state, this.folder.resolve(STATE), StandardCopyOption.ATOMIC_MOVE);
				for (Path file : DurableFiles.list(this.folder)) {
					if (number(file) > 0 && number(file) <= number - KEPT) {
						Files.delete(file);
					}
				}
				return prefix;
			});
		}
	}

	/**
	 * Restores the latest checkpoint, if there is one.
	 * @return whether there was one
	 * @throws InvalidInputException if it does not fit. Then, as on any failure, no
	 * variable has changed.
	 */
	public boolean restore() {
		Optional<Path> latest = latest();
		latest.ifPresent(this::restore);
		return latest.isPresent();
	}

	/**
	 * Returns what was saved under that key beside the variables of the latest
	 * checkpoint.
	 */
	Optional<Tensor> note(String key) {
		return latest().flatMap(prefix -> VariableFiles.readNote(covered().get(0).runtime(), prefix, key));
	}

	private Optional<Path> latest() {
		Path state = this.folder.resolve(STATE);
		if (Files.notExists(state)) {
			return Optional.empty();
		}
		return DurableFiles.attempt("read " + state, () -> {
			Matcher latest = LATEST.matcher(Files.readString(state));
			if (!latest.find()) {
				throw new TfException(StatusCode.DATA_LOSS, "The file " + state + " has no model_checkpoint_path.",
						"Restore a checkpoint by its prefix, such as ckpt-1.");
			}
			return Optional.of(this.folder.resolve(latest.group(1)));
		});
	}

	/**
	 * Restores the checkpoint whose files start with that prefix, as {@link #save()}
	 * returned it.
	 */
	public void restore(Path prefix) {
		try {
			VariableFiles.restore(VariableFiles.checkedFolder(prefix), covered(), this.exact);
		}
		catch (TfException failure) {
			throw failure.fix().isEmpty() ? new TfException(failure.code(),
					"The checkpoint " + prefix + " cannot be read, and nothing was changed: " + failure.problem(),
					"Restore an earlier one by its prefix.", failure) : failure;
		}
	}

	private List<DefaultVariable<?>> covered() {
		List<DefaultVariable<?>> all = this.variables.get()
			.stream()
			.<DefaultVariable<?>>map(DefaultVariable::of)
			.distinct()
			.toList();
		if (all.stream().map(DefaultVariable::runtime).distinct().count() != 1) {
			throw new InvalidInputException(
					"A checkpoint needs the variables of one context, but has "
							+ (all.isEmpty() ? "none." : "those of several."),
					"Create the variables first, in one context.");
		}
		return all;
	}

	private static long number(Path file) {
		Matcher name = FILE.matcher(String.valueOf(file.getFileName()));
		return name.matches() ? Long.parseLong(name.group(1)) : 0;
	}

}
