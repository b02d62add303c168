package io.tensorflux.autoconfigure;

import java.util.Set;
import java.util.TreeSet;

import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.repository.spi.ModelSources;

/**
 * Makes a {@link TfModel} bean for each model in the properties, and each that is in the
 * repository at start-up.
 */
final class ModelBeans implements BeanFactoryPostProcessor {

	private final TensorfluxProperties properties;

	private final ModelSources sources;

	ModelBeans(TensorfluxProperties properties, ModelSources sources) {
		this.properties = properties;
		this.sources = sources;
	}

	@Override
	public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		Set<String> names = new TreeSet<>(this.properties.models().keySet());
		names.addAll(new ModelLocations(this.properties, this.sources).repositoryNames());
		names.forEach(name -> NamedBeans.register(beans, name, TfModel.class,
				() -> beans.getBean(ModelRepository.class).model(name)));
	}

}
