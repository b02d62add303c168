package io.tensorflux.tracing;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.LoopOptions;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfOperands;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

class ControlTests extends EngineTest {

	private static final int CORES = Runtime.getRuntime().availableProcessors();

	/**
	 * A loop that draws random numbers runs in the eager context, and others in a
	 * session.
	 */
	static GraphFunction endless(TfContext context, boolean random) {
		return context.define(random ? "restless" : "endless")
			.input("x")
			.body((tf, in) -> Control.<TFloat32>whileLoop(tf, in.get(0), (t, v) -> t.math.greater(v, t.constant(0f)),
					(t, v) -> random ? t.math.add(v, t.random.randomUniform(t.shape(v), TFloat32.class))
							: t.math.abs(v)));
	}

	private void assertInBothModes(BiFunction<Ops, Operand<TInt32>, Object> body, int argument, Tensor... expected) {
		assertThat(this.context.eager(tf -> body.apply(tf, tf.constant(argument))).values()).as("eager")
			.containsExactly(expected);
		this.context.removeFunction("f");
		assertThat(this.context.define("f")
			.input("x")
			.body((tf, in) -> body.apply(tf, in.get(0)))
			.call(Tensor.scalar(argument))
			.values()).as("traced").containsExactly(expected);
	}

	@Test
	void aLoopCarriesSeveralValuesWhoseShapesChange() {
		assertInBothModes(
				(tf, n) -> Control.whileLoop(tf, List.of(tf.constant(0), tf.constant(new int[0])),
						(t, v) -> t.math.less(v.get(0), n),
						(t, v) -> List.of(t.math.add(v.get(0), t.constant(1)),
								t.concat(List.of(v.get(1), t.expandDims(v.get(0), t.constant(0))), t.constant(0)))),
				3, Tensor.scalar(3), Tensor.of(new int[] { 0, 1, 2 }));
	}

	@Test
	void theSizeOfAGrownValueIsItsLastOne() {
		assertInBothModes((tf, n) -> {
			Operand<TInt32> grown = Control.whileLoop(tf, tf.array(1, 1), (t, v) -> t.math.less(t.size(v), n),
					(t, v) -> t.concat(List.of(v, v), t.constant(0)));
			return tf.shape(tf.range(tf.constant(0), tf.size(grown), tf.constant(1)));
		}, 5, Tensor.of(new int[] { 8 }));
	}

