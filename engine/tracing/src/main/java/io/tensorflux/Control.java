package io.tensorflux;

import java.util.Collections;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Function;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.types.TBool;
import org.tensorflow.types.family.TType;

import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.trace.CodeBlock;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/**
 * Branches and loops that depend on values. They work alike in traces and eager scopes,
 * nest freely, and may use operands from outside.
 * <p>
 * Effects happen in program order, and only in the branch that is taken. While tracing,
 * Java runs the code of both branches, and that of a loop body once, or a few times if
 * shapes change. A predicate must have exactly one element.
 */
public final class Control {

	private Control() {
	}

	/** Returns what one of two branches gives. */
	public static <T extends TType> Operand<T> cond(Ops tf, Operand<TBool> predicate, Function<Ops, Operand<T>> then,
			Function<Ops, Operand<T>> otherwise) {
		return condList(tf, predicate, t -> Collections.singletonList(then.apply(t)),
				t -> Collections.singletonList(otherwise.apply(t)))
			.get(0);
	}

	/**
	 * Returns what one of two branches gives. Both give the same number and types of
	 * operands.
	 */
	public static OperandList condList(Ops tf, Operand<TBool> predicate, Function<Ops, List<? extends Operand<?>>> then,
			Function<Ops, List<? extends Operand<?>>> otherwise) {
		return new OutputList(Recorder.of(tf)
			.cond(tf, scalar(tf, predicate), (t, none) -> OutputList.outputs(then.apply(t)),
					(t, none) -> OutputList.outputs(otherwise.apply(t))));
	}

	/** Runs a branch for its effects, if the predicate holds. */
	public static void when(Ops tf, Operand<TBool> predicate, Consumer<Ops> then) {
		condList(tf, predicate, t -> {
			then.accept(t);
			return List.of();
		}, t -> List.of());
	}

	/**
	 * Applies the body to a value for as long as the condition holds. The value may
	 * change its shape, but not its type.
	 */
	public static <T extends TType> Operand<T> whileLoop(Ops tf, Operand<T> initial,
			BiFunction<Ops, Operand<T>, Operand<TBool>> condition, BiFunction<Ops, Operand<T>, Operand<T>> body) {
		return whileLoop(tf, initial, condition, body, LoopOptions.defaults());
	}

	/** Loops over one value, with options. */
	public static <T extends TType> Operand<T> whileLoop(Ops tf, Operand<T> initial,
			BiFunction<Ops, Operand<T>, Operand<TBool>> condition, BiFunction<Ops, Operand<T>, Operand<T>> body,
			LoopOptions options) {
		return whileLoop(tf, List.of(initial), (t, values) -> condition.apply(t, values.get(0)),
				(t, values) -> Collections.singletonList(body.apply(t, values.get(0))), options)
			.get(0);
	}

	/** Loops over several values. The body returns the next ones, in the same order. */
	public static OperandList whileLoop(Ops tf, List<? extends Operand<?>> initial,
			BiFunction<Ops, OperandList, Operand<TBool>> condition,
			BiFunction<Ops, OperandList, List<? extends Operand<?>>> body) {
		return whileLoop(tf, initial, condition, body, LoopOptions.defaults());
	}

	/** Loops over several values, with options. */
	public static OperandList whileLoop(Ops tf, List<? extends Operand<?>> initial,
			BiFunction<Ops, OperandList, Operand<TBool>> condition,
			BiFunction<Ops, OperandList, List<? extends Operand<?>>> body, LoopOptions options) {
		CodeBlock test = (t, values) -> List.of(scalar(t, condition.apply(t, new OutputList(values))));
		CodeBlock step = (t, values) -> OutputList.outputs(body.apply(t, new OutputList(values)));
		return new OutputList(Recorder.of(tf)
			.limitedLoop(tf, OutputList.outputs(initial), test, step, options.maxIterations,
					Attrs.map("parallel_iterations", options.parallelIterations)));
	}

	/**
	 * Returns an op that finishes when all of these have. As in Python, one that has no
	 * effect and whose result is unused may be optimised away.
	 */
	public static Op group(Ops tf, Op... ops) {
		return tf.withControlDependencies(ops).noOp();
	}

	static Output<?> scalar(Ops tf, Operand<TBool> predicate) {
		Output<?> value = OutputList.outputs(Collections.singletonList(predicate)).get(0);
		Shape shape = RecordedOp.shapeOf(value);
		if (value.dataType() != DataType.DT_BOOL || (!shape.hasUnknownDimension() && shape.size() != 1)) {
			throw SourceLines.mistake(
					"The predicate at {line} is %s, but must be one boolean.".formatted(RecordedOp.describe(value)),
					"Reduce it with tf.all or tf.any, or choose element by element with tf.select.");
		}
		// TensorFlow would take any non-empty tensor as true, even [false].
		return shape.isScalar() ? value : tf.reshape(predicate, tf.constant(new int[0])).asOutput();
	}

}
