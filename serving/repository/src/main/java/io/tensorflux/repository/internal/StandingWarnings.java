package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.util.List;

import io.tensorflux.ModelRepository;

/** Logs each problem that polls keep finding once, for as long as it lasts. */
final class StandingWarnings {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	private final Level level;

	private final String prefix;

	private volatile List<String> standing = List.of();

	StandingWarnings(Level level, String prefix) {
		this.level = level;
		this.prefix = prefix;
	}

	/** Takes all the problems that the latest poll found. */
	void report(List<String> found) {
		List<String> known = this.standing;
		this.standing = found;
		found.stream()
			.filter(problem -> !known.contains(problem))
			.forEach(problem -> LOG.log(this.level, this.prefix + problem));
	}

	List<String> standing() {
		return this.standing;
	}

}
