package io.tensorflux.internal.support;

import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.function.Supplier;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

class HandoffTests {

	private static <T> T onAnotherThread(Supplier<T> work) {
		Handoff<T> handoff = new Handoff<>(work);
		new Thread(handoff).start();
		return handoff.await();
	}

	@Test
	void aFailureKeepsItsIdentityAndShowsTheCaller() {
		Error[] thrown = new Error[1];
		Throwable caught = catchThrowable(() -> onAnotherThread(() -> {
			thrown[0] = new StackOverflowError();
			throw thrown[0];
		}));
		assertThat(caught).isSameAs(thrown[0]);
		assertThat(Arrays.stream(caught.getStackTrace()).map(StackTraceElement::getMethodName))
			.contains("aFailureKeepsItsIdentityAndShowsTheCaller");
	}

	@Test
	void anInterruptReachesTheWorkAndStaysSet() {
		Thread caller = Thread.currentThread();
		boolean seenMeanwhile = onAnotherThread(() -> {
			caller.interrupt();
			assertThat(catchThrowable(new CountDownLatch(1)::await)).isInstanceOf(InterruptedException.class);
			return Handoff.isInterrupted(caller);
		});
		assertThat(Thread.interrupted()).isTrue();
		assertThat(seenMeanwhile).isTrue();
		assertThat(Handoff.isInterrupted(caller)).isFalse();
	}

	@Test
	void aCallerThatIsInterruptedAlreadyStillWaitsForTheResult() {
		Thread.currentThread().interrupt();
		Throwable ofWork = onAnotherThread(() -> catchThrowable(new CountDownLatch(1)::await));
		assertThat(Thread.interrupted()).isTrue();
		assertThat(ofWork).isInstanceOf(InterruptedException.class);
	}

}
