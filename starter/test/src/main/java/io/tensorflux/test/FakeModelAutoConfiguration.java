package io.tensorflux.test;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

import io.tensorflux.repository.internal.ModelReplacement;
import io.tensorflux.serving.TfConverter;

/** Hands the {@link FakeModel} beans to the repository. */
@AutoConfiguration
final class FakeModelAutoConfiguration {

	@Bean
	ModelReplacement tfFakeModels(ObjectProvider<FakeModel> fakes, ObjectProvider<TfConverter<?, ?>> converters) {
		return context -> fakes.stream().map(fake -> fake.model(context, converters.orderedStream().toList())).toList();
	}

}
