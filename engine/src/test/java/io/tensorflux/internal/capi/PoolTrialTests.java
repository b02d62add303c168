package io.tensorflux.internal.capi;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class PoolTrialTests {

	private final PoolTrial trial = new PoolTrial();

	@Test
	void thePoolIsUsedOnlyWhileItClearlyWins() {
		int tried = PoolTrial.TRIALS / 2;
		assertThat(pooledCallsOfAPeriod(110, 100)).isEqualTo(tried);
		assertThat(pooledCallsOfAPeriod(50, 100)).isEqualTo(PoolTrial.PERIOD - tried);
		assertThat(pooledCallsOfAPeriod(95, 100)).isEqualTo(tried);
	}

	private int pooledCallsOfAPeriod(double pooledCost, double inlineCost) {
		int count = 0;
		for (int i = 0; i < PoolTrial.PERIOD; i++) {
			int turn = this.trial.nextTurn();
			boolean pooled = this.trial.usesPool(turn);
			// A first call also prepares the graph.
			this.trial.learn(turn, (pooled ? pooledCost : inlineCost) * ((i == 0) ? 100 : 1));
			count += pooled ? 1 : 0;
		}
		return count;
	}

}
