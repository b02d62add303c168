package io.tensorflux.tracing;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.op.core.ReduceMax;
import org.tensorflow.op.linalg.MatMul;
import org.tensorflow.op.nn.FusedBatchNorm;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

import io.tensorflux.Backend;
import io.tensorflux.DType;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfOperands;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.model.Outcome;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

/**
 * On random stacks of layers, the faster graph has the saved graph's outcome, also for
 * awkward inputs that its trial never saw. {@link RandomGraphTests} compares merged rows
 * with rows alone.
 */
@Tag("slow")
public abstract class RandomLayersTest extends EngineTest {

	private static final int IDS = 9;

	private static final List<long[]> SHAPES = List.of(new long[] { -1, 6 }, new long[] { -1, -1, 4 },
			new long[] { -1, 4, 4, 4 }, new long[] { -1, 7, 6, 3 }, new long[] { -1, -1, -1, 3 });

	private final TfContext plain = open(TfContext.builder().session(SessionOptions.defaults().withOptimize(false)));

	protected RandomLayersTest(Backend backend) {
		super(backend);
	}

	@Test
	@Timeout(value = 1, unit = TimeUnit.HOURS)
	void fasterGraphsHaveTheOutcomesOfPlainOnes() {
		int rounds = Integer.getInteger("layer.rounds", 100);
		int rewritten = 0;
		for (int seed = 0; seed < rounds; seed++) {
			Random random = new Random(seed);
			long[] shape = SHAPES.get(seed % SHAPES.size());
			DType type = List.of(DType.FLOAT32, DType.FLOAT32, DType.FLOAT64, DType.INT32)
				.get(seed / SHAPES.size() % 4);
			long[] declared = (type == DType.INT32) ? Arrays.copyOf(shape, shape.length - 1) : shape;
			TracedFunction ours = define(this.context, seed, type, declared, shape[shape.length - 1]);
			TracedFunction theirs = define(this.plain, seed, type, declared, shape[shape.length - 1]);
			for (AwkwardInput kind : AwkwardInput.values()) {
				Tensors x = Tensors.of("x", kind.make(random, type, declared, IDS));
				assertThatCode(() -> Outcome.of(theirs, x).isMatchedBy(Outcome.of(ours, x)))
					.as("seed %s, %s", seed, kind)
					.doesNotThrowAnyException();
			}
			Optimization report = ((Optimizable) ours.traces().get(0)).optimization();
			assertThat(report.toString()).as("seed " + seed).doesNotContain("failed", "by Infinity");
			rewritten += report.isRewritten() ? 1 : 0;
			this.context.reset();
			this.plain.reset();
		}
		assertThat(rewritten).isGreaterThan(rounds / 3);
	}

	private static TracedFunction define(TfContext context, int seed, DType type, long[] shape, long channels) {
		return context.define("layers").input("x", type, shape).body((tf, in) -> {
			Random random = new Random(31L * seed + 1_000_003L * seed * seed);
			Operand<TFloat32> x = (type == DType.INT32)
					? tf.gather(constant(tf, random, IDS, channels), in.<TInt32>get(0), tf.constant(0))
					: tf.dtypes.cast(in.get(0), TFloat32.class);
			for (int layer = 0; layer < 3; layer++) {
				Operand<TFloat32> product = product(tf, random, between(tf, random, x));
				x = product;
				for (int step = random.nextInt(4); step > 0; step--) {
					x = affine(tf, random, x);
				}
				x = activation(tf, random, x);
				x = (random.nextInt(6) == 0) ? tf.math.add(x, product) : x;
			}
			return x;
		});
	}

	/** These make NaNs, infinities and empty tensors inside the graph, or hide them. */
	private static Operand<TFloat32> between(Ops tf, Random random, Operand<TFloat32> x) {
		boolean isPicture = x.shape().numDimensions() == 4;
		return switch (random.nextInt(14)) {
			case 0 -> tf.math.realDiv(x, tf.reduceMax(tf.math.abs(x), tf.constant(-1), ReduceMax.keepDims(true)));
			case 1 -> tf.math.sqrt(tf.math.add(x, tf.constant(9f)));
			case 2 -> tf.math.exp(x);
			case 3 -> tf.debugging.checkNumerics(x, "x");
			case 4 -> tf.slice(x,
					tf.constant(
							IntStream.range(0, x.shape().numDimensions()).map(axis -> (axis == 0) ? 1 : 0).toArray()),
					tf.constant(IntStream.range(0, x.shape().numDimensions()).map(axis -> -1).toArray()));
			case 5, 6 -> isPicture ? tf.nn.maxPool(x, tf.constant(new int[] { 1, 2, 2, 1 }),
					tf.constant(new int[] { 1, 1, 1, 1 }), "SAME") : x;
			default -> x;
		};
	}

