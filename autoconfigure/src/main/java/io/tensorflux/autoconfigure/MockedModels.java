package io.tensorflux.autoconfigure;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * The models that a test needs no more, because it has put a mock in the place of each of
 * their clients.
 */
final class MockedModels implements BeanFactoryPostProcessor {

	private final Map<Class<?>, String> modelsByClient;

	private final Set<String> names = new HashSet<>();

	MockedModels(Map<Class<?>, String> modelsByClient) {
		this.modelsByClient = modelsByClient;
	}

	Set<String> names() {
		return this.names;
	}

	/**
	 * No ordinary bean has been made at this point, so a client that exists already is a
	 * test's.
	 */
	@Override
	public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		Set<String> needed = new HashSet<>();
		this.modelsByClient.forEach((client, model) -> {
			boolean mocked = Arrays.stream(beans.getBeanNamesForType(client, true, false))
				.allMatch(beans::containsSingleton);
			(mocked ? this.names : needed).add(model);
		});
		this.names.removeAll(needed);
	}

}
