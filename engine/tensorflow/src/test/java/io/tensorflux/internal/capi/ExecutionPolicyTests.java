package io.tensorflux.internal.capi;

import java.time.Duration;
import java.util.List;

import org.junit.jupiter.api.Test;

import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.GraphTraits;

import static org.assertj.core.api.Assertions.assertThat;

class ExecutionPolicyTests {

	private static final GraphTraits STRAIGHT = new GraphTraits(GraphKind.STRAIGHT, true, true);

	private ExecutionPolicy policy = new ExecutionPolicy(STRAIGHT, Duration.ZERO, 4);

	@Test
	void thePoolIsUsedOnlyWhileItClearlyWins() {
		int tried = ExecutionPolicy.TRIAL_CALLS / 2;
		assertThat(callsOnThisThread(ExecutionPolicy.PERIOD, 110, 100)).isEqualTo(ExecutionPolicy.PERIOD - tried);
		assertThat(callsOnThisThread(ExecutionPolicy.PERIOD, 70, 100)).isEqualTo(tried);
		assertThat(callsOnThisThread(ExecutionPolicy.PERIOD, 95, 100)).isEqualTo(ExecutionPolicy.PERIOD - tried);
	}

	@Test
	void aCallingThreadThatIsFarSlowerIsSeldomTried() {
		assertThat(callsOnThisThread(ExecutionPolicy.LONG_PERIOD, 25, 100)).isEqualTo(2);
		assertThat(callsOnThisThread(ExecutionPolicy.PERIOD, 100, 100)).isGreaterThan(ExecutionPolicy.PERIOD / 2);
	}

	@Test
	void aCallThatCouldMissTheTimeoutOnOneThreadIsNeverTriedThere() {
		this.policy = new ExecutionPolicy(STRAIGHT, Duration.ofMillis(1000), 4);
		assertThat(callsOnThisThread(3 * ExecutionPolicy.PERIOD, 300, 1200)).isZero();
		assertThat(callsOnThisThread(ExecutionPolicy.PERIOD, 200, 200)).isGreaterThan(ExecutionPolicy.PERIOD / 2);
	}

	@Test
	void aQuickSizeStaysOnTheCallingThreadUntilItIsSlowEightTimesInARow() {
		assertThat(callsOnThisThread(100, 0.01, 0.4)).isEqualTo(99);
		assertThat(this.policy.decide(1 << 20, false).quick()).isFalse();
		callsOnThisThread(7, 1, 1);
		assertThat(this.policy.decide(8, false).quick()).isTrue();
		callsOnThisThread(1, 1, 1);
		assertThat(this.policy.decide(8, false).quick()).isFalse();
	}

	@Test
	void waitsAndDeepGraphsAlwaysUseThePool() {
		for (GraphTraits graph : List.of(new GraphTraits(GraphKind.LOOPS, false, true),
				new GraphTraits(GraphKind.WAITS, true, true), new GraphTraits(GraphKind.STRAIGHT, false, true))) {
			this.policy = new ExecutionPolicy(graph, Duration.ZERO, 4);
			assertThat(callsOnThisThread(100, 0.01, 0.001)).isZero();
		}
	}

	@Test
	void aLoopUsesThePoolForASmallerGain() {
		this.policy = new ExecutionPolicy(new GraphTraits(GraphKind.LOOPS, true, true), Duration.ZERO, 4);
		int tried = ExecutionPolicy.TRIAL_CALLS / 2;
		assertThat(callsOnThisThread(ExecutionPolicy.PERIOD, 90, 100)).isEqualTo(tried);
		assertThat(callsOnThisThread(ExecutionPolicy.PERIOD, 99, 100)).isEqualTo(ExecutionPolicy.PERIOD - tried);
	}

	private int callsOnThisThread(int calls, double poolMillis, double ownMillis) {
		int count = 0;
		for (int i = 0; i < calls; i++) {
			ExecutionPolicy.Decision decision = this.policy.decide(8, false);
			// A first heavy call also prepares the graph.
			double millis = (decision.pool() ? poolMillis : ownMillis) * ((i == 0 && poolMillis > 1) ? 100 : 1);
			this.policy.record(decision, 8, false, decision.pool(), (long) (millis * 1e6));
			count += decision.pool() ? 0 : 1;
		}
		return count;
	}

}
