package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;

import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.model.RuntimeTest;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.OutputSize;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

/** Stopping one call of a model, and refusing its outputs. */
class CallControlTests extends RuntimeTest {

	private static final long FOR_EVER = 1_000_000_000_000_000L;

	private final ManagedFunction countTo = (ManagedFunction) this.runtime.load(model("count_to")).function();

	private static long run(ManagedFunction function, long n, CallControl control) {
		return function.run(List.of(Tensors.of("n", Tensor.scalar(n))), true, control).single().toLong();
	}

	private static CallControl cancelledWhen(BooleanSupplier cancelled) {
		return new CallControl() {

			@Override
			public boolean isCancelled() {
				return cancelled.getAsBoolean();
			}

		};
	}

	@Test
	void cancellingStopsThatCallAlone() {
		AtomicBoolean secondCancelled = new AtomicBoolean();
		CompletableFuture<Long> second = background(
				() -> run(this.countTo, FOR_EVER, cancelledWhen(secondCancelled::get)));
		for (int round = 0; round < 30; round++) {
			assertFails(() -> run(this.countTo, FOR_EVER, cancelledWhen(() -> true)), StatusCode.CANCELLED,
					"nobody waits");
			assertThat(run(this.countTo, round, CallControl.NONE)).isEqualTo(round);
		}
		assertThat(second).isNotDone();
		secondCancelled.set(true);
		assertThatThrownBy(second::join).hasMessageContaining("nobody waits");
	}

	@Test
	void aLoopBesideAVariableCanBeStoppedToo() {
		ManagedFunction halves = (ManagedFunction) this.runtime.load(DATA.resolve("outcomes/loop_beside_variable"))
			.function();
		assertThat(halves.call(Tensor.scalar(8f)).single().toFloat()).isEqualTo(3);
		for (int round = 0; round < 10; round++) {
			AtomicInteger polls = new AtomicInteger();
			assertFails(() -> halves.run(List.of(Tensors.of("x", Tensor.scalar(Float.POSITIVE_INFINITY))), true,
					cancelledWhen(() -> polls.incrementAndGet() > 5)), StatusCode.CANCELLED, "nobody waits");
		}
	}

	@Test
	void theSwitchNeverHidesWhyAnOpFailed() {
		GraphFunction model = this.runtime.load(DATA.resolve("outcomes/fails_in_inner_call")).function();
		for (int round = 0; round < 100; round++) {
			assertFails(() -> model.call(Tensor.scalar(-1f)), StatusCode.INVALID_ARGUMENT, "logarithm");
		}
	}

	@Test
	void aStopThatComesTooLateDoesNotHitTheNextCall() {
		together(8, thread -> {
			Random random = new Random(thread);
			for (int round = 0; round < 40; round++) {
				long n = random.nextInt(8000);
				Throwable stopped = catchThrowable(() -> run(this.countTo, n, cancelledWhen(() -> true)));
				assertThat(stopped == null || ((TfException) stopped).code() == StatusCode.CANCELLED).isTrue();
				assertThat(run(this.countTo, n, CallControl.NONE)).isEqualTo(n);
			}
			return thread;
		});
	}

	@Test
	void theLoopsOfOneModelLeaveThreadsToOthers() {
		AtomicBoolean cancelled = new AtomicBoolean();
		List<CompletableFuture<Long>> endless = IntStream.range(0, this.runtime.sessionOptions().interOpThreads() + 2)
			.mapToObj(i -> background(() -> run(this.countTo, FOR_EVER, cancelledWhen(cancelled::get))))
			.toList();
		awaitNativeCalls("TF_SessionRun", Runtime.getRuntime().availableProcessors() + 4);
		assertThat(run((ManagedFunction) this.runtime.load(model("count_to")).function(), 5, CallControl.NONE))
			.isEqualTo(5);
		cancelled.set(true);
		endless.forEach(call -> assertThatThrownBy(call::join).hasMessageContaining("nobody waits"));
	}

	@Test
	void aTimeLimitStopsALoop() {
		assertFails(() -> run(this.countTo, FOR_EVER, CallControl.within(Duration.ofMillis(20))),
				StatusCode.DEADLINE_EXCEEDED, "20 ms");
	}

	@Test
	void outputsAreMeasuredBeforeTheyAreCopied() {
		ManagedFunction words = (ManagedFunction) this.runtime.load(model("repeat_word")).function();
		CallControl refusing = new CallControl() {

			@Override
			public void beforeCopy(OutputSize output) {
				throw new InvalidInputException(output.bytes() + " bytes", "");
			}

		};
		assertFails(() -> run(words, 1000, refusing), StatusCode.INVALID_ARGUMENT, "8000 bytes");
	}

}
