package io.tensorflux.internal.capi;

import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

class CoreBudgetTests {

	@Test
	void aLoneCallGetsItsPoolAndBusyCallersDoNot() {
		CoreBudget budget = new CoreBudget(2);
		assertThat(budget.enter("pool")).isTrue();
		assertThat(budget.enter("pool")).isFalse();
		budget.exit(true);
		budget.exit(false);
		assertThat(budget.enter("pool")).as("in a gap between busy callers").isFalse();
		budget.exit(false);
		assertThat(budget.enter("pool")).isTrue();
	}

	@Test
	void onlyOnePoolWorksAtATime() {
		CoreBudget budget = new CoreBudget(16);
		assertThat(budget.enter("first")).isTrue();
		assertThat(budget.enter("second")).isFalse();
		assertThat(budget.enter("first")).isTrue();
		budget.exit(true);
		budget.exit(true);
		assertThat(budget.enter("second")).isTrue();
	}

}
