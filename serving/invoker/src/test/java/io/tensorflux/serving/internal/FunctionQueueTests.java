package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.ClosedException;
import io.tensorflux.InvalidInputException;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

/**
 * The scheduler on one thread and a fake clock. A row's value is how many milliseconds it
 * takes.
 */
class FunctionQueueTests {

	private static final long FOR_EVER = 1_000_000;

	private static final int WORKERS = 2;

	private final FakeClock clock = new FakeClock();

	private final ManualExecutor workers = new ManualExecutor();

	private final CallScheduler scheduler = new CallScheduler(this.clock, this.workers, Runnable::run, WORKERS);

	private TfContext context = TfContext.create();

	private SimulatedFunction function = new SimulatedFunction(this.context, this.clock);

	private ScheduledFunction scheduled = scheduled(true, 256, 4096);

	private ScheduledFunction scheduled(boolean mergeCallers, int maxRows, int maxQueuedRows) {
		return new ScheduledFunction(this.function, this.scheduler, name -> new BatchOptions(mergeCallers, maxRows,
				2 << 20, maxQueuedRows, this.function.changesState ? null : true, Duration.ZERO));
	}

	private void setSessionTimeout(long millis) {
		this.context.close();
		this.context = TfContext.builder()
			.session(SessionOptions.defaults().withTimeout(Duration.ofMillis(millis)))
			.build();
		this.function = new SimulatedFunction(this.context, this.clock);
		this.scheduled = scheduled(true, 256, 4096);
	}

	private static CallInput row(long value) {
		return CallInput.row(Tensors.of("n", Tensor.scalar(value)));
	}

	private Caller single(long deadlineMillis, long row) {
		return new Caller(false, deadlineMillis, List.of(row(row)));
	}

	private Caller streamed(long... rows) {
		return new Caller(true, 0, Arrays.stream(rows).mapToObj(FunctionQueueTests::row).toList());
	}

	@AfterEach
	void close() {
		this.context.close();
	}

	@Test
	void anExceptionThatQuotesOneRowReachesOnlyItsCaller() {
		List<Caller> callers = List.of(single(0, 1), single(0, SimulatedFunction.UNEXPECTED), single(0, 2));
		this.workers.runAll();
		assertThat(this.function.runs.get(0)).hasSize(3);
		assertThat(List.of(callers.get(0), callers.get(2))).extracting(Caller::answer).containsExactly(1L, 2L);
	}

