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

	private final ModelLocations locations;

	ModelBeans(Environment environment, ModelLocations locations) {
		this.environment = environment;
		this.locations = locations;
	}

	@Override
	public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		TensorfluxProperties properties = TensorfluxProperties.of(this.environment);
		Set<String> names = new TreeSet<>(properties.models().keySet());
		names.addAll(this.locations.repositoryNames());
		names.forEach(name -> NamedBeans.register(beans, name, TfModel.class,
				() -> beans.getBean(ModelRepository.class).model(name)));
	}

}
