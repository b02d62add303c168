package io.tensorflux.internal.capi;

import java.time.Duration;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class PoolTrialTests {

	private PoolTrial trial = new PoolTrial(Duration.ZERO, 4);

	@Test
	void thePoolIsUsedOnlyWhileItClearlyWins() {
		int tried = PoolTrial.TRIALS / 2;
		assertThat(inlineCalls(PoolTrial.PERIOD, 110, 100)).isEqualTo(PoolTrial.PERIOD - tried);
		assertThat(inlineCalls(PoolTrial.PERIOD, 70, 100)).isEqualTo(tried);
		assertThat(inlineCalls(PoolTrial.PERIOD, 95, 100)).isEqualTo(PoolTrial.PERIOD - tried);
	}

	@Test
	void aCallingThreadThatIsFarSlowerIsSeldomTried() {
		assertThat(inlineCalls(PoolTrial.LONG_PERIOD, 25, 100)).isEqualTo(2);
		assertThat(inlineCalls(PoolTrial.PERIOD, 100, 100)).isGreaterThan(PoolTrial.PERIOD / 2);
	}

	@Test
	void aCallThatCouldMissTheTimeoutOnOneThreadIsNeverTriedThere() {
		this.trial = new PoolTrial(Duration.ofNanos(1000), 4);
		assertThat(inlineCalls(3 * PoolTrial.PERIOD, 300, 1200)).isZero();
		assertThat(inlineCalls(PoolTrial.PERIOD, 200, 200)).isGreaterThan(PoolTrial.PERIOD / 2);
	}

	private int inlineCalls(int calls, long pooledNanos, long inlineNanos) {
		int count = 0;
		for (int i = 0; i < calls; i++) {
			int turn = this.trial.nextTurn();
			boolean pooled = this.trial.usesPool(turn);
			// A first call also prepares the graph.
			this.trial.learn(turn, pooled, (pooled ? pooledNanos : inlineNanos) * ((i == 0) ? 100 : 1), 8);
			count += pooled ? 0 : 1;
		}
		return count;
	}

}
