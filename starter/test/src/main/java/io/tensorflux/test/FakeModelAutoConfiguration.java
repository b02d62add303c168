package io.tensorflux.test;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.core.annotation.AnnotationUtils;

import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.reactive.TfClient;
import io.tensorflux.repository.spi.RepositoryCustomizer;
import io.tensorflux.serving.TfConverter;

/** Lets a test do without the models that it fakes, or whose clients it mocks. */
@AutoConfiguration
@Import(FakeModelAutoConfiguration.MockedClients.class)
final class FakeModelAutoConfiguration {

	/** The context is lazy, since a test with fakes may never need the native library. */
	@Bean
	static BeanPostProcessor tfLazyContext() {
		return new BeanPostProcessor() {
			@Override
			public Object postProcessAfterInitialization(Object bean, String name) {
				return (bean instanceof TfContext.Builder builder) ? builder.lazy(true) : bean;
			}
		};
	}

	@Bean
	RepositoryCustomizer tfFakeModels(ObjectProvider<TfContext> context, ObjectProvider<FakeModel> fakes,
			ObjectProvider<TfConverter<?, ?>> converters, MockedClients mocked) {
		return (repository, loads) -> {
			Set<String> taken = new HashSet<>();
			for (FakeModel fake : fakes) {
				TfModel model = fake.model(context.getObject(), converters.orderedStream().toList());
				repository.register(model);
				taken.add(model.name());
			}
			mocked.allMockedByModel.forEach((name, allMocked) -> {
				if (allMocked && taken.add(name) && loads.containsKey(name)) {
					repository.defer(name, loads.get(name));
				}
			});
			return taken;
		};
	}

	/** Finds the models whose {@link TfClient}s a test has all replaced with mocks. */
	static final class MockedClients implements BeanFactoryPostProcessor {

		private final Map<String, Boolean> allMockedByModel = new HashMap<>();

		/**
		 * No ordinary bean has been made at this point, so a client that exists already
		 * is a mock.
		 */
		@Override
		public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
			for (String name : beans.getBeanDefinitionNames()) {
				Class<?> type = beans.getBeanDefinition(name).isAbstract() ? null : beans.getType(name, false);
				TfClient client = (type != null) ? AnnotationUtils.findAnnotation(type, TfClient.class) : null;
				if (client != null) {
					this.allMockedByModel.merge(client.value(), beans.containsSingleton(name), Boolean::logicalAnd);
				}
			}
		}

	}

}