	@Test
	void whatHasQueuedFormsBatchesUpToTheLimit() {
		this.scheduled = scheduled(true, 3, 100);
		List<Caller> callers = LongStream.range(0, 7).mapToObj(row -> single(0, row)).toList();
		assertThat(this.workers.waiting()).as("one function never gets more workers").isEqualTo(WORKERS);
		this.workers.runAll();
		assertThat(this.function.runs).containsExactly(List.of(0L, 1L, 2L), List.of(3L, 4L, 5L), List.of(6L));
		assertThat(callers).extracting(Caller::answer).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L);
	}

	@Test
	void aBadRowFailsAlone() {
		List<Caller> callers = LongStream.of(1, 2, -1, 3, 4).mapToObj(row -> single(0, row)).toList();
		this.workers.runAll();
		assertThat(callers).extracting(Caller::code)
			.containsExactly(null, null, StatusCode.INVALID_ARGUMENT, null, null);
	}

	@Test
	void aDeadlineAnswersOnTimeAndStopsTheWork() {
		Caller caller = single(200, FOR_EVER);
		this.workers.runAll();
		assertThat(caller.code()).isEqualTo(StatusCode.DEADLINE_EXCEEDED);
		assertThat(caller.endedAt).isEqualTo(200);
		assertThat(this.clock.millis()).as("when the worker was free again").isEqualTo(200);
	}

	@Test
	void aCallerWhoLeavesStopsTheWorkAndItsNeighbourIsStillAnswered() {
		Caller leaving = single(0, FOR_EVER);
		Caller neighbour = single(0, 1);
		this.clock.schedule(Duration.ofMillis(50), () -> leaving.call.cancel());
		this.workers.runAll();
		assertThat(leaving.code()).isEqualTo(StatusCode.CANCELLED);
		assertThat(neighbour.answer()).isOne();
		assertThat(this.clock.millis()).isLessThan(1100);
	}

	@Test
	void workThatNobodyWaitsForNeverStartsAndLeavesNoTimer() {
		Caller late = single(10, 1);
		Caller cancelled = single(60_000, 2);
		Caller answered = single(60_000, 3);
		cancelled.call.cancel();
		this.clock.advance(Duration.ofMillis(10));
		this.workers.runAll();
		assertThat(List.of(late, cancelled, answered)).extracting(Caller::code)
			.containsExactly(StatusCode.DEADLINE_EXCEEDED, StatusCode.CANCELLED, null);
		assertThat(this.function.runs).containsExactly(List.of(3L));
		this.clock.advance(Duration.ofMillis(10));
		assertThat(this.clock.pendingTimers()).isZero();
	}

	@Test
	void aKernelThatCannotBeStoppedIsReportedUntilItEnds() {
		this.function.stoppable = false;
		Caller caller = single(100, 3000);
		List<Integer> stuck = new ArrayList<>();
		LongStream.of(500, 2000, 4000)
			.forEach(millis -> this.clock.schedule(Duration.ofMillis(millis),
					() -> stuck.add(this.scheduler.stuckCalls().size())));
		this.workers.runAll();
		this.clock.advance(Duration.ofSeconds(2));
		assertThat(caller.endedAt).isEqualTo(100);
		assertThat(stuck).containsExactly(0, 1, 0);
	}

	@Test
	void closingEndsTheCallsThatWaitInABatchBehindAStuckRow() {
		this.function.stoppable = false;
		// The bad row has the batch halved, so it waits while the slow one runs alone.
		List<Caller> callers = List.of(single(0, 3000), single(0, -1));
		this.clock.schedule(Duration.ofMillis(10), this.scheduler::close);
		this.workers.runAll();
		assertThat(callers).allSatisfy(caller -> {
			assertThat(caller.outputs.get(0).error()).isInstanceOf(ClosedException.class);
			assertThat(caller.endedAt).isEqualTo(10);
		});
	}

	@Test
	void aCallWithoutInputsEndsAtOnce() {
		Caller caller = streamed();
		assertThat(caller.outputs).isEmpty();
		assertThat(caller.endings).isOne();
		assertThat(this.workers.waiting()).isZero();
	}

	@ParameterizedTest
	@ValueSource(ints = { 1, 16 })
	void slowRowsCostTheirNeighboursNeitherTheirAnswersNorTheirDeadline(int slowRows) {
		List<Caller> callers = IntStream.range(0, 256)
			.mapToObj(i -> single(200, (i % 16 == 3 && i / 16 < slowRows) ? FOR_EVER : 0))
			.toList();
		this.workers.runAll();
		assertThat(callers).allMatch(caller -> caller.endedAt <= 200);
		assertThat(callers).filteredOn(caller -> caller.code() != null)
			.hasSize(slowRows)
			.allMatch(caller -> caller.outputs.get(0).input().tensors().single().toLong() == FOR_EVER);
		assertThat(this.clock.millis()).isLessThanOrEqualTo(200);
	}

	@ParameterizedTest
	@ValueSource(ints = { 1, 16, 256 })
	void aBatchThatTimesOutLosesAboutTwiceTheLimitHoweverManyRowsAreSlow(int slowRows) {
		setSessionTimeout(200);
		Caller stream = streamed(
				LongStream.range(0, 256).map(i -> (i % (256 / slowRows) == 0) ? FOR_EVER : 0).toArray());
		this.workers.runAll();
		assertThat(stream.outputs).filteredOn(output -> output.error() != null).hasSize(slowRows);
		assertThat(stream.endedAt).isLessThanOrEqualTo(420);
	}

	@Test
	void streamsNeverFillTheQueueOfSingleCalls() {
		this.scheduled = scheduled(true, 256, 2);
		IntStream.range(0, 16).forEach(i -> streamed(new long[256]));
		List<Caller> singles = List.of(single(0, 1), single(0, 2), single(0, 3));
		this.workers.runAll();
		assertThat(singles).extracting(Caller::code).containsExactly(null, null, StatusCode.UNAVAILABLE);
		assertThat(this.function.runs.get(0)).as("they go first, too").containsExactly(1L, 2L);
	}

	@Test
	void streamsAndSingleCallsShareTheTimeEqually() {
		this.scheduled = scheduled(false, 1, 4096);
		IntStream.range(0, 100).forEach(i -> streamed(50));
		IntStream.range(0, 500).forEach(i -> single(0, 10));
		this.workers.runAll();
		Map<Long, Long> millis = this.function.runs.subList(0, 300)
			.stream()
			.collect(Collectors.toMap(run -> run.get(0), run -> run.get(0), Long::sum));
		assertThat(millis.get(10L)).isCloseTo(millis.get(50L), within(50L));
	}

	@Test
	void theRowsOfAFunctionThatChangesStateRunOneByOneInOrder() {
		this.function.changesState = true;
		this.scheduled = scheduled(true, 256, 4096);
		Caller stream = streamed(3, 1, 2);
		this.workers.runAll();
		assertThat(this.function.runs).containsExactly(List.of(3L), List.of(1L), List.of(2L));
		assertThat(stream.outputs).allMatch(output -> output.error() == null);
	}

	@Test
	void aWorkerWhoseThreadFailsToStartGivesItsPlaceBack() {
		this.workers.setFailing(true);
		for (int i = 0; i <= WORKERS; i++) {
			assertThat(single(0, 1).code()).isEqualTo(StatusCode.UNAVAILABLE);
		}
		this.workers.setFailing(false);
		List<Caller> later = List.of(single(0, 1), single(0, 2));
		assertThat(this.workers.waiting()).isEqualTo(WORKERS);
		this.workers.runAll();
		assertThat(later).extracting(Caller::answer).containsExactly(1L, 2L);
	}

	@Test
	void anAnswerThatIsTooLargeForOneCallerFailsOnlyThatOne() {
		Caller strict = new Caller(false, 0, List.of(row(1).withOutputCheck(size -> {
			throw new InvalidInputException("It has " + size.bytes() + " bytes.", "");
		})));
		Caller neighbour = single(0, 2);
		this.workers.runAll();
		assertThat(strict.outputs.get(0).error()).hasMessageContaining("It has 8 bytes");
		assertThat(neighbour.answer()).isEqualTo(2);
	}

	@Test
	void everyCallEndsOnceByItsDeadlineWithItsOwnAnswer() {
		Random random = new Random(15);
		this.scheduled = scheduled(true, 8, 40);
		Map<Caller, Long> callers = new LinkedHashMap<>();
		for (int i = 0; i < 2000; i++) {
			long row = (random.nextInt(20) == 0) ? random.nextInt(-1, 2) * FOR_EVER : random.nextInt(5);
			this.clock.schedule(Duration.ofMillis(random.nextInt(20_000)), () -> {
				Caller caller = new Caller(random.nextBoolean(), random.nextInt(1, 300), List.of(row(row)));
				callers.put(caller, row);
				this.clock.schedule(Duration.ofMillis(random.nextInt(1000)), () -> caller.call.cancel());
			});
		}
		while (this.clock.pendingTimers() > 0) {
			this.clock.advance(Duration.ofMillis(1));
			this.workers.runAll();
		}
		callers.forEach((caller, row) -> {
			assertThat(caller.endings).isOne();
			assertThat(caller.endedAt * 1_000_000 - caller.call.submittedAt)
				.isLessThanOrEqualTo(caller.call.deadline.toNanos());
			assertThat(caller.code() != null || caller.answer() == row).isTrue();
		});
		assertThat(callers.keySet()).hasSize(2000).filteredOn(caller -> caller.code() == null).hasSizeGreaterThan(1000);
		assertThat(this.scheduler.running()).isEmpty();
	}

	/** Submits a call, and notes how and when it ended. */
	private final class Caller {

		final ScheduledCall call;

		List<CallOutput> outputs;

		long endedAt = Long.MAX_VALUE;

		int endings;

		Caller(boolean streamed, long deadlineMillis, List<CallInput> inputs) {
			CallOptions options = streamed ? CallOptions.streamed() : CallOptions.single();
			this.call = new ScheduledCall(FunctionQueueTests.this.scheduled, inputs,
					options.withDeadline(Duration.ofMillis(deadlineMillis)), () -> this.endings++, List.of());
			this.call.start(result -> {
				this.outputs = result.outputs();
				this.endedAt = FunctionQueueTests.this.clock.millis();
			});
		}

		long answer() {
			return this.outputs.get(0).get().single().toLong();
		}

		StatusCode code() {
			return (this.outputs.get(0).error() instanceof TfException failure) ? failure.code() : null;
		}

	}

}
