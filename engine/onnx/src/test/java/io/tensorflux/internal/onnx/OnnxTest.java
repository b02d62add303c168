package io.tensorflux.internal.onnx;

import java.util.List;
import java.util.Random;

import org.tensorflow.Operand;
import org.tensorflow.proto.DataType;

import io.tensorflux.Backend;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TracedFunction;
import io.tensorflux.internal.model.Outcome;
import io.tensorflux.spi.Optimizable;
import io.tensorflux.spi.Optimization;
import io.tensorflux.tracing.AwkwardInput;
import io.tensorflux.tracing.EngineTest;

import static org.assertj.core.api.Assertions.assertThatCode;

/**
 * Compares functions that are pinned to ONNX Runtime with the same ones as they were
 * traced.
 */
abstract class OnnxTest extends EngineTest {

	static final int IDS = 9;

	final TfContext plain = open(TfContext.builder().session(SessionOptions.defaults().withOptimize(false)));

	OnnxTest() {
		super(Backend.ONNX);
	}

	/**
	 * Asserts the same outcome on each awkward input, and returns the report of the
	 * faster graph.
	 */
	final Optimization compare(OpCase ops) {
		TracedFunction ours = define(this.context, ops);
		TracedFunction theirs = define(this.plain, ops);
		Random random = new Random(1);
		for (AwkwardInput kind : AwkwardInput.values()) {
			Tensors x = Tensors.of("x", kind.make(random, ops.type(), ops.dims(), IDS));
			assertThatCode(() -> outcome(theirs, x).isMatchedBy(outcome(ours, x))).as(kind.name())
				.doesNotThrowAnyException();
		}
		return report(ours);
	}

	/**
	 * The second result is a product, since a graph without one is not worth translating.
	 */
	static TracedFunction define(TfContext context, OpCase ops) {
		return context.define("ops").input("x", ops.type(), ops.dims()).body((tf, in) -> {
			RawOps g = new RawOps(tf, in.get(0), new Random(7));
			Operand<?> column = g.op("Reshape", g.cast(g.x(), DataType.DT_FLOAT), RawOps.ints(-1, 1));
			return List.of(g.cast(ops.body().apply(g), DataType.DT_FLOAT), g.op("MatMul", column, g.weights(1, 1)));
		});
	}

	static Optimization report(TracedFunction function) {
		return ((Optimizable) function.traces().get(0)).optimization();
	}

	private static Outcome outcome(GraphFunction function, Tensors inputs) {
		try {
			return new Outcome(function.call(inputs).get(0), null);
		}
		catch (TfException failure) {
			return new Outcome(null, failure.code());
		}
	}

}
