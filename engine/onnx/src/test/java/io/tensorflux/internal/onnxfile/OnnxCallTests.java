package io.tensorflux.internal.onnxfile;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

import org.assertj.core.api.ThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;
import io.tensorflux.spi.SavedSignature;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class OnnxCallTests extends OnnxFileTest {

	private static Map<String, Tensor> operands(GraphFunction function, long a, long b) {
		DType type = function.signature().inputs().get(0).type();
		return Map.of("a", Tensor.of(new long[] { 6, a }).cast(type), "b", Tensor.of(new long[] { 4, b }).cast(type));
	}

	@Test
	void itHasTheSignatureThatASavedModelWould() {
		assertThat(load("two_in_two_out").signature())
			.isEqualTo(this.context.load(model("two_in_two_out")).function().signature());
		assertThat(load("dense").signature().outputs().get(0).shape().asArray()).containsExactly(-1, 3);
	}

	@Test
	void someOutputsCanBeAskedFor() {
		Tensors answer = load("two_in_two_out").returningOnly(Set.of("sum"))
			.call(Map.of("a", Tensor.of(new float[][] { { 1, 2 } }), "b", Tensor.of(new int[] { 3 })));
		assertThat(answer.single()).isEqualTo(vector(106));
	}

	@Test
	void theBatchSizeOfTheExportersExampleIsNotTrusted() {
		SavedSignature function = load("stale_output");
		assertThat(function.signature().outputs().get(0).shape().asArray()).containsExactly(-1, 2);
		assertThat(function.call(Tensor.of(new float[] { 1, 2, 3, 4 }, 2, 2)).single().toFloatArray())
			.containsExactly(-1, -2, -3, -4);
	}

	@Test
	void eachTypeKeepsItsBits() {
		SavedSignature function = load("types");
		Map<String, Tensor> inputs = new HashMap<>();
		for (TensorSpec input : function.signature().inputs()) {
			byte[] bytes = new byte[2 * input.type().byteSize()];
			Arrays.fill(bytes, (input.type() == DType.BOOL) ? 1 : (byte) 0xC3);
			inputs.put(input.name(), Tensor.of(input.type(), ByteBuffer.wrap(bytes), 2));
		}
		// Later calls use the memory of earlier ones.
		for (int call = 0; call < 4; call++) {
			Tensors outputs = function.call(inputs);
			assertThat(inputs).hasSize(7)
				.allSatisfy((name, value) -> assertThat(outputs.get(name.toUpperCase(Locale.ROOT))).isEqualTo(value));
		}
	}

	@Test
	void textsKeepEveryCharacter() {
		SavedSignature function = load("words");
		Tensor words = Tensor.of(new String[] { "é😀", "cat", "cat\0s", "" });
		Tensors answer = function.call(words);
		assertThat(answer.get("id").toLongArray()).containsExactly(2, 1, -1, -1);
		assertThat(answer.get("same")).isEqualTo(words);
		assertFails(() -> function.call(Tensor.ofByteStrings(new byte[][] { { -1 } })), StatusCode.INVALID_ARGUMENT,
				"not UTF-8");
	}

	@Test
	void aClassifiersMapsBecomeRows() {
		Tensors answer = load("classifier").call(Tensor.of(new float[][] { { 2, 1 }, { 0, 5 } }));
		assertThat(answer.get("label").toLongArray()).containsExactly(3, 7);
		assertThat(answer.get("probability")).isEqualTo(Tensor.of(new float[][] { { 2, 1 }, { 0, 5 } }));
	}

	@Test
	void aBranchMayUseWeights() {
		float[] ones = new float[40];
		Arrays.fill(ones, 1);
		assertThat(load("weights_in_branch").call(Tensor.of(ones, 1, 40)).single().toFloatArray())
			.containsExactly(python("weights_in_branch"), within(1e-4f));
	}

	@ParameterizedTest
	@CsvSource({ "divide,1,3", "remainder,2,1", "divide_in_branch,1,3", "divide_in_loop,1,3",
			"divide_in_function,1,3" })
	void aDivisionThatWouldEndTheProcessIsAnError(String name, long first, long second) {
		SavedSignature function = load(name);
		long least = (function.signature().inputs().get(0).type() == DType.INT32) ? Integer.MIN_VALUE : Long.MIN_VALUE;
		assertFails(() -> function.call(operands(function, 7, 0)), StatusCode.INVALID_ARGUMENT,
				"divides an integer by zero");
		assertFails(() -> function.call(operands(function, least, -1)), StatusCode.INVALID_ARGUMENT, "overflows");
		assertThat(function.call(operands(function, 7, 2)).single().toLongArray()).containsExactly(first, second);
	}

	@Test
	void aCallCannotAskForAllMemory() {
		SavedSignature function = load("fill");
		assertFails(() -> function.call(Tensor.of(new long[] { 50_000, 50_000 })), StatusCode.INVALID_ARGUMENT,
				"ConstantOfShape (y) was asked for a tensor of more than");
		assertThat(function.call(Tensor.of(new long[] { 2, 3 })).single()).isEqualTo(Tensor.zeros(DType.FLOAT32, 2, 3));
	}

	@Test
	void aCallMayChooseTheSizeOfAPicture() {
		SavedSignature function = load("resize_to");
		Tensor picture = Tensor.of(new float[][] { { 1, 2 } });
		assertThat(function.call(Map.of("x", picture, "sizes", Tensor.of(new long[] { 1, 4 }))).single().toFloatArray())
			.containsExactly(1, 1, 2, 2);
		assertFails(() -> function.call(Map.of("x", picture, "sizes", Tensor.of(new long[] { 1, 1 << 30 }))),
				StatusCode.INVALID_ARGUMENT, "more than");
	}

	@Test
	void theShapeOfAnAnswerMayFollowTheValuesOfACall() {
		SavedSignature function = load("fill");
		for (long[] dims : new long[][] { { 2, 3 }, { 2, 3 }, { 2, 3 }, { 3, 2 }, { 9, 9 }, { 0, 1 } }) {
			assertThat(function.call(Tensor.of(dims)).single()).isEqualTo(Tensor.zeros(DType.FLOAT32, dims));
		}
	}

	@Test
	void outputsAreMeasuredBeforeTheyAreCopied() {
		List<Long> sizes = new ArrayList<>();
		load("dense").run(List.of(Tensors.of("x", X)), true, new CallControl() {
			@Override
			public void beforeCopy(OutputSize output) {
				sizes.add(output.bytes());
			}
		});
		assertThat(sizes).containsExactly(36L);
	}

	@Test
	void anErrorNamesTheOpAndNoSourceFile() {
		SavedSignature function = load("lookup");
		assertThatExceptionOfType(TfException.class).isThrownBy(() -> function.call(Tensor.of(new long[] { 6 })))
			.withMessageContainingAll("lookup", "Its op Gather", "idx=6")
			.withMessageNotContainingAny(".cc", "Non-zero");
		assertFails(() -> load("dense").run(List.of(Tensors.of("x", X.reshape(3, 24))), false, CallControl.NONE),
				StatusCode.INVALID_ARGUMENT, "expects x");
	}

	@Test
	void noRowsGiveNoRows() {
		assertThat(load("lookup").call(Tensor.zeros(DType.INT64, 0)).single())
			.isEqualTo(Tensor.zeros(DType.FLOAT32, 0, 3));
		assertFails(() -> load("lstm").call(Tensor.zeros(DType.FLOAT32, 0, 4, 6)), StatusCode.INVALID_ARGUMENT,
				"cannot take an empty tensor");
	}

	@Test
	void aLoopEndsAtItsDeadlineOrWhenItIsCancelled() {
		SavedSignature function = load("count_to");
		List<Tensors> endless = List.of(Tensors.of("n", Tensor.scalar(Long.MAX_VALUE)));
		assertFails(() -> function.run(endless, true, CallControl.within(Duration.ofMillis(20))),
				StatusCode.DEADLINE_EXCEEDED, "20 ms");
		assertFails(() -> function.run(endless, true, new CallControl() {
			@Override
			public boolean isCancelled() {
				return true;
			}
		}), StatusCode.CANCELLED, "nobody waits");
		assertThat(function.call(Tensor.scalar(5L)).single()).isEqualTo(Tensor.scalar(5L));
	}

	@Test
	void closingAModelStopsItsLoop() {
		ModelVersion model = open(
				TfContext.builder().session(SessionOptions.defaults().withShutdownTimeout(Duration.ofMillis(20))))
			.load(onnx("count_to"));
		GraphFunction function = model.function();
		CompletableFuture<Tensors> call = background(() -> function.call(Tensor.scalar(Long.MAX_VALUE)));
		awaitNativeCalls("run", 1);
		model.close();
		assertThatThrownBy(call::join).cause()
			.isInstanceOfSatisfying(TfException.class,
					failure -> assertThat(failure.code()).isEqualTo(StatusCode.CANCELLED));
		assertThatExceptionOfType(ClosedException.class).isThrownBy(() -> function.call(Tensor.scalar(1L)));
	}

	@Test
	void aProfileListsItsOps() {
		assertThat(load("dense").profile(Tensors.of("x", X), Duration.ofMinutes(1)).getDevStats(0).getNodeStatsList())
			.anyMatch(op -> op.getTimelineLabel().contains("Softmax"));
	}

	@Test
	void whatNeedsATensorFlowGraphSaysSo() {
		SavedSignature function = load("dense");
		for (ThrowableAssert.ThrowingCallable use : List.<ThrowableAssert.ThrowingCallable>of(function::graph,
				() -> this.context.loadTrainable(onnx("dense")),
				() -> this.context.define("composed")
					.input("x", DType.FLOAT32, -1, 4, 6)
					.body((tf, in) -> function.apply(tf, in.get(0)))
					.call(X))) {
			assertThatThrownBy(use).hasMessageContainingAll("is an ONNX model", "needs a TensorFlow graph");
		}
	}

}
