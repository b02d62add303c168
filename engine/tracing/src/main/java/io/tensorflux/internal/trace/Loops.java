package io.tensorflux.internal.trace;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.tensorflow.Output;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.AttrValue;

/** Adds a limit on the number of rounds to a loop, in either mode. */
public final class Loops {

	private Loops() {
	}

	/** A negative maximum means none. */
	public static List<Output<?>> run(Ops tf, List<Output<?>> initial, Block condition, Block body, long maximum,
			Map<String, AttrValue> attributes) {
		if (maximum < 0 && !initial.isEmpty()) {
			return Recorder.of(tf).loop(tf, initial, condition, body, attributes);
		}
		// The counter also serves a loop without values, which TensorFlow cannot run.
		int count = initial.size();
		Block limited = (t, values) -> {
			Output<?> below = OpRequest
				.of(t, "Less", values.get(count), t.constant((maximum < 0) ? Long.MAX_VALUE : maximum))
				.first();
			return List
				.of(OpRequest.of(t, "LogicalAnd", below, condition.apply(t, values.subList(0, count)).get(0)).first());
		};
		Block counted = (t, values) -> {
			List<Output<?>> next = body.apply(t, values.subList(0, count));
			Loop.checkTypes(initial, next);
			return append(next, OpRequest.of(t, "AddV2", values.get(count), t.constant(1L)).first());
		};
		return Recorder.of(tf)
			.loop(tf, append(initial, tf.constant(0L).asOutput()), limited, counted, attributes)
			.subList(0, count);
	}

	private static List<Output<?>> append(List<Output<?>> values, Output<?> last) {
		return Stream.concat(values.stream(), Stream.of(last)).toList();
	}

}
