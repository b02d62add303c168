package io.tensorflux.repository.spi;

/**
 * A source that may answer from an earlier listing, because listing is slow or costs
 * money. The defaults are for one that looks afresh each time it is asked.
 */
public interface WatchedSource {

	/** Lists again now, and waits for that. */
	default void refresh() {
	}

	/** Has that repository poll for listings. Only the first call counts. */
	default void watchWith(ManagedRepository repository) {
	}

}
