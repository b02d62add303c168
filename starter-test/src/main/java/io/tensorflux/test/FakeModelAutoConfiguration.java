package io.tensorflux.test;

import io.tensorflux.internal.repository.ModelReplacement;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.context.annotation.Bean;

/** Hands the {@link FakeModel} beans to the repository. */
@AutoConfiguration
final class FakeModelAutoConfiguration {

	@Bean
	ModelReplacement tfFakeModels(ObjectProvider<FakeModel> fakes) {
		return context -> fakes.stream().map(fake -> fake.model(context)).toList();
	}

}
