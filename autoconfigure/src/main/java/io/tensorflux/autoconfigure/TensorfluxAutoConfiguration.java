package io.tensorflux.autoconfigure;

import java.util.stream.Collectors;

import io.tensorflux.ConfigCustomizer;
import io.tensorflux.DeviceOptions;
import io.tensorflux.ModelRepository;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfContext;
import io.tensorflux.internal.admission.SampleListener;
import io.tensorflux.internal.repository.DefaultModelRepository;
import io.tensorflux.internal.repository.ExternalModels;
import io.tensorflux.internal.repository.ModelReplacement;

import org.springframework.beans.factory.ObjectProvider;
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
		return properties.session().toOptions();
	}

	@Bean
	@ConditionalOnMissingBean
	DeviceOptions tfDeviceOptions(TensorfluxProperties properties) {
		return properties.devices().toOptions();
	}

	@Bean
	@ConditionalOnMissingBean
	TfContext tfContext(SessionOptions session, DeviceOptions devices, ObjectProvider<ConfigCustomizer> customizers,
			TensorfluxProperties properties) {
		TfContext.Builder builder = TfContext.builder()
			.session(session)
			.devices(devices)
			.runEagerly(properties.functions().runEagerly())
			.maxTraces(properties.functions().maxTraces());
		customizers.orderedStream().forEach(builder::customizer);
		return builder.build();
	}

	@Bean
	ModelLocations tfModelLocations(TensorfluxProperties properties, ResourceLoader resources) {
		return new ModelLocations(properties, resources);
	}

	@Bean
	@Lazy(false)
	ModelEvents tfModelEvents(ApplicationEventPublisher publisher) {
		return new ModelEvents(publisher);
	}

	/** Never lazy: the application is ready only once its models are loaded. */
	@Bean
	@Lazy(false)
	ModelRepository tfModelRepository(TfContext context, ModelLocations locations, TensorfluxProperties properties,
			ModelEvents events, ObjectProvider<ExternalModels> external, ObjectProvider<SampleListener> samples,
			ObjectProvider<ModelReplacement> replacements) {
		DefaultModelRepository repository = new DefaultModelRepository(context, properties.repository().quietPeriod(),
				properties::modelOptions, samples.stream().toList(), events);
		replacements.forEach(replacement -> replacement.models(context).forEach(repository::replace));
		locations.addAllTo(repository,
				external.stream().flatMap(models -> models.names().stream()).collect(Collectors.toSet()));
		repository.poll(properties.repository().pollInterval());
		return repository;
	}

	@Bean
	static ModelBeans tfModelBeans(Environment environment) {
		return new ModelBeans(environment);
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
