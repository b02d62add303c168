package io.tensorflux.slices;

import org.springframework.boot.test.context.TestConfiguration;
import org.springframework.context.annotation.Bean;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.test.FakeModel;

@TestConfiguration
class SliceFakes {

	@Bean
	FakeModel fake() {
		return FakeModel.ofClient(SliceApplication.DoublerClient.class,
				row -> Tensors.of("result", Tensor.of(new float[] { 2 * row.single().toFloat() })));
	}

}
