package io.tensorflux.repository.spi;

import java.io.IOException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

import org.jspecify.annotations.Nullable;

import io.tensorflux.repository.internal.StateFolder;

/**
 * Keeps small notes about one model across restarts, such as the verdicts of its
 * rollouts.
 * <p>
 * A note is written once, and never changed. So replicas share the place without locks,
 * and a bucket needs no right to replace or delete. To overrule a note, add one under a
 * new name. Several kinds of note share the place, so pass over names that you do not
 * know. {@code toString} names the place, and neither it nor a failure holds a secret.
 */
public interface ModelState {

	/** The hidden folder beside a model's versions that holds its notes. */
	String FOLDER = ".rollout";

	/**
	 * Returns a model's place below the state path, if that is given, or else beside its
	 * versions. An archive or a web address has no place beside it.
	 */
	static Optional<ModelState> of(String model, ModelSource source, @Nullable Path statePath) {
		return (statePath != null)
				? Optional.of(in(statePath.resolve(URLEncoder.encode(model, StandardCharsets.UTF_8)))) : source.state();
	}

	/** Keeps each note as a file in that folder, which the first write makes. */
	static ModelState in(Path folder) {
		return new StateFolder(folder);
	}

	/** Returns the names of the notes. It is cheap enough to ask at each poll. */
	Set<String> names() throws IOException;

	byte[] read(String name) throws IOException;

	/**
	 * Writes a note whole or not at all, unless there is one of that name.
	 * @param name letters, digits, dots and hyphens, with no dot at the start
	 */
	void add(String name, byte[] content) throws IOException;

	/** Throws if notes cannot be added here, as on a read-only volume. */
	void requireWritable() throws IOException;

}
