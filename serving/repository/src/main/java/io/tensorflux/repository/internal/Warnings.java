package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Set;

import io.tensorflux.ModelRepository;

/** Logs what each poll finds, once for as long as it lasts. */
final class Warnings {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private Set<String> standing = Set.of();

	synchronized void report(List<String> found) {
		found.stream()
			.filter(warning -> !this.standing.contains(warning))
			.forEach(warning -> LOG.log(Level.WARNING, warning));
		this.standing = Set.copyOf(found);
	}

}
