package io.tensorflux.autoconfigure;

import java.util.List;
import java.util.Objects;

import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ClassPathScanningCandidateComponentProvider;
import org.springframework.core.ResolvableType;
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
import io.tensorflux.serving.TfConverter;
import io.tensorflux.serving.spi.ModelCatalog;

/** Makes a bean for each {@link TfClient} interface in the application's packages. */
final class ClientBeans implements BeanDefinitionRegistryPostProcessor {

	/** Clients are registered this early so that a test's mocks can replace them. */
	@Override
	public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
		ConfigurableListableBeanFactory beans = (ConfigurableListableBeanFactory) registry;
		ClassPathScanningCandidateComponentProvider scanner = new ClassPathScanningCandidateComponentProvider(false,
				beans.getBean(Environment.class)) {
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

	/** Registers a client, unless the application has a bean of that type already. */
	private static <C> void register(ConfigurableListableBeanFactory beans, Class<C> type) {
		if (beans.getBeanNamesForType(type, true, false).length == 0) {
			String name = NamedBeans.register(beans, StringUtils.uncapitalizeAsProperty(type.getSimpleName()), type,
					() -> create(beans, type));
			beans.getBeanDefinition(name).setLazyInit(false);
		}
	}

	private static <C> C create(ConfigurableListableBeanFactory beans, Class<C> type) {
		String name = type.getAnnotation(TfClient.class).value();
		ModelCatalog catalog = ModelCatalog.of(beans.getBean(ModelRepository.class), any -> true,
				() -> beans.getBeanProvider(TracedFunction.class).stream().toList());
		TfClients.Factory factory = TfClients
			.with(beans.<TfConverter<?, ?>>getBeanProvider(ResolvableType.forClass(TfConverter.class))
				.orderedStream()
				.toList());
		TfModel model;
		try {
			model = catalog.model(name);
		}
		catch (UnknownNameException unknown) {
			List<TracedFunction> ofBean = beans.getBean(FunctionBeans.class)
				.matching(found -> found.owner().equals(name));
			if (!ofBean.isEmpty()) {
				return factory.create(type, ofBean);
			}
			throw new UnknownNameException(
					"The @TfClient " + type.getName() + " is for '" + name + "', which is no model or function.",
					catalog.models().stream().map(TfModel::name).toList());
		}
		return ModelCatalog.asFunction(model)
			.map(function -> factory.create(type, function))
			.orElseGet(() -> factory.create(type, model));
	}

}
