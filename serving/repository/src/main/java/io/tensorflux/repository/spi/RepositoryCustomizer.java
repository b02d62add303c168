package io.tensorflux.repository.spi;

import java.util.Map;
import java.util.Set;

/** A bean that prepares the repository before the configured models are loaded. */
@FunctionalInterface
public interface RepositoryCustomizer {

	/**
	 * Returns the names of the models that it has taken over, which are then not loaded.
	 * @param loads what loads each configured model, by the model's name
	 */
	Set<String> customize(ManagedRepository repository, Map<String, Runnable> loads);

}
