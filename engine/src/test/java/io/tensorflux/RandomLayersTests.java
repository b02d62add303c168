package io.tensorflux;

import java.util.Arrays;
import java.util.List;
import java.util.Random;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.op.linalg.MatMul;
import org.tensorflow.op.nn.FusedBatchNorm;
import org.tensorflow.types.TFloat32;

import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/**
 * On random stacks of layers, no rewrite fails or moves an answer, also for other rows
 * than those that it was checked on.
 */
class RandomLayersTests extends EngineTest {

	private final TfContext plain = open(TfContext.builder().session(SessionOptions.defaults().withOptimize(false)));

	@Test
	void rewrittenTracesAnswerAsPlainOnesDo() {
		int rounds = Integer.getInteger("layer.rounds", 100);
		int rewritten = 0;
		for (int seed = 0; seed < rounds; seed++) {
			Random random = new Random(seed);
			long[] shape = List
				.of(new long[] { -1, 6 }, new long[] { -1, 3, 4 }, new long[] { -1, 4, 4, 4 },
						new long[] { -1, 7, 6, 3 })
				.get(seed % 4);
			TracedFunction ours = define(this.context, seed, shape);
			TracedFunction theirs = define(this.plain, seed, shape);
			for (long rows : new long[] { 1, 4, (shape.length < 4) ? 0 : 2 }) {
				long[] dims = shape.clone();
				dims[0] = rows;
				Tensor x = values(random, dims);
				Tensor expected = theirs.call(x).single();
				Tensor actual = ours.call(x).single();
				float largest = (float) Arrays.stream(expected.toDoubleArray()).map(Math::abs).max().orElse(0);
				assertThat(actual.shape()).as("seed " + seed).isEqualTo(expected.shape());
				assertThat(actual.toFloatArray()).as("seed " + seed)
					.containsExactly(expected.toFloatArray(), within(2e-4f * largest + 1e-6f));
			}
			Optimization report = ((Optimizable) ours.traces().get(0)).optimization();
			assertThat(report.toString()).as("seed " + seed)
				.doesNotContain("failed")
				.doesNotContainPattern("moved an answer by (Inf|.*e(\\+|-0[12]))");
			rewritten += report.isRewritten() ? 1 : 0;
			this.context.reset();
			this.plain.reset();
		}
		assertThat(rewritten).isGreaterThan(rounds / 3);
	}

	private static TracedFunction define(TfContext context, int seed, long[] shape) {
		return context.define("layers").input("x", DType.FLOAT32, shape).body((tf, in) -> {
			Random random = new Random(31L * seed + 1_000_003L * seed * seed);
			Operand<TFloat32> x = in.get(0);
			for (int layer = 0; layer < 3; layer++) {
				Operand<TFloat32> product = product(tf, random, x);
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
		long size = Math.min(1 + random.nextInt(3), Math.min(x.shape().get(1), x.shape().get(2)));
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