	private static Operand<TFloat32> product(Ops tf, Random random, Operand<TFloat32> x) {
		int rank = x.shape().numDimensions();
		long depth = x.shape().get(rank - 1);
		long width = 2 + random.nextInt(4);
		if (rank == 2) {
			return random.nextInt(4) == 0
					? tf.linalg.matMul(x, constant(tf, random, width, depth), MatMul.transposeB(true))
					: tf.linalg.matMul(x, constant(tf, random, depth, width));
		}
		if (rank == 3) {
			return tf.linalg.einsum(List.of(x, constant(tf, random, depth, width)), "abc,cd->abd");
		}
		long shortest = Math.min(x.shape().get(1), x.shape().get(2));
		long size = Math.min(1 + random.nextInt(3), (shortest < 0) ? 3 : shortest);
		long stride = 1 + random.nextInt(2);
		if (random.nextBoolean()) {
			x = tf.pad(x, tf.constant(new int[][] { { 0, 0 }, { random.nextInt(2), random.nextInt(3) },
					{ random.nextInt(2), random.nextInt(2) }, { 0, 0 } }), tf.constant(0f));
		}
		List<Long> strides = List.of(1L, stride, stride, 1L);
		String padding = random.nextInt(3) == 0 ? "SAME" : "VALID";
		return random.nextBoolean() ? tf.nn.conv2d(x, constant(tf, random, size, size, depth, width), strides, padding)
				: tf.nn.depthwiseConv2dNative(x, constant(tf, random, size, size, depth, 1 + random.nextInt(2)),
						strides, padding);
	}

	/**
	 * Some constants vary along another axis than the channels, and must not be folded.
	 */
	private static Operand<TFloat32> affine(Ops tf, Random random, Operand<TFloat32> x) {
		int rank = x.shape().numDimensions();
		long channels = x.shape().get(rank - 1);
		long[] shape = List
			.of(new long[0], new long[] { channels }, new long[] { 1, channels },
					new long[] { Math.max(1, x.shape().get(rank - 2)), 1 })
			.get(random.nextInt(4));
		Operand<TFloat32> other = constant(tf, random, shape);
		return switch (random.nextInt(8)) {
			case 0 -> tf.math.add(other, x);
			case 1 -> tf.math.sub(x, other);
			case 2 -> tf.math.sub(other, x);
			case 3 -> tf.math.mul(x, other);
			case 4 -> tf.math.realDiv(x, tf.math.exp(other));
			case 5 -> tf.math.mul(x, x);
			default -> (rank == 4)
					? tf.nn
						.fusedBatchNorm(x, constant(tf, random, channels), constant(tf, random, channels),
								constant(tf, random, channels), tf.math.exp(constant(tf, random, channels)),
								FusedBatchNorm.isTraining(false))
						.y()
					: tf.nn.biasAdd(x, constant(tf, random, channels));
		};
	}

	private static Operand<TFloat32> activation(Ops tf, Random random, Operand<TFloat32> x) {
		return switch (random.nextInt(8)) {
			case 0 -> tf.nn.relu(x);
			case 1 -> tf.nn.relu6(x);
			case 2 -> tf.nn.elu(x);
			case 3 -> tf.math.tanh(x);
			case 4 -> tf.math.mul(x, tf.math.sigmoid(x));
			case 5 -> tf.math.mul(x, tf.math.sigmoid(tf.math.mul(x, tf.constant(1.7f))));
			case 6 -> tf.math.mul(tf.math.mul(x, tf.constant(0.5f)),
					tf.math.add(tf.constant(1f), tf.math.erf(tf.math.realDiv(x, tf.constant((float) Math.sqrt(2))))));
			default -> x;
		};
	}

	private static Operand<TFloat32> constant(Ops tf, Random random, long... shape) {
		return TfOperands.constant(tf, values(random, shape));
	}

	private static Tensor values(Random random, long... shape) {
		Tensor flat = Tensor.of(random.doubles(Shape.of(shape).size(), -1, 1).toArray()).cast(DType.FLOAT32);
		return flat.reshape(shape);
	}

}
