package io.tensorflux.test;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.annotation.AnnotationUtils;

import io.tensorflux.reactive.TfClient;

/** Finds the models whose {@link TfClient}s a test has all replaced with mocks. */
final class MockedClients implements BeanFactoryPostProcessor {

	private final Map<String, Boolean> allMockedByModel = new HashMap<>();

	/**
	 * No ordinary bean has been made at this point, so a client that exists already is a
	 * test's.
	 */
	@Override
	public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		for (String name : beans.getBeanDefinitionNames()) {
			Class<?> type = beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
			TfClient client = (type != null) ? AnnotationUtils.findAnnotation(type, TfClient.class) : null;
			if (client != null) {
				this.allMockedByModel.merge(client.value(), beans.containsSingleton(name), Boolean::logicalAnd);
			}
		}
	}

	List<String> unneededModels() {
		return this.allMockedByModel.keySet().stream().filter(this.allMockedByModel::get).toList();
	}

}
