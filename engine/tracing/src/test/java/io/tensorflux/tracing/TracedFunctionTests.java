package io.tensorflux.tracing;

import java.io.ByteArrayOutputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TString;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfOperands;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class TracedFunctionTests extends EngineTest {

	private final AtomicInteger traced = new AtomicInteger();

	enum Mode {

		UP, DOWN

	}

	record Stats(Operand<TFloat32> sum, List<Operand<?>> parts, Map<String, Operand<?>> more) {
	}

	private TracedFunction negate(TfContext where) {
		return where.define("negate").input("x").body((tf, in) -> {
			this.traced.incrementAndGet();
			return tf.math.neg(in.get("x"));
		});
	}

	@Test
	void resultsKeepTheirStructureAndNames() {
		TracedFunction stats = this.context.define("stats")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> new Stats(tf.sum(in.get(0), tf.constant(0)), List.of(in.get(0), in.get(0)),
					Map.of("n", tf.size(in.get(0)))));
		assertThat(stats.signature()).hasToString(
				"(x: float32[-1]) -> (sum: float32[], parts.0: float32[-1], parts.1: float32[-1], more.n: int32[])");
		assertThat(stats.call(vector(1, 2)).values()).containsExactly(Tensor.scalar(3f), vector(1, 2), vector(1, 2),
				Tensor.scalar(2));
		assertThat(this.context.define("list").body((tf, in) -> List.of(tf.constant(1), tf.constant("é"))).call())
			.isEqualTo(Tensors.of("output_0", Tensor.scalar(1), "output_1", Tensor.scalar("é")));
		assertThat(this.context.define("nothing").body((tf, in) -> null).call().size()).isZero();
	}

	@Test
	void plainParametersSpecialise() {
		TracedFunction shift = this.context.define("shift")
			.input("x", DType.INT64)
			.parameter("mode", Mode.class)
			.parameter("by", long.class)
			.body((tf, in) -> tf.math.add(in.get(0),
					tf.constant(in.value("by", long.class) * ((in.value("mode", Mode.class) == Mode.UP) ? 1 : -1))));
		assertThat(Stream.of(Mode.UP, Mode.DOWN, Mode.UP)
			.map(mode -> shift.bind(mode, 2).call(Tensor.scalar(5L)).single().toLong())).containsExactly(7L, 3L, 7L);
		assertThat(shift.traces()).extracting(TracedFunction.Trace::cause)
			.containsExactly("first use", "the parameter 'mode' has a new value");
		assertThat(List.of(shift.isDeclared(), shift.bind(Mode.UP, 1).isDeclared())).containsExactly(false, true);
		assertFails(() -> shift.call(Tensor.scalar(5L)), StatusCode.INVALID_ARGUMENT, "Mode mode", "bind");
		assertFails(() -> shift.bind("UP", 1), StatusCode.INVALID_ARGUMENT, "'mode'", "String");
	}

	@Test
	void racingThreadsTraceOnceForEachType() {
		TracedFunction negate = negate(this.context);
		assertThat(together(8,
				thread -> negate.call((thread % 2 == 0) ? Tensor.scalar(1f) : Tensor.scalar(1))
					.single()
					.cast(DType.INT32)
					.toInt()))
			.containsOnly(-1);
		assertThat(this.traced).hasValue(2);
	}

	@Test
	void fiveHundredBatchSizesCostFourTraces() {
		TracedFunction negate = negate(this.context);
		IntStream.range(0, 500)
			.forEach(rows -> assertThat(negate.call(Tensor.zeros(DType.INT32, rows, 3)).single())
				.isEqualTo(Tensor.zeros(DType.INT32, rows, 3)));
		assertThat(this.traced).hasValue(4);
		assertThat(negate.traces().get(3).signature().inputs()).containsExactly(TensorSpec.of("x", DType.INT32, -1, 3));
	}

	@Test
	void codeThatReadsAShapeNeverSeesAnOpenDimension() {
		IntFunction<TracedFunction> reading = axis -> this.context.define("axis" + axis)
			.input("x")
			.body((tf, in) -> tf.constant(in.get(0).shape().get(axis)));
		TracedFunction rows = reading.apply(0);
		TracedFunction columns = reading.apply(1);
		for (int count = 1; count < 10; count++) {
			assertThat(rows.call(Tensor.zeros(DType.INT32, count, 3)).single().toLong()).isEqualTo(count);
			assertThat(columns.call(Tensor.zeros(DType.INT32, count, 3)).single().toLong()).isEqualTo(3);
		}
		assertThat(columns.traces()).hasSize(4);
		assertThat(rows.traces().get(8).cause()).contains("TracedFunctionTests.java", "TfOperands.dim");
	}

	/** Both branches build the same ops, and differ only in how they join them. */
	@ParameterizedTest
	@ValueSource(ints = { 4, 20 })
	void aJavaIfOnASizeHoldsForEverySize(int limit) {
		TracedFunction signed = this.context.define("signed").input("x").body((tf, in) -> {
			Operand<TFloat32> x = in.get(0);
			Operand<TFloat32> one = tf.constant(1f);
			return (x.shape().get(0) < limit) ? tf.math.sub(x, one) : tf.math.sub(one, x);
		});
		for (int rows : new int[] { 1, 2, 3, 4, 5, 6, 20, 7, 21, 20, 1 }) {
			assertThat(signed.call(Tensor.zeros(DType.FLOAT32, rows)).single().toFloatArray())
				.containsOnly((rows < limit) ? -1 : 1);
		}
	}

	@Test
	void evictionUnderLoadIsSafeBoundedAndLogged() {
		ByteArrayOutputStream log = new ByteArrayOutputStream();
		java.util.logging.Handler handler = new java.util.logging.StreamHandler(log,
				new java.util.logging.SimpleFormatter());
		java.util.logging.Logger logger = java.util.logging.Logger.getLogger(TracedFunction.class.getName());
		logger.addHandler(handler);
		TfContext small = open(TfContext.builder().maxTraces(2));
		TracedFunction constant = small.define("constant")
			.parameter("n", int.class)
			.body((tf, in) -> tf.constant(in.value("n", int.class)));
		assertThat(together(6,
				thread -> IntStream.range(0, 60)
					.allMatch(i -> constant.bind((thread + i) % 7).call().single().toInt() == (thread + i) % 7)))
			.containsOnly(true);
		assertThat(constant.traces()).hasSize(2);
		assertThat(liveObjects(small)).as("a function and a session for each trace").isEqualTo(4);
		logger.removeHandler(handler);
		handler.flush();
		assertThat(log.toString()).contains("'constant' has been traced 8 times", "the parameter 'n' has a new value");
	}

	@Test
	void removingAndResettingFreeNamesAndLeaveFunctionsUsable() {
		TracedFunction negate = negate(this.context);
		negate.call(vector(1));
		assertFails(() -> negate(this.context), StatusCode.INVALID_ARGUMENT, "already", "'negate'");
		assertThat(List.of(this.context.removeFunction("negate"), this.context.removeFunction("negate"),
				this.context.hasFunction("negate")))
			.containsExactly(true, false, false);
		assertThat(liveObjects(this.context)).isZero();
		assertThat(negate.call(vector(1)).single()).isEqualTo(vector(-1));
		assertThat(this.context.function("negate")).isSameAs(negate);
		this.context.reset();
		assertThat(this.context.functions()).isEmpty();
		assertThat(negate(this.context).call(vector(2))).isEqualTo(negate.call(vector(2)));
		assertThat(this.traced).hasValue(4);
	}

	@Test
	void eagerOperandsRunTheCompiledTraceAndGraphOperandsInline() {
		TracedFunction negate = negate(this.context);
		Tensors twice = this.context.eager(tf -> negate.apply(tf, negate.apply(tf, tf.constant(3f)).get(0)));
		assertThat(twice.single().toFloat()).isEqualTo(3);
		assertThat(this.traced).hasValue(1);
		TracedFunction outer = this.context.define("outer")
			.input("x", DType.FLOAT32)
			.body((tf, in) -> negate.apply(tf, in.get(0)));
		assertThat(outer.graph().operations()).extracting(GraphNode::type)
			.containsExactly("Placeholder", "Neg", "Identity");
	}

	@Test
	void anEagerScopeReadsValuesAtOnceAndFreesThem() {
		AtomicReference<TFloat32> kept = new AtomicReference<>();
		this.context.eager(tf -> {
			Operand<TFloat32> x = tf.math.square(TfOperands.constant(tf, vector(2, 3)));
			assertThat(TfOperands.value(x)).isEqualTo(vector(4, 9));
			kept.set(x.asTensor());
			return null;
		});
		assertThat(liveObjects(this.context)).isZero();
		assertThat(kept.get().getFloat(1)).isEqualTo(9);
	}

	@Test
	void theDebugSwitchRunsTheJavaCodeOnEveryCall() {
		TracedFunction negate = negate(open(TfContext.builder().runEagerly(true)));
		assertThat(List.of(negate.call(vector(1)).single(), negate.call(vector(2)).single()))
			.containsExactly(vector(-1), vector(-2));
		assertThat(this.traced).hasValue(2);
		assertThat(negate.traces()).isEmpty();
	}

	@Test
	void shapesMixIntsAndOperands() {
		TracedFunction shapes = this.context.define("shapes").input("x", DType.FLOAT32, -1, 2, 3).body((tf, in) -> {
			Operand<TFloat32> x = in.get(0);
			Operand<TInt32> rows = TfOperands.dim(tf, x, 0);
			return List.of(tf.reshape(x, TfOperands.shape(tf, rows, 6)),
					tf.tile(tf.constant(new int[][] { { 7 } }), TfOperands.shape(tf, rows, 2L)),
					tf.fill(TfOperands.shape(tf, TfOperands.dim(tf, x, -1), tf.constant(1L)), tf.constant(true)),
					tf.concat(List.of(x), tf.constant(0)), tf.math.addN(List.of(x)));
		});
		Tensor x = Tensor.of(new float[] { 1, 2, 3, 4, 5, 6 }, 1, 2, 3);
		assertThat(shapes.call(x).values()).containsExactly(x.reshape(1, 6), Tensor.of(new int[][] { { 7, 7 } }),
				Tensor.of(new boolean[] { true, true, true }, 3, 1), x, x);
		assertThat(shapes.signature().outputs().get(0)).hasToString("output_0: float32[-1, 6]");
	}

	@Test
	void xlaCompilesTheWholeFunction() {
		TracedFunction halve = this.context.define("halve")
			.input("x")
			.xla(true)
			.body((tf, in) -> Control.<TFloat32>whileLoop(tf, in.get(0), (t, v) -> t.math.greater(v, t.constant(1f)),
					(t, v) -> t.math.mul(v, t.constant(0.5f))));
		assertThat(halve.call(Tensor.scalar(12f)).single().toFloat()).isEqualTo(0.75f);
		assertThatThrownBy(() -> this.context.define("text")
			.input("x")
			.xla(true)
			.body((tf, in) -> tf.dtypes.asString(in.get(0)))
			.call(vector(1))).hasMessageContaining("XLA");
	}

	@Test
	void anInlinedFunctionKeepsItsDeclaredShapes() {
		TracedFunction width = this.context.define("width")
			.input("x", DType.FLOAT32, -1, 3)
			.body((tf, in) -> tf.math.mul(in.get(0), tf.constant((float) in.get(0).shape().get(1))));
		TracedFunction outer = this.context.define("outer")
			.input("x", DType.FLOAT32, -1, -1)
			.body((tf, in) -> width.apply(tf, in.get(0)));
		assertThat(outer.call(vector(1, 1, 1).reshape(1, 3)).single().toFloatArray()).containsOnly(3);
		assertThatThrownBy(() -> outer.call(Tensor.zeros(DType.FLOAT32, 1, 5))).hasMessageContaining("[1,5]");
	}

	@Test
	void aBranchMayGuardAgainstTheShapeThatItIsTracedFor() {
		TracedFunction first = this.context.define("first")
			.input("x")
			.body((tf, in) -> Control.<TFloat32>cond(tf, tf.math.greater(tf.size(in.get(0)), tf.constant(0)),
					t -> t.stridedSlice(in.get(0), org.tensorflow.ndarray.index.Indices.at(0)), t -> t.constant(-1f)));
		assertThat(Stream.of(vector(), vector(5)).map(x -> first.call(x).single().toFloat())).containsExactly(-1f, 5f);
	}

	@Test
	void twoTablesInAnEagerScopeAreApart() {
		assertThat(this.context.eager(tf -> IntStream.of(4, 5).mapToObj(value -> {
			Operand<?> table = tf.hashTable(TString.class, TInt32.class);
			tf.lookupTableImport(table, tf.array("key"), tf.array(new int[] { value }));
			return tf.lookupTableFind(table, tf.constant("key"), tf.constant(0));
		}).toList()).values()).containsExactly(Tensor.scalar(4), Tensor.scalar(5));
	}

	@Test
	void aMapWithoutAnOrderIsSorted() {
		TracedFunction function = this.context.define("letters").input("x").body((tf, in) -> {
			Operand<?> x = in.get(0);
			return Map.of("e", x, "b", x, "d", x, "a", x, "f", x, "c", x);
		});
		assertThat(function.call(vector(1)).names()).containsExactly("a", "b", "c", "d", "e", "f");
	}

	@Test
	void aRaggedTensorReachesNoDenseInputAndNoOp() {
		Tensor ragged = Tensor.ragged(new float[][] { { 1 }, { 2, 3 } });
		GraphFunction traced = this.context.define("any").input("x").body((tf, in) -> in.get(0));
		for (GraphFunction function : List.of(this.context.load(graph("tf2")).function("running_sum"), traced)) {
			assertFails(() -> function.call(ragged), StatusCode.INVALID_ARGUMENT, "ragged");
		}
		assertFails(() -> this.context.variable("v", TFloat32.class, ragged), StatusCode.INVALID_ARGUMENT, "ragged");
		assertFails(() -> Examples.encode(Tensors.of("x", ragged)), StatusCode.INVALID_ARGUMENT, "ragged");
	}

}
