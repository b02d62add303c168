package io.tensorflux.web.internal;

import java.util.concurrent.ScheduledThreadPoolExecutor;

import org.junit.jupiter.api.Test;

import static org.awaitility.Awaitility.await;

class AwakeLoopTests {

	@Test
	void theLoopGoesBackToSleepIfNoAnswerComes() {
		ScheduledThreadPoolExecutor loop = new ScheduledThreadPoolExecutor(1);
		try {
			loop.execute(new AwakeLoop(loop, () -> false));
			// Each turn schedules the next before it ends, so the counts meet only after
			// the last.
			await().until(() -> loop.getCompletedTaskCount() == loop.getTaskCount());
		}
		finally {
			loop.shutdownNow();
		}
	}

}
