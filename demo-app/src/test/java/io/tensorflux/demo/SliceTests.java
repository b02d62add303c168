package io.tensorflux.demo;

import java.util.List;

import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.test.FakeModel;
import io.tensorflux.test.TfTest;

import static io.tensorflux.test.TensorAssert.assertThat;

/**
 * Tests with only the models, clients and functions, and with a fake in place of the
 * served model.
 */
@TfTest(properties = "tensorflux.models.fashion_mlp.location=not-needed")
class SliceTests {

	@Test
	void aTrainingStepLowersTheLoss(@Autowired @Qualifier("trainStep") GraphFunction trainStep) {
		FashionImages images = FashionImages.test();
		Tensor first = trainStep.call(images.pixels(), images.labels()).single();
		assertThat(first).hasType(DType.FLOAT32).hasShape();
		Assertions.assertThat(trainStep.call(images.pixels(), images.labels()).single().toFloat())
			.isLessThan(first.toFloat());
	}

	@Test
	void theClientReachesTheFakeAndOtherComponentsStayOut(@Autowired FashionModel model,
			@Autowired ApplicationContext beans) {
		assertThat(Tensor.of(model.scores(new float[FashionImages.PIXELS]))).isEqualTo(Tensor.of(new float[] { 1, 0 }));
		Assertions.assertThat(beans.getBeanNamesForType(Evaluation.class)).isEmpty();
	}

	@TestConfiguration
	static class Fakes {

		@Bean
		FakeModel alwaysTheFirstClass() {
			return FakeModel.of("fashion_mlp",
					new FunctionSignature(List.of(TensorSpec.of("pixels", DType.FLOAT32, -1, 784)),
							List.of(TensorSpec.of("output_0", DType.FLOAT32, -1, 2))),
					inputs -> Tensors.of("output_0", Tensor.of(new float[] { 1, 0 }, 1, 2)));
		}

	}

}
