package io.tensorflux.test;

import java.util.HashSet;
import java.util.Set;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;

import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.repository.spi.RepositoryCustomizer;
import io.tensorflux.serving.TfConverter;

/** Lets a test do without the models that it fakes, or whose clients it mocks. */
@AutoConfiguration(before = TensorfluxAutoConfiguration.class)
final class FakeModelAutoConfiguration {

	/** A test with fakes or mocks may never need the native library. */
	@Bean
	@ConditionalOnMissingBean
	TfContext tfContext(TfContext.Builder builder) {
		return builder.lazy(true).build();
	}

	@Bean
	static MockedClients tfMockedClients() {
		return new MockedClients();
	}

	@Bean
	RepositoryCustomizer tfFakeModels(TfContext context, ObjectProvider<FakeModel> fakes,
			ObjectProvider<TfConverter<?, ?>> converters, MockedClients mocked) {
		return (repository, loads) -> {
			Set<String> taken = new HashSet<>();
			for (FakeModel fake : fakes) {
				TfModel model = fake.model(context, converters.orderedStream().toList());
				repository.register(model);
				taken.add(model.name());
			}
			for (String name : mocked.unneededModels()) {
				if (taken.add(name) && loads.containsKey(name)) {
					repository.defer(name, loads.get(name));
				}
			}
			return taken;
		};
	}

}
