package io.tensorflux.autoconfigure;

import java.util.List;
import java.util.Objects;

import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.env.Environment;
import org.springframework.core.io.DefaultResourceLoader;
import org.springframework.core.type.filter.AnnotationTypeFilter;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;
import io.tensorflux.UnknownNameException;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.serving.spi.ModelCatalog;

/**
 * Finds {@link TfClient} interfaces in the application's packages, and makes a bean for
 * each.
 */
final class ClientBeans implements BeanFactoryPostProcessor {

	private final Environment environment;

	ClientBeans(Environment environment) {
		this.environment = environment;
	}

	@Override
	public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		ClassPathScanningCandidateComponentProvider scanner = new ClassPathScanningCandidateComponentProvider(false,
				this.environment) {
			@Override
			protected boolean isCandidateComponent(AnnotatedBeanDefinition definition) {
				return true;
			}
		};
		scanner.setResourceLoader(new DefaultResourceLoader(beans.getBeanClassLoader()));
		scanner.addIncludeFilter(new AnnotationTypeFilter(TfClient.class));
		List<String> packages = AutoConfigurationPackages.has(beans) ? AutoConfigurationPackages.get(beans) : List.of();
		packages.stream()
			.flatMap(name -> scanner.findCandidateComponents(name).stream())
			.map(found -> Objects.requireNonNull(found.getBeanClassName()))
			.distinct()
			.forEach(name -> register(beans, ClassUtils.resolveClassName(name, beans.getBeanClassLoader())));
	}

	/** Yields to a bean of the application's own, such as a mock. */
	private static <C> void register(ConfigurableListableBeanFactory beans, Class<C> type) {
		if (beans.getBeanNamesForType(type, true, false).length == 0) {
			String name = NamedBeans.register(beans, StringUtils.uncapitalizeAsProperty(type.getSimpleName()), type,
					() -> create(beans, type));
			beans.getBeanDefinition(name).setLazyInit(false);
		}
	}

	private static <C> C create(ConfigurableListableBeanFactory beans, Class<C> type) {
		String name = type.getAnnotation(TfClient.class).value();
		ModelCatalog catalog = new ModelCatalog(beans.getBean(ModelRepository.class), any -> true,
				() -> beans.getBeanProvider(TracedFunction.class).stream().toList());
		TfModel model;
		try {
			model = catalog.model(name);
		}
		catch (UnknownNameException unknown) {
			throw new UnknownNameException(
					"The @TfClient " + type.getName() + " is for '" + name + "', which is no model or function.",
					catalog.models().stream().map(TfModel::name).toList());
		}
		return ModelCatalog.asFunction(model)
			.map(function -> TfClients.create(type, function))
			.orElseGet(() -> TfClients.create(type, model));
	}

}
