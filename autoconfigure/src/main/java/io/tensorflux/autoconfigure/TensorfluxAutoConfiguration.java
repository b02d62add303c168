package io.tensorflux.autoconfigure;

import java.util.Set;
import java.util.stream.Collectors;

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
import org.springframework.core.env.Environment;
import org.springframework.core.io.ResourceLoader;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.DeviceOptions;
import io.tensorflux.ModelRepository;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.repository.internal.ModelReplacement;
import io.tensorflux.repository.spi.ExternalModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.Invoker;

/**
 * The context, its options, the models and the traced functions. Each bean yields to the
 * application's own.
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
	TfContext tfContext(SessionOptions session, DeviceOptions devices, ObjectProvider<ConfigCustomizer> customizers,
			TensorfluxProperties properties, ObjectProvider<ModelReplacement> replacements,
			ObjectProvider<MockedModels> mocked) {
		// A test with fakes or mocks may never need the native library.
		boolean inTest = replacements.stream().findAny().isPresent() || !mockedNames(mocked).isEmpty();
		TfContext.Builder builder = TfContext.builder()
			.lazy(inTest)
			.session(session)
			.devices(devices)
			.runEagerly(properties.functions().runEagerly())
			.maxTraces(properties.functions().maxTraces());
		customizers.orderedStream().forEach(builder::customizer);
		return builder.build();
	}

	/**
	 * It is made before the properties' bean, since the names of the models decide which
	 * beans there are.
	 */
	@Bean
	static ModelLocations tfModelLocations(Environment environment, ResourceLoader resources) {
		return new ModelLocations(TensorfluxProperties.of(environment), resources);
	}

	/** The locations close it. */
	@Bean(destroyMethod = "")
	ModelSources tfModelSources(ModelLocations locations) {
		return locations.sources;
	}

	@Bean
	@Lazy(false)
	ModelEvents tfModelEvents(ApplicationEventPublisher publisher) {
		return new ModelEvents(publisher);
	}

	@Bean
	Monitoring tfMonitoring(TfContext context, TensorfluxProperties properties, ModelEvents events,
			ListableBeanFactory beans) {
		return MonitoringFactory.create(context, properties, events, beans);
	}

	/** Never lazy: the application is ready only once its models are loaded. */
	@Bean
	@Lazy(false)
	ModelRepository tfModelRepository(TfContext context, ModelLocations locations, TensorfluxProperties properties,
			ModelEvents events, Monitoring monitoring, ObjectProvider<ExternalModels> external,
			ObjectProvider<ModelReplacement> replacements, ObjectProvider<MockedModels> mocked) {
		ManagedRepository repository = ManagedRepository.create(context,
				new RepositoryOptions(properties.repository().quietPeriod(), properties.repository().loadTimeout(),
						properties.repository().maxUnpackedSize().toBytes()),
				properties::modelOptions, events::publish, monitoring);
		try {
			replacements.forEach(replacement -> replacement.models(context).forEach(repository::register));
			locations.addAllTo(repository, external.stream().toList(), mockedNames(mocked));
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
	SmartInitializingSingleton tfCallInterceptors(TfContext context, ObjectProvider<CallInterceptor> interceptors) {
		return () -> interceptors.orderedStream()
			.forEach(interceptor -> Invoker.of(context).addInterceptor(interceptor));
	}

	@Bean
	static BatchingConfigurer tfBatchingConfigurer(Environment environment) {
		return new BatchingConfigurer(TensorfluxProperties.of(environment));
	}

	@Bean
	static ModelBeans tfModelBeans(Environment environment, ModelLocations locations) {
		return new ModelBeans(environment, locations);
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

	private static Set<String> mockedNames(ObjectProvider<MockedModels> mocked) {
		return mocked.stream().flatMap(models -> models.names().stream()).collect(Collectors.toSet());
	}

}
