package io.tensorflux.autoconfigure;

import java.util.Set;
import java.util.TreeSet;

import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.core.env.Environment;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;

/**
 * Makes a {@link TfModel} bean for each model in the properties, and each that is in the
 * repository at start-up.
 */
final class ModelBeans implements BeanFactoryPostProcessor {

	private final Environment environment;

	ModelBeans(Environment environment) {
		this.environment = environment;
	}

	@Override
	public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		TensorfluxProperties properties = TensorfluxProperties.of(this.environment);
		Set<String> names = new TreeSet<>(properties.models().keySet());
		names.addAll(ModelLocations.repositoryFolders(properties).keySet());
		names.forEach(name -> NamedBeans.register(beans, name, TfModel.class,
				() -> beans.getBean(ModelRepository.class).model(name)));
	}

}
