package io.tensorflux.internal.onnx;

import org.junit.jupiter.api.Test;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.tracing.EngineTest;

import static org.assertj.core.api.Assertions.assertThat;

class OnnxSizeLimitTests extends EngineTest {

	private final TfContext small = open(TfContext.builder()
		.session(SessionOptions.defaults().withBackend(Backend.ONNX).withMaxTensorSize(1 << 20)));

	@Test
	void onnxRuntimeGetsOnlyTheCallsThatFit() {
		GraphFunction attention = this.small.load(DATA.resolve("greedy/attention")).function();
		assertThat(((Optimizable) attention).optimization().oneRow().backend()).isEqualTo(Backend.ONNX);
		assertThat(attention.call(Tensor.zeros(DType.INT32, 1, 350)).single().dim(0)).isOne();
		assertThat(attention.call(Tensor.zeros(DType.INT32, 350, 2)).single().dim(0)).isEqualTo(350);
		// Each of these axes has fitted before, but not together with the other.
		assertFails(() -> attention.call(Tensor.zeros(DType.INT32, 2, 350)), StatusCode.INVALID_ARGUMENT,
				"multi_head_attention", "1 MB (tensorflux.session.max-tensor-size)");
		assertFails(() -> attention.call(Tensor.zeros(DType.INT32, 20_000, 1)), StatusCode.INVALID_ARGUMENT, "Gather");
	}

	@Test
	void theChecksOfAnOnnxFileFollowTheLimit() {
		GraphFunction fill = this.small.load(DATA.resolve("onnx/fill")).function();
		assertThat(fill.call(Tensor.of(new long[] { 512, 512 })).single().byteSize()).isEqualTo(1 << 20);
		assertFails(() -> fill.call(Tensor.of(new long[] { 512, 513 })), StatusCode.INVALID_ARGUMENT, "ConstantOfShape",
				"1 MB (tensorflux.session.max-tensor-size)");
	}

}
