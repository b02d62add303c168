package io.tensorflux.tracing;

import java.util.List;
import java.util.Random;
import java.util.function.BiFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt64;

import io.tensorflux.Control;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Random programs of arithmetic, effects, and nested branches and loops give the same
 * results traced, eagerly and in plain Java.
 */
class RandomProgramTests extends EngineTest {

	private static final int MODULUS = 1009;

	private long javaState;

	@Test
	void allThreeAgree() {
		for (int seed = 0; seed < 60; seed++) {
			Expression program = expression(new Random(seed), 4, 2);
			BiFunction<Ops, List<Operand<TInt64>>, Object> body = (tf, arguments) -> {
				tf.assignVariableOp(state(tf), tf.constant(1L));
				return List.of(program.ops().apply(tf, arguments), tf.readVariableOp(state(tf), TInt64.class));
			};
			GraphFunction traced = this.context.define("program" + seed)
				.input("a")
				.input("b")
				.body((tf, in) -> body.apply(tf, List.of(in.get(0), in.get(1))));
			new Random(seed).longs(3, 0, MODULUS).forEach(a -> {
				this.javaState = 1;
				List<Tensor> expected = List.of(Tensor.scalar(program.java().applyAsLong(List.of(a, 500L))),
						Tensor.scalar(this.javaState));
				assertThat(traced.call(Tensor.scalar(a), Tensor.scalar(500L)).values()).as(traced.name())
					.isEqualTo(expected);
				assertThat(
						this.context.eager(tf -> body.apply(tf, List.of(tf.constant(a), tf.constant(500L)))).values())
					.as("eager " + traced.name())
					.isEqualTo(expected);
			});
		}
	}

	private Expression expression(Random random, int depth, int names) {
		if (depth == 0) {
			int name = random.nextInt(names);
			long constant = random.nextInt(MODULUS);
			return (random.nextInt(4) > 0) ? new Expression(v -> v.get(name), (tf, v) -> v.get(name))
					: new Expression(v -> constant, (tf, v) -> tf.constant(constant));
		}
		Expression a = expression(random, depth - 1, names);
		Expression b = expression(random, random.nextInt(depth), names);
		return switch (random.nextInt(5)) {
			case 0 -> new Expression(v -> Math.floorMod(a.of(v) - b.of(v), MODULUS),
					(tf, v) -> wrap(tf, tf.math.sub(a.of(tf, v), b.of(tf, v))));
			case 1 -> new Expression(v -> Math.floorMod(a.of(v) * b.of(v), MODULUS),
					(tf, v) -> wrap(tf, tf.math.mul(a.of(tf, v), b.of(tf, v))));
			case 2 -> effect(a);
			case 3 -> branch(b, a, expression(random, depth - 1, names));
			default -> loop(a, b, expression(random, depth - 1, names + 2));
		};
	}

	/**
	 * Folds a value into the state, in a way that depends on the order, and gives the old
	 * state.
	 */
	private Expression effect(Expression value) {
		return new Expression(v -> {
			long added = value.of(v);
			long old = this.javaState;
			this.javaState = Math.floorMod(old * 3 + added, MODULUS);
			return old;
		}, (tf, v) -> {
			Operand<TInt64> added = value.of(tf, v);
			Operand<TInt64> old = tf.readVariableOp(state(tf), TInt64.class);
			tf.assignVariableOp(state(tf), wrap(tf, tf.math.add(tf.math.mul(old, tf.constant(3L)), added)));
			return old;
		});
	}

	private static Expression branch(Expression test, Expression then, Expression otherwise) {
		return new Expression(v -> (test.of(v) < 500) ? then.of(v) : otherwise.of(v), (tf, v) -> Control.cond(tf,
				tf.math.less(test.of(tf, v), tf.constant(500L)), t -> then.of(t, v), t -> otherwise.of(t, v)));
	}

	private static Expression loop(Expression start, Expression count, Expression step) {
		return new Expression(v -> {
			long value = start.of(v);
			for (long i = count.of(v) % 4; i > 0; i--) {
				value = step.of(with(v, i, value));
			}
			return value;
		}, (tf, v) -> Control
			.whileLoop(tf, List.of(start.of(tf, v), tf.math.floorMod(count.of(tf, v), tf.constant(4L))),
					(t, now) -> t.math.greater(now.get(1), t.constant(0L)), (t, now) -> List
						.of(step.of(t, with(v, now.get(1), now.get(0))), t.math.sub(now.get(1), t.constant(1L))))
			.get(0));
	}

	private static <T> List<T> with(List<T> values, T first, T second) {
		return Stream.concat(values.stream(), Stream.of(first, second)).toList();
	}

	private static Operand<TInt64> wrap(Ops tf, Operand<TInt64> value) {
		return tf.math.floorMod(value, tf.constant((long) MODULUS));
	}

	private static Operand<?> state(Ops tf) {
		return tf.varHandleOp(TInt64.class, Shape.scalar(), org.tensorflow.op.core.VarHandleOp.sharedName("state"));
	}

	private record Expression(ToLongFunction<List<Long>> java,
			BiFunction<Ops, List<Operand<TInt64>>, Operand<TInt64>> ops) {

		long of(List<Long> values) {
			return this.java.applyAsLong(values);
		}

		Operand<TInt64> of(Ops tf, List<Operand<TInt64>> values) {
			return this.ops.apply(tf, values);
		}
	}

}
