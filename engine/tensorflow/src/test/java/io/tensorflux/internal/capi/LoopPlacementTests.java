package io.tensorflux.internal.capi;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.assertj.core.util.introspection.FieldSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.internal.model.ModelRuntime;
import io.tensorflux.internal.model.RuntimeTest;
import io.tensorflux.internal.model.SignatureFunction;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.ManagedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

/**
 * Loops run on the calling thread only where that is safe, and can be stopped anywhere.
 */
class LoopPlacementTests extends RuntimeTest {

	private static final long FOR_EVER = 1_000_000_000_000_000L;

	private final ModelVersion counters = this.runtime.load(DATA.resolve("loops/counters"));

	@ParameterizedTest
	@ValueSource(strings = { "plain", "nested", "branching", "random" })
	void aLoopOnTheCallingThreadIsStoppedByAnInterruptACancellationAndATimeLimit(String signature) {
		ManagedFunction counter = onCallingThread(signature);
		Endless interrupted = new Endless(counter);
		interrupted.awaitWorkOnItsThread();
		interrupted.thread.interrupt();
		assertThatThrownBy(interrupted.call::get).hasMessageContaining("interrupted");

		Endless cancelled = new Endless(counter);
		cancelled.awaitWorkOnItsThread();
		cancelled.cancel();

		assertFails(() -> count(counter, FOR_EVER, CallControl.within(Duration.ofMillis(20))),
				StatusCode.DEADLINE_EXCEEDED, "20 ms");
		assertThat(count(counter, 7, CallControl.NONE)).isEqualTo(7);
	}

	@Test
	void closingStopsALoopOnTheCallingThread() {
		ModelRuntime closing = new ModelRuntime(SessionOptions.defaults().withShutdownTimeout(Duration.ofMillis(100)));
		Endless endless = new Endless(madeQuick((ManagedFunction) closing.load(model("count_to")).function()));
		endless.awaitWorkOnItsThread();
		closing.close();
		assertThatThrownBy(endless.call::get).hasMessageContaining("closed");
		await().until(() -> closing.liveObjects() == 0);
	}

	@Test
	void anOpThatFailsOnTheCallingThreadGivesItsOwnError() {
		ManagedFunction checked = onCallingThread("checked");
		for (int round = 0; round < 10; round++) {
			assertFails(() -> count(checked, 2000, CallControl.NONE), StatusCode.INVALID_ARGUMENT, "too far");
			assertThat(count(checked, round, CallControl.NONE)).isEqualTo(round);
		}
	}

	@ParameterizedTest
	@CsvSource({ "plain, true", "nested, true", "branching, true", "call_in_loop, false", "call_before_loop, false",
			"not_lowered, false", "stack, false" })
	void noLoopOverflowsASmallStackOrOutlivesItsLimit(String signature, boolean mayStay) throws Exception {
		ManagedFunction counter = (ManagedFunction) this.counters.function(signature);
		FutureTask<Boolean> calls = new FutureTask<>(
				() -> LongStream.of(1, 1, 1, 1000, 1000).allMatch(n -> count(counter, n, CallControl.NONE) == n));
		new Thread(null, calls, "small", 256 << 10).start();
		assertThat(calls.get()).isTrue();
		assertThat(policy(counter) != null).isEqualTo(mayStay);
		new Endless(counter).cancel();
	}

	@Test
	void endlessLoopsInEveryPlaceLeaveRoomForOthersAndCanAllBeStopped() {
		ManagedFunction staying = onCallingThread("plain");
		ManagedFunction pooled = (ManagedFunction) this.counters.function("call_before_loop");
		List<Endless> endless = IntStream.range(0, this.runtime.sessionOptions().interOpThreads())
			.mapToObj(i -> new Endless((i % 3 == 0) ? staying : pooled))
			.toList();
		awaitNativeCalls("TF_SessionRun", Runtime.getRuntime().availableProcessors() + 4);
		ManagedFunction other = (ManagedFunction) this.runtime.load(model("count_to")).function();
		for (int round = 0; round < 10; round++) {
			assertThat(count(other, round, CallControl.NONE)).isEqualTo(round);
		}
		endless.forEach(call -> call.cancelled = true);
		endless.forEach(Endless::cancel);
	}

	@ParameterizedTest
	@CsvSource({ "plain, 1", "branching, 1", "call_in_loop, 1", "not_lowered, 1", "nested, 2147483647" })
	void theThreadsThatALoopCanHoldAreCounted(String signature, int threads) {
		assertThat(((SignatureFunction) this.counters.function(signature)).program().traits().loopThreads())
			.isEqualTo(threads);
	}

	@Test
	void everyPlaceGivesTheSameAnswer() {
		GraphFunction recurrent = this.runtime.load(DATA.resolve("loops/recurrent")).function();
		float[] steps = new float[100 * 16];
		Arrays.fill(steps, 0.1f);
		Tensor row = Tensor.of(steps, 1, 100, 16);
		Tensor first = recurrent.call(row).single();
		assertThat(together(3, thread -> Stream.generate(() -> recurrent.call(row).single()).limit(10).toList()))
			.allSatisfy(answers -> assertThat(answers).containsOnly(first));
	}

	private ManagedFunction onCallingThread(String signature) {
		return madeQuick((ManagedFunction) this.counters.function(signature));
	}

	/** One quick call is enough for the next ones to stay on their thread. */
	private static ManagedFunction madeQuick(ManagedFunction counter) {
		await().pollInterval(Duration.ofMillis(1))
			.until(() -> count(counter, 1, CallControl.NONE) == 1
					&& policy(counter).decide(Long.BYTES + 1, false).quick());
		return counter;
	}

	private static ExecutionPolicy policy(ManagedFunction signature) {
		return FieldSupport.extraction().fieldValue("original.placement.policy", ExecutionPolicy.class, signature);
	}

	private static long count(ManagedFunction counter, long n, CallControl control) {
		return counter.run(List.of(Tensors.of("n", Tensor.scalar(n))), true, control).single().toLong();
	}

	/** A call that counts for ever, on a thread of its own. */
	private static final class Endless implements CallControl {

		final FutureTask<Long> call;

		final Thread thread;

		volatile boolean cancelled;

		Endless(ManagedFunction counter) {
			this.call = new FutureTask<>(() -> count(counter, FOR_EVER, this));
			this.thread = new Thread(this.call);
			this.thread.start();
		}

		@Override
		public boolean isCancelled() {
			return this.cancelled;
		}

		/** A thread that only waits for a pool uses no processor time. */
		void awaitWorkOnItsThread() {
			await().pollInterval(Duration.ofMillis(10))
				.until(() -> ManagementFactory.getThreadMXBean().getThreadCpuTime(this.thread.getId()) > 40_000_000);
		}

		void cancel() {
			this.cancelled = true;
			assertThatThrownBy(this.call::get).hasMessageContaining("nobody waits");
		}

	}

}
