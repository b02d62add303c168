package io.tensorflux.test;

import org.junit.jupiter.api.Test;

import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.SpringBootConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.test.context.bean.override.mockito.MockitoBean;

import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.reactive.TfClient;

import static org.assertj.core.api.Assertions.assertThat;

/** One model is faked, one has only a mocked client, and one has a real client too. */
@TfTest(properties = { "tensorflux.repository.path=absent", "tensorflux.models.faked.location=absent",
		"tensorflux.models.mocked.location=../../testdata/models/echo_f32",
		"tensorflux.models.shared.location=../../testdata/models/echo_f32" })
class TestModelsTests {

	@MockitoBean
	Mocked mocked;

	@MockitoBean
	SharedAndMocked sharedAndMocked;

	@Test
	void onlyTheModelsThatAreNeededAreLoaded(@Autowired ModelRepository repository, @Autowired Faked faked,
			@Autowired Shared shared) {
		assertThat(faked.of(new float[] { 1 })).containsExactly(42);
		assertThat(shared.of(new float[] { 1 })).containsExactly(1);
		assertThat(repository.models()).extracting(TfModel::name).containsExactlyInAnyOrder("faked", "shared");
		assertThat(repository.model("mocked").function().call(Tensor.of(new float[] { 2 }, 1, 1)).single().toFloat())
			.isEqualTo(2);
	}

	@Test
	void anApplicationWithoutTensorfluxStillStarts() {
		new ApplicationContextRunner().withUserConfiguration(FakeModelAutoConfiguration.class)
			.run(beans -> assertThat(beans).hasNotFailed().doesNotHaveBean(TfContext.class));
	}

	@TfClient("faked")
	interface Faked {

		float[] of(float[] x);

	}

	@TfClient("mocked")
	interface Mocked {

		float[] of(float[] x);

	}

	@TfClient("shared")
	interface Shared {

		float[] of(float[] x);

	}

	@TfClient("shared")
	interface SharedAndMocked {

		float[] of(float[] x);

	}

	@SpringBootConfiguration
	@AutoConfigurationPackage
	static class Application {

		@Bean
		FakeModel fake() {
			return FakeModel.ofClient(Faked.class, row -> Tensors.of("result", Tensor.of(new float[] { 42 }, 1, 1)));
		}

	}

}
