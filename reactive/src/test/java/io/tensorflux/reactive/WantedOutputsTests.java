package io.tensorflux.reactive;

import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

import com.sun.management.ThreadMXBean;
import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

import static org.assertj.core.api.Assertions.assertThat;

@SuppressWarnings("ArrayRecordComponent")
class WantedOutputsTests extends ReactiveTest {

	private static final float[] ROW = { 1, 2, 3, 4 };

	private static final int HIDDEN_BYTES = 1 << 20;

	private GraphFunction encoder(String signature) {
		return this.context.load(Path.of("../testdata/ranking/encoder")).function(signature);
	}

	/** Counts a later call, since the first also loads classes. */
	private static long allocatedBy(Runnable call) {
		ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
		call.run();
		long before = threads.getCurrentThreadAllocatedBytes();
		call.run();
		return threads.getCurrentThreadAllocatedBytes() - before;
	}

	private static List<Tensors> answers(GraphFunction function, Stream<CallInput> inputs) {
		return Invoker.of(function)
			.runUnobserved(function, inputs.toList(), Duration.ZERO)
			.outputs()
			.stream()
			.map(CallOutput::get)
			.toList();
	}

	@Test
	void anOutputThatTheAnswerLacksStaysOffTheHeap() {
		Encoder encoder = TfClients.create(Encoder.class, encoder("serving_default"));
		List<float[]> rows = Collections.nCopies(8, ROW);
		assertThat(encoder.embed(rows).get(7).embedding()).containsExactly(10, 10, 10, 10);
		assertThat(allocatedBy(() -> encoder.embed(rows))).isLessThan(HIDDEN_BYTES);
		assertThat(allocatedBy(() -> encoder.all(ROW))).isGreaterThan(HIDDEN_BYTES);
	}

	@Test
	void soDoesThatOfAnOnnxFile() {
		SharedInputsTests.Ranker ranker = TfClients.create(SharedInputsTests.Ranker.class,
				this.context.load(Path.of("../testdata/ranking/onnx")).function());
		assertThat(allocatedBy(() -> assertThat(ranker.rank(new SharedInputsTests.Shopper("", ROW),
				Collections.nCopies(2, new SharedInputsTests.Item("", ROW))))
			.containsExactly(30f, 30f))).isLessThan(HIDDEN_BYTES);
	}

	@Test
	void anUnreadOutputStillHasItsEffect() {
		interface Counted {

			@TfName("y")
			float call(float x);

			@TfName("calls")
			int count(float x);

		}
		Counted counted = TfClients.create(Counted.class, encoder("counted"));
		assertThat(List.of(counted.call(1), counted.call(2))).containsExactly(2f, 3f);
		assertThat(counted.count(0)).isEqualTo(3);
	}

	@Test
	void rowsThatWantOtherOutputsGetTheirOwn() {
		GraphFunction encoder = encoder("serving_default");
		CallInput row = CallInput.row(Tensors.of("x", Tensor.of(ROW)));
		CallInput small = row.withOutputs(Set.of("embedding"));
		CallInput large = row.withOutputs(Set.of("hidden"));
		assertThat(answers(encoder, Stream.of(small, row, large, small, row, large)))
			.extracting(answer -> answer.values().stream().map(Tensor::size).toList().toString())
			.containsExactly("[4]", "[4, 262144]", "[262144]", "[4]", "[4, 262144]", "[262144]");
		assertThat(this.calls).hasValue(3);
	}

	@Test
	void aPaddedRowIsCutBackByTheOutputThatItWants() {
		Invoker.of(this.context)
			.configure(name -> new BatchOptions(false, 256, 2 << 20, 4096, null, Duration.ZERO, Map.of("x", "0")));
		GraphFunction function = this.context.define("both")
			.input("x", DType.FLOAT32, -1, -1)
			.body((tf, in) -> new TreeMap<>(
					Map.of("a", tf.sum(in.<TFloat32>get(0), tf.constant(1)), "b", tf.math.neg(in.<TFloat32>get(0)))));
		assertThat(answers(function,
				Stream.of(new float[] { 1 }, new float[] { 2, 3 })
					.map(x -> CallInput.row(Tensors.of("x", Tensor.of(x))).withOutputs(Set.of("b")))))
			.extracting(Tensors::single)
			.containsExactly(Tensor.of(new float[] { -1 }), Tensor.of(new float[] { -2, -3 }));
		assertThat(this.calls).hasValue(1);
	}

	@Test
	void anInterceptorSeesAllOutputs() {
		List<String> seen = new ArrayList<>();
		Invoker.of(this.context)
			.addInterceptor((function, inputs, options) -> result -> seen.addAll(result.only().get().names()));
		TfClients.create(Encoder.class, encoder("serving_default")).embed(List.of(ROW));
		assertThat(seen).containsExactly("embedding", "hidden");
	}

	record Embedding(float[] embedding) {
	}

	interface Encoder {

		List<Embedding> embed(List<float[]> rows);

		Tensors all(float[] row);

	}

}
