package io.tensorflux.tracing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.Stack;
import org.tensorflow.op.core.StridedSlice;
import org.tensorflow.op.math.Mean;
import org.tensorflow.op.train.BatchMatMul;
import org.tensorflow.types.TBool;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.ModelVersion;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfOperands;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.model.MergedRows;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

/**
 * On random graphs, whatever the rows pass proves has the same outcome merged and alone,
 * also for awkward rows. {@code -Dgraph.rounds=20000} is the long form.
 */
@Tag("slow")
class RandomGraphTests extends EngineTest {

	private static final int KINDS = 42;

	private static final double[] AWKWARD = { 0, 1e-12, -3, 257.5, 70000, Double.NaN, Double.POSITIVE_INFINITY };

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
			case 23 -> tf.math.add(x, tf.constant(new float[][] { { 1 }, { 2 } }));
			case 24 -> floats(tf, OpRequest.of(tf, "Cast", offWholeNumbers(tf, x))
				.attr("DstT",
						List.of(DType.UINT8, DType.INT16, DType.INT32, DType.INT64).get(random.nextInt(4)).dataType())
				.first());
			case 25 -> tf.gather(x, tf.dtypes.cast(tf.math.abs(offWholeNumbers(tf, other)), TInt32.class), axis);
			case 26 -> {
				// The kernel leaves its output uninitialised if the signal is empty.
				int[][] lastAxis = new int[rank][2];
				lastAxis[rank - 1][1] = 1;
				Operand<TFloat32> signal = tf.pad(x, tf.constant(lastAxis), tf.constant(1f));
				yield OpRequest.of(tf, "ComplexAbs", OpRequest.of(tf, "RFFT", signal, tf.array(2)).first()).first();
			}
			case 27 -> floats(tf, tf.math.less(tf.bitcast(x, TInt32.class), tf.constant(0)));
			case 28 -> floats(tf, OpRequest.of(tf, "UpperBound", x, other).first());
			case 29 -> tf.math.maximum(x, tf.math.sub(tf.max(other, allAxes(tf, other)), tf.constant(1f)));
			case 30 -> tf.gather(x, rowNumbers(tf, random, rows), axis);
			case 31 -> {
				List<Operand<TInt32>> columns = Arrays.asList(rowNumbers(tf, random, rows),
						tf.fill(tf.stack(List.of(rows)), tf.constant(0)));
				Collections.shuffle(columns, random);
				yield tf.gatherNd(x, random.nextBoolean() ? tf.stack(columns, Stack.axis(1L))
						: tf.linalg.transpose(tf.stack(columns), tf.array(1, 0)));
			}
			case 32 -> tf.math.add(x, tf.reshape(tf.tile(tf.array(1f, 2f), tf.stack(List.of(rows))), tf.shape(x)));
			case 33 -> tf.gatherNd(x, tf.where(tf.math.greater(other, tf.constant(0f))));
			case 34 -> tf.withControlDependencies(tf.assertThat(condition(tf, random, other, rows), List.of(rows)))
				.identity(x);
			case 35 -> tf.withControlDependencies(
					tf.debugging.checkNumerics(tf.math.log(tf.math.abs(tf.sum(other, tf.constant(0)))), "not finite"))
				.identity(x);
			case 36 ->
				tf.ensureShape(x, Shape.of(IntStream.range(0, rank).mapToLong(i -> (i == index) ? 2 : -1).toArray()));
			case 37 -> Control.cond(tf, condition(tf, random, other, rows), inner -> inner.math.neg(x), inner -> x);
			case 38 -> tf.roll(x, tf.constant(1), axis);
			case 39 -> {
				Operand<TInt32> side = tf.dtypes.cast(tf.math.greater(other, tf.constant(0f)), TInt32.class);
				List<Operand<TInt32>> parts = List
					.copyOf(tf.dynamicPartition(rowNumbers(tf, random, rows), side, 2L).outputs());
				yield tf.dynamicStitch(parts, List.of(tf.gather(x, parts.get(random.nextInt(2)), axis),
						tf.math.neg(tf.gather(x, parts.get(1), axis))));
			}
			case 40 -> Control.whileLoop(tf, List.of(tf.constant(0), x),
					(inner, state) -> inner.math.less(state.<TInt32>get(0), (index == 0) ? rows : inner.constant(2)),
					(inner, state) -> List.of(inner.math.add(state.<TInt32>get(0), inner.constant(1)),
							inner.math.tanh(state.<TFloat32>get(1))))
				.get(1);
			default -> {
				Operand<TBool> condition = condition(tf, random, other, rows);
				yield Control.cond(tf, condition, inner -> x,
						inner -> inner.withControlDependencies(inner.assertThat(inner.constant(false), List.of(rows)))
							.identity(x));
			}
		};
	}

	private static Operand<TFloat32> floats(Ops tf, Operand<?> value) {
		return tf.dtypes.cast(value, TFloat32.class);
	}

	/** A softmax or tanh often ends within rounding of one, where a cast would jump. */
	private static Operand<TFloat32> offWholeNumbers(Ops tf, Operand<TFloat32> x) {
		return tf.math.mul(x, tf.constant(1.3719f));
	}

	private static Operand<TInt32> allAxes(Ops tf, Operand<?> value) {
		return tf.constant(IntStream.range(0, value.shape().numDimensions()).toArray());
	}

	/** They are in order, in reverse, or as {@code tf.vectorized_map} writes them. */
	private static Operand<TInt32> rowNumbers(Ops tf, Random random, Operand<TInt32> rows) {
		Operand<TInt32> numbers = tf.range(tf.constant(0), rows, tf.constant(1));
		return switch (random.nextInt(4)) {
			case 0 -> tf.reverse(numbers, tf.array(0));
			case 1 -> tf.select(tf.math.greater(rows, tf.constant(random.nextInt(1, 3))), numbers, tf.constant(0));
			default -> numbers;
		};
	}

	/** Only some of these hold for a batch exactly if they hold for each row. */
	private static Operand<TBool> condition(Ops tf, Random random, Operand<TFloat32> x, Operand<TInt32> rows) {
		Operand<TFloat32> bound = tf.constant(0.8f);
		return switch (random.nextInt(7)) {
			case 0 -> tf.reduceAll(tf.math.less(x, bound), allAxes(tf, x));
			case 1 -> tf.math.less(tf.max(x, allAxes(tf, x)), bound);
			case 2 -> tf.math.greater(tf.max(x, allAxes(tf, x)), bound);
			case 3 -> tf.math.greater(tf.sum(x, allAxes(tf, x)), bound);
			case 4 -> tf.math.greaterEqual(rows, tf.constant(random.nextInt(3)));
			case 5 -> tf.math.equal(TfOperands.dim(tf, x, 0), rows);
			default -> tf.math.greater(tf.size(x), tf.constant(2));
		};
	}

	/** Most rows are ordinary, so that an awkward one has neighbours to differ from. */
	private static Tensor row(Random data, long[] shape) {
		boolean awkward = data.nextInt(4) == 0;
		return Tensor
			.of(data.doubles(Shape.of(shape).size(), -1, 1)
				.map(value -> (awkward && data.nextBoolean()) ? AWKWARD[data.nextInt(AWKWARD.length)] : value)
				.toArray(), shape)
			.cast(DType.FLOAT32);
	}

	@Test
	void whatIsProvenIsTrue(@TempDir Path folder) {
		int rounds = Integer.getInteger("graph.rounds", 700);
		int merged = 0;
		for (int round = 0; round < rounds; round++) {
			long seed = round * 0x9E3779B97F4A7C15L;
			Random data = new Random(seed);
			long[] declared = LongStream
				.concat(LongStream.of(-1),
						data.longs(data.nextInt(3), 1, 5).map(length -> (data.nextInt(3) == 0) ? -1 : length))
				.toArray();
			TracedFunction traced = this.context.define("seed_" + round)
				.input("x", DType.FLOAT32, declared)
				.body((tf, in) -> build(tf, in.get(0), new Random(seed + 1)));
			merged += mergesSomeRows((ManagedFunction) traced, declared, data) ? 1 : 0;
			if (mayBeProvenOnACondition((ManagedFunction) traced)) {
				try (ModelVersion saved = this.context
					.load(this.context.export(folder.resolve("model" + round), traced))) {
					mergesSomeRows((ManagedFunction) saved.function(), declared, data);
				}
			}
			this.context.removeFunction(traced.name());
		}
		assertThat(merged).as("enough graphs are proven, and enough are not").isBetween(rounds / 10, rounds * 9 / 10);
	}

	/** Only a SavedModel's merged calls check conditions. */
	private static boolean mayBeProvenOnACondition(ManagedFunction function) {
		long[] dims = Arrays.stream(function.signature().inputs().get(0).shape().asArray()).map(Math::abs).toArray();
		return function.rowProof(Tensors.of("x", Tensor.zeros(DType.FLOAT32, dims)), false)
			.reason()
			.matches("its op (Cast .* out of range|Max ).*");
	}

	/** Tries several batches, each with new lengths for the open axes, also zero. */
	private static boolean mergesSomeRows(ManagedFunction function, long[] declared, Random data) {
		boolean merged = false;
		for (int batch = 0; batch < 4; batch++) {
			long[] shape = Arrays.stream(declared).map(length -> (length < 0) ? data.nextInt(5) : length).toArray();
			shape[0] = 1;
			List<Tensor> rows = Stream.generate(() -> row(data, shape)).limit((batch == 0) ? 40 : batch + 1).toList();
			merged |= function.rowProof(Tensors.of("x", rows.get(0)), false).outcome() == RowProof.Outcome.PROVEN
					&& MergedRows.assertSameAsAlone(function, rows);
		}
		return merged;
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
