package io.tensorflux.autoconfigure;

import java.util.function.Function;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Scope;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.DeviceOptions;
import io.tensorflux.ModelRepository;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.repository.spi.ExternalModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositoryCustomizer;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.StorageOptions;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.spi.ManagedContext;

/**
 * Configures the context, the models and the traced functions. Each bean of a public type
 * yields to one that the application defines.
 */
@AutoConfiguration
@EnableConfigurationProperties(TensorfluxProperties.class)
@Import({ FunctionProxies.class, ModelEvents.class, MonitoringConfiguration.class })
public final class TensorfluxAutoConfiguration {

	@Bean
	@ConditionalOnMissingBean
	SessionOptions tfSessionOptions(TensorfluxProperties properties) {
		return properties.sessionOptions();
	}

	@Bean
	@ConditionalOnMissingBean
	DeviceOptions tfDeviceOptions(TensorfluxProperties properties) {
		return properties.devices().toOptions();
	}

	@Bean
	@ConditionalOnMissingBean
	@Scope(BeanDefinition.SCOPE_PROTOTYPE)
	TfContext.Builder tfContextBuilder(SessionOptions session, DeviceOptions devices,
			ObjectProvider<ConfigCustomizer> customizers, TensorfluxProperties properties) {
		TfContext.Builder builder = TfContext.builder()
			.session(session)
			.devices(devices)
			.runEagerly(properties.functions().runEagerly())
			.maxTraces(properties.functions().maxTraces());
		customizers.orderedStream().forEach(builder::customizer);
		return builder;
	}

	@Bean
	@ConditionalOnMissingBean
	TfContext tfContext(TfContext.Builder builder) {
		return builder.build();
	}

	@Bean
	static PackagedModels tfPackagedModels(ResourceLoader resources) {
		return new PackagedModels(resources);
	}

	/**
	 * This bean binds the properties itself, because it is needed before their bean
	 * exists: the names of the models decide which beans there are.
	 */
	@Bean
	@ConditionalOnMissingBean
	static ModelSources tfModelSources(Environment environment, PackagedModels files) {
		TensorfluxProperties properties = TensorfluxProperties.of(environment);
		TensorfluxProperties.Storage storage = properties.storage();
		return ModelSources.create(new StorageOptions(storage.pollInterval(), properties.repository().quietPeriod(),
				storage.cacheFolder(), storage.cacheSize().toBytes()), files::resolve);
	}

	/** It is never lazy, because the application is ready only with its models loaded. */
	@Bean
	@ConditionalOnMissingBean
	@Lazy(false)
	ModelRepository tfModelRepository(TfContext context, ModelSources sources, TensorfluxProperties properties,
			ModelEvents events, Monitoring monitoring, ObjectProvider<ExternalModels> external,
			ObjectProvider<RepositoryCustomizer> customizers) {
		ManagedRepository repository = ManagedRepository.create(context,
				new RepositoryOptions(properties.repository().quietPeriod(), properties.repository().loadTimeout(),
						properties.repository().maxUnpackedSize().toBytes()),
				properties::modelOptions, events::publish, monitoring);
		try {
			new ModelLocations(properties, sources).addAllTo(repository, external.stream().toList(),
					customizers.orderedStream().toList());
			repository.poll(properties.repository().pollInterval());
			return repository;
		}
		catch (RuntimeException | Error failure) {
			repository.close();
			throw failure;
		}
	}

	/** Interceptors are added once all beans exist, so that they may depend on models. */
	@Bean
	@ConditionalOnMissingBean(name = "tfCallInterceptors")
	SmartInitializingSingleton tfCallInterceptors(TfContext context, ObjectProvider<CallInterceptor> interceptors) {
		return () -> interceptors.orderedStream()
			.forEach(interceptor -> Invoker.of(context).addInterceptor(interceptor));
	}

	/**
	 * A post-processor sets the options of batching, so that they apply before anything
	 * can use a context, even one of the application's own.
	 */
	@Bean
	@ConditionalOnMissingBean(name = "tfBatchingConfigurer")
	static BeanPostProcessor tfBatchingConfigurer(Environment environment) {
		Function<String, BatchOptions> options = TensorfluxProperties.of(environment).batchOptions();
		return new BeanPostProcessor() {

			@Override
			public Object postProcessAfterInitialization(Object bean, String name) {
				if (bean instanceof ManagedContext context) {
					Invoker.of(context).configure(options);
				}
				return bean;
			}

		};
	}

	/** Makes a bean for each model that is known at start-up. */
	@Bean
	@ConditionalOnMissingBean(name = "tfModelBeans")
	static BeanFactoryPostProcessor tfModelBeans(Environment environment, ModelSources sources) {
		return beans -> new ModelLocations(TensorfluxProperties.of(environment), sources).names()
			.forEach(name -> NamedBeans.register(beans, name, TfModel.class,
					() -> beans.getBean(ModelRepository.class).model(name)));
	}

	/** It comes after the models, so that a model keeps a name that both have. */
	@Bean
	static FunctionBeans tfFunctionBeans() {
		return new FunctionBeans();
	}

}
