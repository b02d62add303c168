package io.tensorflux.repository.internal;

import java.lang.System.Logger.Level;
import java.util.List;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfException;

/** Logs each problem that polls keep finding once, for as long as it lasts. */
final class StandingWarnings {

	private static final System.Logger LOG = System.getLogger(ModelRepository.class.getName());

	/** What the latest poll found. */
	volatile List<String> standing = List.of();

	private final Level level;

	private final String prefix;

	StandingWarnings(Level level, String prefix) {
		this.level = level;
		this.prefix = prefix;
	}

	/** Runs a poll whose only problem is what it throws. */
	void attempt(Runnable poll) {
		try {
			poll.run();
			report(List.of());
		}
		catch (TfException failure) {
			report(List.of(String.valueOf(failure.getMessage())));
		}
		catch (OutOfMemoryError full) {
			// Logging would need memory too. The next poll does the work again.
		}
	}

	/** Takes all the problems that the latest poll found. */
	void report(List<String> found) {
		List<String> known = this.standing;
		this.standing = found;
		found.stream()
			.filter(problem -> !known.contains(problem))
			.forEach(problem -> LOG.log(this.level, this.prefix + problem));
	}

}
