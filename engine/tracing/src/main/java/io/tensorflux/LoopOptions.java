package io.tensorflux;

/** Options of {@link Control#whileLoop}. Immutable. */
public final class LoopOptions {

	private static final LoopOptions DEFAULTS = new LoopOptions(10, -1);

	final int parallelIterations;

	final long maxIterations;

	private LoopOptions(int parallelIterations, long maxIterations) {
		this.parallelIterations = parallelIterations;
		this.maxIterations = maxIterations;
	}

	/** Returns ten parallel iterations and no maximum. */
	public static LoopOptions defaults() {
		return DEFAULTS;
	}

	/**
	 * Sets how many rounds of a traced loop may be under way at once, from 1 to 1,024.
	 * Rounds overlap only if the shapes of all values are fully known. Results and the
	 * order of effects do not depend on it.
	 */
	public LoopOptions withParallelIterations(int count) {
		return new LoopOptions(OptionChecks.count("parallel-iterations", count), this.maxIterations);
	}

	/** Ends the loop after this many rounds, even if its condition still holds. */
	public LoopOptions withMaxIterations(long count) {
		if (count < 0) {
			throw new ConfigurationException("The maximum number of iterations is " + count + ".",
					"Give zero or more.");
		}
		return new LoopOptions(this.parallelIterations, count);
	}

}
