package io.tensorflux.internal.ort;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt64;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfQueue;
import io.tensorflux.internal.support.MadeUpInputs;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.OutputSize;
import io.tensorflux.tracing.EngineTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

/**
 * Calls on virtual threads, with both back ends. There is one carrier for each core, so
 * that many calls that pinned theirs would keep the thread that ends them from running.
 */
@EnabledForJreRange(min = JRE.JAVA_21)
class VirtualThreadTests extends EngineTest {

	private static final int CARRIERS = Runtime.getRuntime().availableProcessors();

	@Test
	void waitsOnAQueueAreEndedByAnotherVirtualThread() {
		TfQueue queue = this.context.queue("work", 1, TensorSpec.of("id", DType.INT32));
		GraphFunction take = this.context.define("take").body((tf, in) -> queue.dequeue(tf));
		// The eager scope runs a further op after its wait, which only its own thread
		// may.
		List<Callable<Tensors>> forms = List.of(() -> queue.dequeue().orElseThrow(), take::call,
				() -> this.context.eager(tf -> tf.identity(queue.dequeue(tf).get(0))));
		for (Callable<Tensors> form : forms) {
			List<Virtual<Tensors>> consumers = Stream.generate(() -> new Virtual<>(form)).limit(CARRIERS).toList();
			awaitNativeCalls("TFE_Execute", CARRIERS);
			new Virtual<>(() -> {
				IntStream.range(0, CARRIERS).forEach(id -> queue.enqueue(Tensors.of("id", Tensor.scalar(id))));
				return true;
			}).join();
			assertThat(consumers.stream().map(consumer -> consumer.join().single().toInt()))
				.containsExactlyInAnyOrderElementsOf(IntStream.range(0, CARRIERS).boxed().toList());
		}
	}

	@ParameterizedTest
	@CsvSource({ "models/count_to,TF_SessionRun", "onnx/count_to,run", "traced,TF_SessionRun" })
	void endlessLoopsAreInterruptedByAnotherVirtualThread(String source, String nativeMethod) {
		GraphFunction loop = countTo(this.context, source);
		// Calls that were short say nothing about the next one of a loop.
		IntStream.range(0, 20).forEach(call -> new Virtual<>(() -> count(loop, 1)).join());
		List<Virtual<Boolean>> callers = Stream.generate(() -> new Virtual<>(() -> {
			assertFails(() -> count(loop, Long.MAX_VALUE), StatusCode.CANCELLED, "interrupted");
			return Thread.currentThread().isInterrupted();
		})).limit(CARRIERS).toList();
		awaitNativeCalls(nativeMethod, 1);
		new Virtual<>(() -> {
			callers.forEach(caller -> caller.thread.interrupt());
			return true;
		}).join();
		assertThat(callers).allMatch(Virtual::join);
	}

	@ParameterizedTest
	@ValueSource(strings = { "models/count_to", "onnx/count_to", "traced" })
	void theTimeoutStillEndsALoop(String source) {
		GraphFunction loop = countTo(
				open(TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ofMillis(100)))),
				source);
		assertFails(new Virtual<>(() -> count(loop, Long.MAX_VALUE))::join, StatusCode.DEADLINE_EXCEEDED, "100 ms");
	}

	@ParameterizedTest
	@ValueSource(strings = { "models/echo_f32", "onnx/dense" })
	void onlyCallsThatWereShortStayOnTheVirtualThread(String source) {
		ManagedFunction function = (ManagedFunction) this.context.load(DATA.resolve(source)).function();
		Tensors row = MadeUpInputs.of(function);
		Tensors rows = row.map(one -> Tensor.concat(List.of(one, one, one, one)));
		assertThat(staysOnCaller(function, row, 0)).isFalse();
		await().pollInterval(Duration.ofMillis(1))
			.atMost(Duration.ofMinutes(1))
			.until(() -> staysOnCaller(function, row, 0) && staysOnCaller(function, row, 2));
		assertThat(staysOnCaller(function, row, 0)).isFalse();
		await().pollInterval(Duration.ofMillis(1))
			.atMost(Duration.ofMinutes(1))
			.until(() -> staysOnCaller(function, row, 0));
		assertThat(staysOnCaller(function, rows, 0)).isFalse();
	}

	@Test
	void farMoreCallersThanWorkersAllGetTheirOwnAnswer() {
		GraphFunction sum = this.context.define("sum")
			.input("x", DType.FLOAT32)
			.body((tf, in) -> tf.max(tf.math.cumsum(tf.fill(tf.array(1 << 19), in.<TFloat32>get(0)), tf.constant(0)),
					tf.constant(0)));
		List<Virtual<Float>> callers = IntStream.range(0, 8 * CARRIERS + 32)
			.mapToObj(i -> new Virtual<>(() -> sum.call(Tensor.scalar((float) (i % 16))).single().toFloat()))
			.toList();
		for (int i = 0; i < callers.size(); i++) {
			assertThat(callers.get(i).join()).isEqualTo((float) ((i % 16) << 19));
		}
	}

	@Test
	void aLoadRunsOnAWorkerAndItsFailureShowsTheCaller() {
		Throwable failure = catchThrowable(new Virtual<>(() -> this.context.load(graph("callback")))::join);
		assertThat(Arrays.stream(failure.getStackTrace()).map(StackTraceElement::getClassName)).containsSubsequence(
				"java.util.concurrent.ThreadPoolExecutor", VirtualThreadTests.class.getName(),
				"java.lang.VirtualThread");
	}

	/** Makes a call that lasts at least that long. */
	private static boolean staysOnCaller(ManagedFunction function, Tensors inputs, long millis) {
		AtomicReference<Thread> used = new AtomicReference<>();
		Virtual<Tensors> call = new Virtual<>(() -> function.run(List.of(inputs), true, new CallControl() {
			@Override
			public void beforeCopy(OutputSize output) {
				used.set(Thread.currentThread());
				if (millis > 0) {
					new CompletableFuture<Boolean>().completeOnTimeout(true, millis, TimeUnit.MILLISECONDS).join();
				}
			}
		}));
		call.join();
		return call.thread.equals(used.get());
	}

	private static GraphFunction countTo(TfContext context, String source) {
		return !source.equals("traced") ? context.load(DATA.resolve(source)).function()
				: context.define("count")
					.input("n", DType.INT64)
					.body((tf, in) -> Control.whileLoop(tf, tf.constant(0L),
							(t, i) -> t.math.less(i, in.<TInt64>get(0)), (t, i) -> t.math.add(i, t.constant(1L))));
	}

	private static Tensors count(GraphFunction loop, long n) {
		return loop.call(Tensor.scalar(n));
	}

	/** A task that has been started on a virtual thread. */
	private static final class Virtual<T> {

		private final FutureTask<T> task;

		private final Thread thread;

		Virtual(Callable<T> work) {
			this.task = new FutureTask<>(work);
			try {
				this.thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class)
					.invoke(null, this.task);
			}
			catch (ReflectiveOperationException failure) {
				throw new IllegalStateException(failure);
			}
		}

		T join() {
			try {
				return this.task.get(1, TimeUnit.MINUTES);
			}
			catch (ExecutionException failed) {
				throw (failed.getCause() instanceof RuntimeException cause) ? cause : new IllegalStateException(failed);
			}
			catch (Exception failure) {
				throw new IllegalStateException(failure);
			}
		}

	}

}