	@Test
	void aLoopOverOpenShapesRunsLongAndCanBeStopped() {
		TracedFunction countDown = this.context.define("down")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> Control.<TFloat32>whileLoop(tf, in.get(0), (t, v) -> t.math.greater(v, t.constant(0f)),
					(t, v) -> t.math.sub(v, t.constant(1f))));
		assertThat(countDown.call(vector(50_000)).single()).isEqualTo(vector(0));
		CompletableFuture.delayedExecutor(100, TimeUnit.MILLISECONDS).execute(Thread.currentThread()::interrupt);
		assertFails(() -> countDown.call(vector(Float.POSITIVE_INFINITY)), StatusCode.CANCELLED, "interrupted");
		assertThat(Thread.interrupted()).isTrue();
	}

	@Test
	void aLoopStopsAtItsMaximum() {
		LoopOptions options = LoopOptions.defaults().withMaxIterations(5).withParallelIterations(1);
		assertInBothModes(
				(tf, n) -> Control.whileLoop(tf, n, (t, v) -> t.constant(true), (t, v) -> t.math.add(v, v), options), 1,
				Tensor.scalar(32));
	}

	@Test
	void aLongLoopOverConstantsDoesNotCrash() {
		GraphFunction count = this.context.define("count")
			.body((tf, in) -> Control.whileLoop(tf, tf.constant(0), (t, v) -> t.math.less(v, t.constant(100_000)),
					(t, v) -> t.math.add(v, t.constant(1))));
		assertThat(count.call().single().toInt()).isEqualTo(100_000);
	}

	@Test
	void aPredicateOfOneElementIsReadByItsValue() {
		assertInBothModes(
				(tf, n) -> Control.cond(tf, tf.array(false), t -> n, t -> TfOperands.constant(t, Tensor.scalar(7))), 1,
				Tensor.scalar(7));
	}

	@Test
	void effectsHappenInOrderAndOnlyInTheBranchTaken() {
		assertInBothModes((tf, n) -> {
			Operand<?> digits = tf.varHandleOp(TInt32.class, Shape.scalar(),
					org.tensorflow.op.core.VarHandleOp.sharedName("digits"));
			// On purpose with the outer Ops.
			IntConsumer append = digit -> tf.assignVariableOp(digits, tf.math
				.add(tf.math.mul(tf.readVariableOp(digits, TInt32.class), tf.constant(10)), tf.constant(digit)));
			tf.assignVariableOp(digits, tf.constant(1));
			Operand<TInt32> before = tf.readVariableOp(digits, TInt32.class);
			Control.whileLoop(tf, List.of(),
					(t, v) -> t.math.less(t.readVariableOp(digits, TInt32.class), t.constant(1000)), (t, v) -> {
						Control.when(t, t.math.equal(n, t.constant(1)), u -> append.accept(2));
						Control.when(t, t.math.equal(n, t.constant(2)), u -> append.accept(9));
						append.accept(3);
						return List.of();
					});
			append.accept(4);
			return List.of(before, tf.readVariableOp(digits, TInt32.class));
		}, 1, Tensor.scalar(1), Tensor.scalar(123234));
	}

	@Test
	void controlDependenciesReachIntoGroupsAndBranches() {
		FunctionGraph graph = this.context.define("ordered").body((tf, in) -> {
			Op both = Control.group(tf, tf.withName("a").constant(1), tf.withName("b").constant(2));
			return Control.cond(tf, tf.constant(true), t -> t.withControlDependencies(both).constant(1),
					t -> t.constant(2));
		}).graph();
		assertThat(graph.operation("If").controlInputs()).singleElement()
			.satisfies(
					group -> assertThat(group.controlInputs()).extracting(GraphNode::name).containsExactly("a", "b"));
		assertInBothModes((tf, n) -> tf.withControlDependencies(Control.group(tf, n)).identity(n), 4, Tensor.scalar(4));
	}

	@ParameterizedTest
	@CsvSource({ "false, false", "false, true", "true, false" })
	void theTimeoutEndsAnEndlessLoop(boolean eagerly, boolean random) {
		GraphFunction endless = endless(open(TfContext.builder()
			.runEagerly(eagerly)
			.session(SessionOptions.defaults().withTimeout(Duration.ofMillis(500)))), random);
		assertFails(() -> endless.call(Tensor.scalar(1f)), StatusCode.DEADLINE_EXCEEDED, "'" + endless.name() + "'",
				"500 ms");
		assertThat(endless.call(Tensor.scalar(-1f)).single().toFloat()).isEqualTo(-1);
	}

	/** The function has a loop for each core, and they all count their input down. */
	private GraphFunction loopsOnEveryCore(TfContext context) {
		GraphFunction function = context.define("countDown")
			.input("x", DType.FLOAT32)
			.body((tf, in) -> tf.math.addN(IntStream.rangeClosed(1, CORES)
				.mapToObj(end -> Control.<TFloat32>whileLoop(tf, in.get(0),
						(t, v) -> t.math.greater(v, t.constant((float) end)), (t, v) -> t.math.sub(v, t.constant(1f))))
				.toList()));
		// The next call is the first that may use the pool for loops.
		assertThat(function.call(Tensor.scalar(0f)).single().toFloat()).isZero();
		return function;
	}

	@Test
	void loopsOnEveryCoreMayTakeLong() {
		assertThat(loopsOnEveryCore(this.context).call(Tensor.scalar(300_000f)).single().toFloat())
			.isEqualTo(CORES * (CORES + 1) / 2);
	}

	@Test
	void endlessLoopsOnEveryCoreEndWhenInterrupted() {
		GraphFunction loops = loopsOnEveryCore(
				open(TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ZERO))));
		FutureTask<Tensors> call = new FutureTask<>(() -> loops.call(Tensor.scalar(Float.MAX_VALUE)));
		Thread thread = new Thread(call);
		thread.start();
		awaitNativeCalls("TF_SessionRun", 1);
		thread.interrupt();
		assertThat(catchThrowable(call::get)).hasMessageContaining("interrupted");
	}

	@Test
	void endlessLoopsOnEveryCoreEndAtTheTimeout() {
		GraphFunction loops = loopsOnEveryCore(
				open(TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ofMillis(500)))));
		assertFails(() -> loops.call(Tensor.scalar(Float.MAX_VALUE)), StatusCode.DEADLINE_EXCEEDED, "500 ms");
	}

	@ParameterizedTest
	@CsvSource({ "true, TFE_Execute, 32", "false, TF_SessionRun, 5" })
	void endlessLoopsDoNotStarveQuickCallsAndEndWhenInterrupted(boolean random, String nativeCall, int running)
			throws Exception {
		GraphFunction endless = endless(this.context, random);
		GraphFunction quick = this.context.define("quick").input("x").body((tf, in) -> tf.math.neg(in.get(0)));
		List.of(endless, quick).forEach(function -> function.call(Tensor.scalar(0f)));
		Queue<StatusCode> endings = new ConcurrentLinkedQueue<>();
		List<Thread> threads = IntStream.range(0, 40)
			.mapToObj(i -> new Thread(
					() -> endings.add(((TfException) catchThrowable(() -> endless.call(Tensor.scalar(1f)))).code())))
			.toList();
		threads.forEach(Thread::start);
		try {
			awaitNativeCalls(nativeCall, running);
			for (int i = 0; i < 10; i++) {
				assertThat(quick.call(Tensor.scalar(1f)).single().toFloat()).isEqualTo(-1);
			}
		}
		finally {
			threads.forEach(Thread::interrupt);
		}
		for (Thread thread : threads) {
			thread.join();
		}
		assertThat(endings).hasSize(40).containsOnly(StatusCode.CANCELLED);
	}

}
