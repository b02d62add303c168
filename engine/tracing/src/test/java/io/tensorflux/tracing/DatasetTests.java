package io.tensorflux.tracing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.types.TInt64;

import io.tensorflux.ClosedException;
import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.DatasetOperand;
import io.tensorflux.Examples;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfDataset;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

class DatasetTests extends EngineTest {

	private static List<Long> values(TfDataset dataset) {
		return dataset.stream().flatMap(element -> Arrays.stream(element.get(0).toLongArray()).boxed()).toList();
	}

	@Test
	void tracedFunctionsMapAndFilterAndMayUseVariables() {
		TfVariable<TInt64> factor = this.context.variable("factor", TInt64.class, Tensor.scalar(10L));
		TracedFunction odd = this.context.define("odd")
			.input("n")
			.body((tf, in) -> tf.math.equal(tf.math.floorMod(in.get(0), tf.constant(2L)), tf.constant(1L)));
		TracedFunction scale = this.context.define("scale")
			.input("n")
			.body((tf, in) -> Map.of("scaled", Control.cond(tf, tf.math.less(in.get(0), tf.constant(5L)),
					t -> t.math.mul(in.get(0), factor.read(t)), t -> in.get(0))));
		TracedFunction numbers = this.context.define("numbers")
			.input("end", DType.INT64)
			.body((tf, in) -> DatasetOperand.range(tf, in.get(0)).filter(tf, odd).map(tf, scale).batch(tf, 2));
		TfDataset dataset = numbers.dataset(Tensor.scalar(6L));
		assertThat(dataset.element()).containsExactly(TensorSpec.of("scaled", DType.INT64, -1));
		assertThat(dataset).containsExactly(Tensors.of("scaled", Tensor.of(new long[] { 10, 30 })),
				Tensors.of("scaled", Tensor.of(new long[] { 5 })));
		Iterator<Tensors> begun = dataset.iterator();
		factor.assign(Tensor.scalar(2L));
		this.context.removeFunction("numbers");
		assertThat(begun.next().single().toLongArray()).containsExactly(2, 6);
		assertThatThrownBy(() -> numbers.call(Tensor.scalar(1L))).hasMessageContaining("dataset(...)");
	}

	@Test
	void aMapNeverSwapsFeatures() {
		TracedFunction pick = this.context.define("pick")
			.input("image")
			.input("label")
			.body((tf, in) -> in.get("image"));
		assertThatThrownBy(() -> this.context.define("pairs")
			.body((tf, in) -> DatasetOperand.slices(tf, Map.of("pixels", tf.array(1, 2), "label", tf.array(3, 4)))
				.map(tf, pick)))
			.hasMessageContainingAll("[image, label]", "[label, pixels]");
	}

	@Test
	void slicesShuffleAndRepeat() {
		TfDataset dataset = this.context.define("epochs")
			.input("x")
			.body((tf, in) -> DatasetOperand.slices(tf, Map.of("x", in.get(0)))
				.shuffle(tf, 20, 0)
				.repeat(tf, -1)
				.take(tf, 40))
			.dataset(Tensor.of(LongStream.range(0, 20).toArray()));
		List<Long> values = values(dataset);
		assertThat(values.subList(0, 20)).doesNotHaveDuplicates()
			.containsExactlyInAnyOrderElementsOf(values.subList(20, 40))
			.isNotEqualTo(values.subList(20, 40));
		assertThat(values(dataset)).isEqualTo(values);
	}

	@Test
	void anAbandonedIterationLeaksNothing() {
		TfDataset endless = this.context.define("endless")
			.body((tf, in) -> DatasetOperand.range(tf, tf.constant(Long.MAX_VALUE)))
			.dataset();
		long before = liveObjects(this.context);
		try (Stream<Tensors> stream = endless.stream()) {
			assertThat(stream.findFirst()).isPresent();
		}
		assertThat(liveObjects(this.context)).isEqualTo(before);
		IntStream.range(0, 200).forEach(i -> endless.iterator().next());
		await().until(() -> {
			System.gc();
			return liveObjects(this.context) == before;
		});
		Iterator<Tensors> open = endless.iterator();
		this.context.close();
		assertThatExceptionOfType(ClosedException.class).isThrownBy(open::next);
	}

	@Test
	void theTimeoutEndsASearchThatFindsNothing() {
		TfContext timed = open(
				TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ofMillis(300))));
		TracedFunction negative = timed.define("negative")
			.input("n")
			.body((tf, in) -> tf.math.less(in.get(0), tf.constant(0L)));
		TfDataset nothing = timed.define("nothing")
			.body((tf, in) -> DatasetOperand.range(tf, tf.constant(Long.MAX_VALUE)).filter(tf, negative))
			.dataset();
		assertFails(() -> nothing.iterator().hasNext(), StatusCode.DEADLINE_EXCEEDED, "'nothing'");
	}

	@Test
	void readsPythonsTfRecordsAndExamples(@TempDir Path folder) throws IOException {
		TracedFunction parse = this.context.define("parse")
			.input("record")
			.body((tf, in) -> Examples.parse(tf, in.get(0), TensorSpec.of("id", DType.INT64),
					TensorSpec.of("point", DType.FLOAT32, 2), TensorSpec.of("tags", DType.STRING, -1)));
		TracedFunction read = this.context.define("read")
			.input("file")
			.parameter("compression", String.class)
			.body((tf, in) -> DatasetOperand.tfRecords(tf, in.get(0), in.value("compression", String.class))
				.batch(tf, 3)
				.map(tf, parse));
		Path file = DATA.resolve("reference/examples.tfrecord");
		Tensors first = read.bind("").dataset(Tensor.scalar(file.toString())).iterator().next();
		assertThat(first.values()).containsExactly(Tensor.of(new long[] { 0, 1, 2 }),
				Tensor.of(new float[] { 0, 0, 1, 0.5f, 2, 1 }, 3, 2),
				Tensor.of(new String[] { "", "", "a", "", "a", "é" }, 3, 2));
		assertThat(values(read.bind("GZIP").dataset(Tensor.scalar(file + ".gz")))).containsExactly(0L, 1L, 2L, 3L, 4L);
		Path cut = Files.write(folder.resolve("cut"),
				Arrays.copyOf(Files.readAllBytes(file), (int) Files.size(file) - 5));
		assertFails(() -> values(read.bind("").dataset(Tensor.scalar(cut.toString()))), StatusCode.DATA_LOSS,
				"truncated");
		assertFails(() -> values(read.bind("").dataset(Tensor.scalar("absent"))), StatusCode.NOT_FOUND, "absent");

		Tensors features = Tensors.of("id", Tensor.of(new long[] { 2 }), "point", vector(2, 1))
			.with("tags", Tensor.of(new String[] { "a", "é" }));
		byte[] pythons = this.context.define("raw")
			.body((tf, in) -> DatasetOperand.tfRecords(tf, tf.constant(file.toString())))
			.dataset()
			.stream()
			.toList()
			.get(2)
			.single()
			.toByteStrings()[0];
		assertThat(Examples.decode(pythons)).isEqualTo(features);
		assertThat(parse.call(Tensor.ofByteStrings(new byte[][] { Examples.encode(features) }).reshape()))
			.isEqualTo(features.with("id", Tensor.scalar(2L)));
	}

}
