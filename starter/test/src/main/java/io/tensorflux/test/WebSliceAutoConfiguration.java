package io.tensorflux.test;

import java.util.List;
import java.util.stream.Stream;

import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;

import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.autoconfigure.TensorfluxControllerAutoConfiguration;
import io.tensorflux.autoconfigure.TensorfluxReactiveAutoConfiguration;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.repository.spi.RepositoryCustomizer;

/**
 * Brings models and clients into a {@code @WebMvcTest} or {@code @WebFluxTest} that has a
 * {@link FakeModel}. A slice needs only what its controllers inject, so all else is left
 * until something asks for it.
 */
@AutoConfiguration
@ConditionalOnBean(FakeModel.class)
@Import({ TensorfluxAutoConfiguration.class, TensorfluxReactiveAutoConfiguration.class,
		TensorfluxControllerAutoConfiguration.class, FakeModelAutoConfiguration.class })
final class WebSliceAutoConfiguration {

	@Bean
	static BeanFactoryPostProcessor tfLazyClients() {
		return beans -> Stream.of(beans.getBeanDefinitionNames()).map(beans::getBeanDefinition).forEach(definition -> {
			Class<?> type = definition.getResolvableType().resolve();
			if (type != null && type.isAnnotationPresent(TfClient.class)) {
				definition.setLazyInit(true);
			}
		});
	}

	@Bean
	RepositoryCustomizer tfDeferredModels(List<FakeModel> fakes) {
		return (repository, loads) -> {
			loads.forEach((name, load) -> {
				if (fakes.stream().noneMatch(fake -> fake.name.equals(name))) {
					repository.defer(name, load);
				}
			});
			return loads.keySet();
		};
	}

}
