package io.tensorflux.reactive;

import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.spi.ReactiveCalls;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class MergedSizeTests {

	@Test
	void rowsThatFitAloneAreAnsweredAndOnlyAGreedyOneIsRefused() {
		SessionOptions options = SessionOptions.defaults().withOptimize(false).withMaxTensorSize(1 << 20);
		try (TfContext context = TfContext.builder().session(options).build()) {
			GraphFunction attention = context.load(Path.of("../testdata/greedy/attention")).function();
			List<Integer> batches = new CopyOnWriteArrayList<>();
			ManagedContext.of(context).addListener(new CallListener() {
				@Override
				public void batched(FunctionId id, int rows) {
					batches.add(rows);
				}
			});
			// The scores of 300 words take 720 KB, and those of 400 are past the limit.
			List<Tensor> rows = IntStream.range(0, 6).mapToObj(id -> words(id, (id < 5) ? 300 : 400)).toList();
			CallTarget target = CallTarget.of(attention);
			List<CallOutput> outputs = ReactiveCalls
				.call(target.invoker(), target, CallOptions.single(),
						version -> rows.stream().map(row -> CallInput.arguments(Tensors.of("ids", row))).toList())
				.block()
				.outputs();
			assertThat(batches).contains(5);
			for (int id = 0; id < 5; id++) {
				assertThat(outputs.get(id).get().single()).isEqualTo(attention.call(rows.get(id)).single());
			}
			assertThatExceptionOfType(InvalidInputException.class).isThrownBy(outputs.get(5)::get)
				.withMessageContaining("max-tensor-size")
				.matches(refusal -> FailureKind.of(refusal).isInputsFault());
		}
	}

	private static Tensor words(int id, int count) {
		return Tensor.of(IntStream.generate(() -> id).limit(count).toArray(), 1, count);
	}

}
