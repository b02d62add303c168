package io.tensorflux.monitoring.internal;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;

import io.tensorflux.GraphFunction;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.monitoring.spi.RolloutOptions;
import io.tensorflux.repository.spi.AdmittedVersion;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.SavedSignature;

/** One candidate beside one live version, from its first copied call to its verdict. */
final class RolloutTrial {

	/** A copied call that runs for longer than this counts as failed. */
	private static final Duration LONGEST_CALL = Duration.ofSeconds(30);

	/** A candidate's answer may be twice the size of the live call, plus this much. */
	private static final long MAX_GROWTH_BYTES = 16 << 20;

	/** Timing runs both versions again, so later only one call in this many is timed. */
	private static final int TIMED_EVERY = 8;

	private static final int FIRST_TIMED = 16;

	final AdmittedVersion live;

	final AdmittedVersion candidate;

	final VersionComparison comparison;

	final CanaryErrors errors;

	final AtomicReference<Phase> phase = new AtomicReference<>(Phase.SHADOW);

	/** Whether calls were not copied because they change state. */
	volatile boolean sawStatefulCalls;

	private final Invoker invoker;

	private long calls;

	RolloutTrial(AdmittedVersion live, AdmittedVersion candidate, RolloutOptions options, Invoker invoker) {
		this.live = live;
		this.candidate = candidate;
		this.comparison = new VersionComparison(options);
		this.errors = new CanaryErrors(options);
		this.invoker = invoker;
	}

	/** Tells whether a signature has state or randomness in either version. */
	boolean isStateful(String signature) {
		return Stream.of(this.live, this.candidate)
			.flatMap(side -> side.model().callable().stream())
			.anyMatch(function -> function.name().equals(signature) && function.stateWriter().isPresent());
	}

	/**
	 * Repeats answered calls on the candidate, unless it has been unloaded. Only one
	 * thread at a time may call this.
	 */
	void shadow(GraphFunction liveFunction, List<CallOutput> answered) {
		if (!this.candidate.gate().enter()) {
			return;
		}
		try {
			compare(liveFunction, this.candidate.model().function(liveFunction.name()), answered);
		}
		catch (TfException noSuchSignature) {
			answered.forEach(output -> this.comparison.failed(output.input().countedRows(), noSuchSignature));
		}
		finally {
			this.candidate.gate().exit();
		}
	}

	private void compare(GraphFunction liveFunction, SavedSignature function, List<CallOutput> answered) {
		// This check replaces the front end's, which would charge the copy's memory to
		// the caller's request.
		long largest = 2 * ObservedCall.bytes(answered) + MAX_GROWTH_BYTES;
		List<CallInput> inputs = answered.stream().map(output -> output.input().withOutputCheck(size -> {
			if (size.bytes() > largest) {
				throw new TfException(StatusCode.RESOURCE_EXHAUSTED,
						"Its answer is far larger than the live version's.", "");
			}
		})).toList();
		List<CallOutput> copies = this.invoker.runUnobserved(function, inputs, LONGEST_CALL).outputs();
		if ((this.calls++ < FIRST_TIMED || this.calls % TIMED_EVERY == 0) && this.live.gate().enter()) {
			try {
				// The run above is not timed, because the first run after a pause finds
				// cold caches and sleeping threads.
				this.comparison.timed(nanos(liveFunction, inputs), nanos(function, inputs));
			}
			finally {
				this.live.gate().exit();
			}
		}
		for (int i = 0; i < copies.size(); i++) {
			int rows = inputs.get(i).countedRows();
			Throwable error = copies.get(i).error();
			if (error != null) {
				this.comparison.failed(rows, error);
			}
			else {
				this.comparison.answered(liveFunction, rows, ObservedCall.of(answered.get(i)).outputs(),
						ObservedCall.of(copies.get(i)).outputs());
			}
		}
	}

	private long nanos(GraphFunction function, List<CallInput> inputs) {
		long start = System.nanoTime();
		this.invoker.runUnobserved(function, inputs, LONGEST_CALL);
		return System.nanoTime() - start;
	}

	/** A trial is idle once it has been decided. */
	enum Phase {

		SHADOW, CANARY, IDLE

	}

}
