package io.tensorflux.autoconfigure;

import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.annotation.Role;
import org.springframework.context.annotation.Scope;
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.DeviceOptions;
import io.tensorflux.ModelRepository;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.repository.spi.ExternalModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositoryCustomizer;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.StorageOptions;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.Invoker;

/**
 * The context, its options, the models and the traced functions. Each bean that an
 * application could define yields to its own; the others are of package-private types.
 */
@AutoConfiguration
@EnableConfigurationProperties(TensorfluxProperties.class)
public final class TensorfluxAutoConfiguration {

	@Bean
	@ConditionalOnMissingBean
	SessionOptions tfSessionOptions(TensorfluxProperties properties) {
		return properties.session()
			.toOptions()
			.withOptimize(properties.optimize().enabled())
			.withBackend(properties.optimize().backend())
			.withOneDnn(properties.asksForBfloat16());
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
	 * It is made before the properties' bean, since the names of the models decide which
	 * beans there are.
	 */
	@Bean
	@ConditionalOnMissingBean
	static ModelSources tfModelSources(Environment environment, PackagedModels files) {
		TensorfluxProperties properties = TensorfluxProperties.of(environment);
		TensorfluxProperties.Storage storage = properties.storage();
		return ModelSources.create(new StorageOptions(storage.pollInterval(), properties.repository().quietPeriod(),
				storage.cacheFolder(), storage.cacheSize().toBytes()), files::resolve);
	}

	@Bean
	@Lazy(false)
	ModelEvents tfModelEvents(ApplicationEventPublisher publisher) {
		return new ModelEvents(publisher);
	}

	@Bean
	@ConditionalOnMissingBean
	Monitoring tfMonitoring(TfContext context, TensorfluxProperties properties, ModelEvents events,
			ListableBeanFactory beans) {
		return MonitoringFactory.create(context, properties, events, beans);
	}

	/** Never lazy: the application is ready only once its models are loaded. */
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

	@Bean
	static BatchingConfigurer tfBatchingConfigurer(Environment environment) {
		return new BatchingConfigurer(TensorfluxProperties.of(environment));
	}

	@Bean
	static ModelBeans tfModelBeans(Environment environment, ModelSources sources) {
		return new ModelBeans(TensorfluxProperties.of(environment), sources);
	}

	@Bean
	static FunctionBeans tfFunctionBeans() {
		return new FunctionBeans();
	}

	@Bean
	@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
	static FunctionProxies tfFunctionProxies(FunctionBeans functions) {
		return new FunctionProxies(functions);
	}

}
