package io.tensorflux.serving.spi;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

import io.tensorflux.ClosedException;
import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.SessionOptions;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** How calls end on real threads when they are stopped, at the bounds, and at close. */
class InvokerLimitsTests {

	private static final int CORES = Runtime.getRuntime().availableProcessors();

	private static final int CALLBACK_THREADS = 1024;

	private final TfContext context = TfContext.builder()
		.session(SessionOptions.defaults().withShutdownTimeout(Duration.ofMillis(10)))
		.build();

	private final Invoker invoker = Invoker.of(this.context);

	private final Semaphore gate = new Semaphore(0);

	private final CallTarget echo = CallTarget
		.of(this.context.define("echo").input("n", DType.INT64).body((tf, in) -> in.get(0)));

	private Invocation prepare(CallTarget target, long n, Duration deadline) {
		return this.invoker.prepare(target, CallOptions.single().withDeadline(deadline),
				version -> List.of(CallInput.arguments(Tensors.of("n", Tensor.scalar(n)))));
	}

	private static CompletableFuture<CallOutput> start(Invocation invocation) {
		CompletableFuture<CallOutput> output = new CompletableFuture<>();
		invocation.start(result -> output.complete(result.only()));
		return output;
	}

	private CompletableFuture<CallOutput> start(CallTarget target, long n) {
		return start(prepare(target, n, Duration.ZERO));
	}

	private CallTarget loop() {
		return CallTarget.of(this.context.load(Path.of("../../testdata/models/count_to")).function());
	}

	/** Returns a user's own function that waits at the gate, as a stuck kernel would. */
	private CallTarget gated() {
		FunctionSignature signature = this.echo.lease().use(GraphFunction::signature);
		return CallTarget.of(new GraphFunction() {

			@Override
			public String name() {
				return "gated";
			}

			@Override
			public FunctionSignature signature() {
				return signature;
			}

			@Override
			public Tensors call(Tensors arguments) {
				InvokerLimitsTests.this.gate.acquireUninterruptibly();
				return arguments;
			}

			@Override
			public Tensors call(Tensor... arguments) {
				return call(Tensors.of("n", arguments[0]));
			}

		});
	}

	private static long nativeCalls() {
		return Thread.getAllStackTraces()
			.values()
			.stream()
			.filter(frames -> frames.length > 0 && frames[0].getMethodName().equals("TF_SessionRun"))
			.count();
	}

	@AfterEach
	void close() {
		this.gate.release(2 * CALLBACK_THREADS);
		this.context.close();
	}

	@Test
	void aDeadlineStopsAnEndlessLoopAndTheModelAnswersAgain() {
		CallTarget loop = loop();
		assertThat(Stream.generate(() -> start(prepare(loop, Long.MAX_VALUE, Duration.ofMillis(100))))
			.limit(2L * CORES)
			.toList()).allSatisfy(late -> assertThat(late.join().error()).hasMessageContaining("100 ms"));
		assertThat(start(loop, 3).join().get().single().toLong()).isEqualTo(3);
		await().until(() -> nativeCalls() == 0);
	}

	@Test
	void cancellingStopsAnEndlessLoop() {
		CallTarget loop = loop();
		Invocation endless = prepare(loop, Long.MAX_VALUE, Duration.ZERO);
		CompletableFuture<CallOutput> output = start(endless);
		await().during(Duration.ofMillis(100)).until(() -> nativeCalls() == 1);
		endless.cancel();
		assertThat(output.join().error()).hasMessageContaining("cancelled");
		await().until(() -> nativeCalls() == 0);
		assertThat(start(loop, 3).join().get().single().toLong()).isEqualTo(3);
	}

	@Test
	void callbacksThatAllWaitForCallsOfTheirOwnDoNotDeadlock() {
		CallTarget gated = gated();
		Queue<CallOutput> inner = new ConcurrentLinkedQueue<>();
		Semaphore entered = new Semaphore(0);
		for (int i = 0; i < CALLBACK_THREADS; i++) {
			prepare(this.echo, 1, Duration.ZERO).start(result -> {
				CompletableFuture<CallOutput> own = start(gated, 2);
				entered.release();
				inner.add(own.join());
			});
			entered.acquireUninterruptibly();
		}
		this.gate.release(CALLBACK_THREADS);
		await().atMost(Duration.ofMinutes(1)).until(() -> inner.size() == CALLBACK_THREADS);
		assertThat(inner).filteredOn(output -> output.error() != null)
			.isNotEmpty()
			.allSatisfy(refused -> assertThat(refused.error()).hasMessageContaining("threads that deliver answers"));
		assertThat(inner).filteredOn(output -> output.error() == null).hasSizeGreaterThan(CALLBACK_THREADS / 2);
		assertThat(start(this.echo, 3).join().get().single().toLong()).isEqualTo(3);
	}

	@Test
	void closingEndsRunningWaitingAndLaterCalls() {
		CallTarget gated = gated();
		List<CompletableFuture<CallOutput>> calls = Stream.generate(() -> start(prepare(gated, 1, Duration.ofDays(1))))
			.limit(CORES + 3L)
			.toList();
		await().until(() -> this.gate.getQueueLength() == CORES);
		Invocation later = prepare(this.echo, 1, Duration.ZERO);
		CompletableFuture.allOf(calls.toArray(CompletableFuture[]::new)).thenRun(() -> this.gate.release(CORES));
		this.context.close();
		assertThat(calls).allSatisfy(call -> assertThat(call.join().error()).isInstanceOf(ClosedException.class));
		assertThat(start(later).join().error()).isInstanceOf(ClosedException.class);
	}

	@Test
	void aCallThatFinishesWhileTheContextClosesKeepsItsAnswer() {
		TfContext patient = TfContext.create();
		CallTarget loop = CallTarget.of(patient.load(Path.of("../../testdata/models/count_to")).function());
		Invoker own = Invoker.of(patient);
		CompletableFuture<CallOutput> output = start(own.prepare(loop, CallOptions.single(),
				version -> List.of(CallInput.arguments(Tensors.of("n", Tensor.scalar(100_000L))))));
		await().pollInterval(Duration.ofMillis(1)).until(() -> nativeCalls() == 1 || output.isDone());
		patient.close();
		assertThat(output.join().get().single().toLong()).isEqualTo(100_000);
	}

	@Test
	void aLazyContextThatNeverStartedEndsItsThreadsToo() throws Exception {
		TfContext lazy = TfContext.builder().lazy(true).build();
		Invoker.of(lazy);
		Thread timer = ManagedContext.of(lazy).threads().timer().submit(Thread::currentThread).get();
		lazy.close();
		assertThat(timer.isAlive()).isFalse();
	}

}
