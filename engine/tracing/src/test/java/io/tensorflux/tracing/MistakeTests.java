package io.tensorflux.tracing;

import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.OperandList;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfOperands;
import io.tensorflux.TraceException;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

/** Each mistake names the line that made it, and the fix. */
class MistakeTests extends EngineTest {

	private Operand<TFloat32> leaked;

	private String expectedLine;

	/** Notes the caller's line as the one that the message must name. */
	private <T> T here(T value) {
		StackTraceElement caller = new Throwable().getStackTrace()[1];
		this.expectedLine = caller.getFileName() + ":" + caller.getLineNumber();
		return value;
	}

	private void assertTracingFails(BiFunction<Ops, Operand<TFloat32>, Object> body, String... mentions) {
		Throwable failure = catchThrowable(() -> this.context.define("wrong")
			.input("x", DType.FLOAT32, 2)
			.body((tf, in) -> body.apply(tf, in.get(0))));
		assertThat(failure).isInstanceOf(TraceException.class)
			.hasMessageContainingAll(mentions)
			.hasMessageContainingAll("'wrong'", this.expectedLine);
		assertThat(this.context.hasFunction("wrong")).isFalse();
	}

	@Test
	void readingAValueWhileTracing() {
		assertTracingFails((tf, x) -> here(x).asTensor(), "no values yet", "Control.cond");
		assertTracingFails((tf, x) -> TfOperands.value(here(x)), "run-eagerly");
	}

	@Test
	void anOperandThatOutlivedItsScope() {
		this.context.eager(tf -> this.leaked = here(tf).constant(1f));
		assertTracingFails((tf, x) -> tf.math.add(x, this.leaked), "outlived");
		assertThatThrownBy(() -> TfOperands.value(this.leaked)).hasMessageContaining("outlived");
		this.context.define("first").body((tf, in) -> this.leaked = here(tf).constant(1f));
		assertThatThrownBy(() -> this.context.eager(tf -> this.leaked)).hasMessageContainingAll("outlived",
				this.expectedLine);
		assertTracingFails((tf, x) -> {
			Control.when(tf, tf.constant(true), t -> this.leaked = here(t).math.neg(x));
			return this.leaked;
		}, "Return it from the branch");
	}

	@Test
	void anOpsOnAnotherThread() {
		this.context.eager(tf -> {
			assertThat(catchThrowable(background(() -> tf.constant(1))::join)).hasMessageContaining("another thread");
			return null;
		});
	}

	@Test
	void branchesThatDisagree() {
		Function<Ops, List<? extends Operand<?>>> text = t -> List.of(t.constant("a"));
		assertTracingFails((tf, x) -> Control.condList(here(tf), tf.constant(true), t -> List.of(x), text), "(float32)",
				"(string)", "cast");
		assertTracingFails((tf, x) -> Control.cond(here(tf), tf.math.less(x, x), t -> x, t -> x), "bool[2]",
				"tf.select");
	}

	@Test
	void aLoopValueThatChangesType() {
		BiFunction<Ops, OperandList, List<? extends Operand<?>>> body = (t, v) -> List.of(t.constant(1));
		assertTracingFails((tf, x) -> Control.whileLoop(here(tf), List.of(x), (t, v) -> t.constant(true), body),
				"start as (float32)", "returns (int32)");
	}

	@Test
	void recursion() {
		assertTracingFails(this::recurse, "calls itself", "whileLoop");
		assertThatThrownBy(() -> this.context.eager(tf -> recurse(tf, tf.constant(1f))))
			.hasMessageContaining("calls itself");
		assertTracingFails((tf, x) -> here(this.context).function("wrong").call(vector(1, 2)), "calls itself");
	}

	private Operand<TFloat32> recurse(Ops tf, Operand<TFloat32> x) {
		return Control.cond(here(tf), tf.constant(true), t -> recurse(t, x), t -> x);
	}

	@Test
	void aWrongArgument() {
		TracedFunction scalar = this.context.define("scalar").input("x", DType.FLOAT32).body((tf, in) -> in.get(0));
		assertTracingFails((tf, x) -> scalar.apply(here(tf), x), "x: float32[]", "float32[2]");
		assertTracingFails((tf, x) -> here(tf).math.add(x, tf.constant(new float[3])), "Add", "float32[2], float32[3]");
		assertTracingFails((tf, x) -> here(tf).math.add(x, TfOperands.constant(tf, Tensor.scalar(1))),
				"float32, but it is int32");
		assertTracingFails((tf, x) -> here(tf).variable(x), "TfContext.variable");
	}

	@Test
	void aFailureAtRunTimeNamesTheFunctionTheOpAndTheLine() {
		for (TfContext where : List.of(this.context, open(TfContext.builder().runEagerly(true)))) {
			TracedFunction pick = where.define("pick")
				.input("i", DType.INT32)
				.body((tf, in) -> Control.cond(tf, tf.math.greater(in.get(0), tf.constant(0)), t -> {
					t.gather(t.array(1, 2), t.constant(0), t.constant(0));
					return here(t).gather(t.array(1, 2), in.<TInt32>get(0), t.constant(0));
				}, t -> t.constant(0)));
			assertThatThrownBy(() -> pick.call(Tensor.scalar(5)))
				.hasMessageContainingAll("'pick'", "GatherV2", this.expectedLine, "is not in [0, 2)")
				.hasFieldOrPropertyWithValue("code", StatusCode.INVALID_ARGUMENT);
		}
	}

}
