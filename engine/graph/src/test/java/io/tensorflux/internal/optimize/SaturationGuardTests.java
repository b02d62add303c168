package io.tensorflux.internal.optimize;

import java.util.List;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import io.tensorflux.Backend;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.spi.CallControl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class SaturationGuardTests {

	private static final Tensor SATURATED = Tensor.of(new float[] { 0.5f, 0.5f, 0 }, 1, 3);

	private static final Tensor ORDINARY = Tensor.of(new float[] { 0.2f, 0.3f, 0.5f }, 1, 3);

	@Test
	void anUnwantedResultIsCopiedOnlyIfItCanBeSaturated() {
		JavaBackend echo = new JavaBackend(Backend.ONNX, 0) {
			@Override
			public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
				return IntStream.range(0, 3)
					.mapToObj(i -> control.skips(i) ? SkippingControl.SKIPPED : parts.get(0).get(i))
					.toList();
			}
		};
		SaturationGuard guard = SaturationGuard.of(echo, List.of(List.of(ORDINARY, SATURATED, ORDINARY)));
		CallControl onlyTheFirst = new SkippingControl(CallControl.NONE, result -> result > 0);
		assertThat(guard.call(List.of(List.of(ORDINARY, ORDINARY, ORDINARY)), onlyTheFirst)).containsExactly(ORDINARY,
				ORDINARY, SkippingControl.SKIPPED);
		assertThatThrownBy(() -> guard.call(List.of(List.of(ORDINARY, SATURATED, ORDINARY)), onlyTheFirst))
			.hasMessageContaining("Only the saved graph");
	}

}
