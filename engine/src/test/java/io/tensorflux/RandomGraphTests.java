package io.tensorflux;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Stack;
import org.tensorflow.op.core.StridedSlice;
import org.tensorflow.op.math.Mean;
import org.tensorflow.op.train.BatchMatMul;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * On random graphs, whatever the rows pass proves gives the same answers merged and
 * alone. {@code -Dgraph.rounds=20000} is the long form.
 */
class RandomGraphTests extends EngineTest {

	private static final int KINDS = 24;

	/** Adds one op that may or may not mix rows, on any axis. TensorFlow refuses many. */
	private static Operand<TFloat32> step(Ops tf, Random random, List<Operand<TFloat32>> values) {
		Operand<TFloat32> x = values.get(values.size() - 1);
		Operand<TFloat32> other = values.get(random.nextInt(values.size()));
		int rank = Math.max(1, x.shape().numDimensions());
		int index = random.nextInt(rank);
		Operand<TInt32> axis = tf.constant(random.nextBoolean() ? index : index - rank);
		Operand<TInt32> rows = TfOperands.dim(tf, values.get(0), 0);
		List<Integer> order = new ArrayList<>(IntStream.range(0, rank).boxed().toList());
		Collections.shuffle(order, random);
		int[] ones = IntStream.range(0, rank).map(i -> (i == index) ? 1 : 0).toArray();
		return switch (random.nextInt(KINDS)) {
			case 0 -> tf.math.add(x, other);
			case 1 -> tf.math.tanh(tf.math.mul(x, other));
			case 2 -> tf.math.mean(x, axis, Mean.keepDims(random.nextBoolean()));
			case 3 -> tf.math.cumsum(x, axis);
			case 4 -> tf.nn.softmax(x);
			case 5, 6 -> tf.linalg.transpose(x, tf.constant(order.stream().mapToInt(i -> i).toArray()));
			case 7, 8 -> tf.reshape(x, tf.constant(random.nextBoolean() ? new int[] { -1, random.nextInt(1, 5) }
					: new int[] { random.nextInt(1, 4), -1 }));
			case 9, 10 -> tf.reshape(x, tf.stack(random.nextBoolean() ? List.of(rows, tf.constant(-1))
					: List.of(tf.constant(random.nextInt(1, 4)), rows, tf.constant(-1))));
			case 11 -> tf.reshape(x, tf.shape(other));
			case 12 -> tf.concat(List.of(x, other), axis);
			case 13 -> tf.expandDims(x, axis);
			case 14 -> tf.tile(x, tf.constant(Arrays.stream(ones).map(one -> one + 1).toArray()));
			case 15 -> tf.reverse(x, tf.array(index));
			case 16 -> tf.gather(x, random.nextBoolean() ? tf.constant(0) : tf.array(0, 0), axis);
			case 17 -> tf.stridedSlice(x, tf.constant(ones), tf.constant(new int[rank]),
					tf.fill(tf.array(rank), tf.constant(1)), StridedSlice.endMask(-1L));
			case 18 -> tf.train.batchMatMul(x, other, TFloat32.class,
					BatchMatMul.adjX(random.nextBoolean()).adjY(random.nextBoolean()));
			case 19 -> tf.math.add(x, tf.dtypes.cast(TfOperands.dim(tf, other, 0), TFloat32.class));
			case 20 -> tf.math.add(x, tf.fill(tf.shape(other), tf.constant(1f)));
			case 21 ->
				tf.pad(x, tf.constant(Arrays.stream(ones).mapToObj(one -> new int[] { one, 0 }).toArray(int[][]::new)),
						tf.constant(0f));
			case 22 -> tf.stack(List.of(x, other), Stack.axis((long) index));
			default -> tf.math.add(x, tf.constant(new float[][] { { 1 }, { 2 } }));
		};
	}

	@Test
	void whatIsProvenIsTrue() {
		int rounds = Integer.getInteger("graph.rounds", 700);
		int proven = 0;
		for (int round = 0; round < rounds; round++) {
			long seed = round * 0x9E3779B97F4A7C15L;
			Random data = new Random(seed);
			long[] inner = data.longs(data.nextInt(3), 1, 5).toArray();
			long[] declared = LongStream
				.concat(LongStream.of(-1), Arrays.stream(inner).map(length -> (data.nextInt(4) == 0) ? -1 : length))
				.toArray();
			ManagedFunction function = (ManagedFunction) this.context.define("seed " + round)
				.input("x", DType.FLOAT32, declared)
				.body((tf, in) -> build(tf, in.get(0), new Random(seed + 1)));
			long[] shape = LongStream.concat(LongStream.of(1), Arrays.stream(inner)).toArray();
			List<Tensor> rows = Stream.generate(
					() -> Tensor.of(data.doubles(Shape.of(shape).size(), -1, 1).toArray(), shape).cast(DType.FLOAT32))
				.limit(data.nextInt(2, 7))
				.toList();
			if (function.rowProof(Tensors.of("x", rows.get(0)), false).outcome() == RowProof.Outcome.PROVEN
					&& catchThrowable(() -> function.call(Tensor.concat(rows))) == null) {
				RowsPassTests.assertSameMergedAndAlone(function, rows);
				proven++;
			}
			this.context.removeFunction(function.name());
		}
		assertThat(proven).as("enough graphs are proven, and enough are not").isBetween(rounds / 10, rounds * 9 / 10);
	}

	/**
	 * Most results are brought back to one row for each row, so that a wrong rule in
	 * between would show.
	 */
	private static Operand<TFloat32> build(Ops tf, Operand<TFloat32> input, Random random) {
		List<Operand<TFloat32>> values = new ArrayList<>(List.of(input));
		for (int tries = random.nextInt(1, 7); tries > 0; tries--) {
			catchThrowable(() -> values.add(step(tf, random, values)));
		}
		Operand<TFloat32> last = values.get(values.size() - 1);
		return random.nextBoolean() ? last
				: tf.reshape(last, tf.stack(List.of(TfOperands.dim(tf, input, 0), tf.constant(-1))));
	}

}
