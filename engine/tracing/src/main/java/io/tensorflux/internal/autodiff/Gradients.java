package io.tensorflux.internal.autodiff;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.TfVariable;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.support.Shapes;
import io.tensorflux.internal.trace.EagerScope;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/** Checks the sources of a gradient, and reports those that are unconnected. */
public final class Gradients {

	private Gradients() {
	}

	public static List<Output<?>> of(Ops tf, Output<?> y, List<?> sources, boolean zeroIfUnconnected) {
		requireFloating(y.dataType(), "the value made at " + RecordedOp.of(y).line());
		return of(tf, List.of(y), List.of(new OpEmitter(tf).op("OnesLike", y)), sources, zeroIfUnconnected);
	}

	/** Each source is an operand or a variable. */
	public static List<Output<?>> of(Ops tf, List<Output<?>> ys, List<Output<?>> dys, List<?> sources,
			boolean zeroIfUnconnected) {
		Ops scoped = tf.withSubScope("gradients");
		List<Output<?>> values = sources.stream().<Output<?>>map(source -> value(tf, source)).toList();
		Set<Output<?>> stops = (Recorder.of(tf) instanceof EagerScope scope) ? scope.loopValues() : Set.of();
		Map<Output<?>, Output<?>> found = new BackwardPass(scoped, values, stops).run(ys, dys);
		return IntStream.range(0, values.size()).<Output<?>>mapToObj(i -> {
			Output<?> gradient = found.get(values.get(i));
			if (gradient == null && !zeroIfUnconnected
					&& !(Recorder.of(tf) instanceof EagerScope eager && eager.hasSkippedCode())) {
				throw SourceLines.mistake(
						"The value whose gradient is taken at {line} does not depend on %s."
							.formatted(describe(sources.get(i))),
						"Compute it from that source through floating-point ops, or pass Autodiff.Unconnected.ZERO.");
			}
			return (gradient != null) ? gradient : new OpEmitter(scoped).zerosLike(values.get(i));
		}).toList();
	}

	private static Output<?> value(Ops tf, Object source) {
		if (source instanceof TfVariable<?> variable && source instanceof TraceResource resource) {
			requireFloating(variable.type().dataType(), describe(source));
			return Recorder.of(tf).resource(resource);
		}
		if (source instanceof Operand<?> operand) {
			requireFloating(operand.asOutput().dataType(), describe(source));
			Recorder.of(tf).localize(operand.asOutput());
			return operand.asOutput();
		}
		throw SourceLines.mistake("A source of the gradient at {line} is " + source + ".",
				"Pass operands, or variables of the context.");
	}

	private static String describe(Object source) {
		return (source instanceof Operand<?> operand)
				? "the operand '" + operand.op().name() + "' made at " + RecordedOp.of(operand).line()
				: "the " + source;
	}

	private static void requireFloating(DataType type, String what) {
		if (DType.find(type).filter(DType::isFloating).isEmpty()) {
			throw SourceLines.mistake(
					"The gradient at {line} involves %s, which is %s.".formatted(what, Shapes.text(type)),
					"Only floating-point values have gradients: cast it first.");
		}
	}

}
