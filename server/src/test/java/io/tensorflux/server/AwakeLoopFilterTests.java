package io.tensorflux.server;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicBoolean;

import org.junit.jupiter.api.Test;

import static org.awaitility.Awaitility.await;

class AwakeLoopFilterTests {

	@Test
	void theLoopGoesBackToSleepIfNoAnswerComes() {
		ScheduledThreadPoolExecutor loop = new ScheduledThreadPoolExecutor(1);
		try {
			loop.execute(() -> AwakeLoopFilter.stayAwake(loop, new AtomicBoolean(), System.nanoTime()));
			// Each turn schedules the next before it ends, so the counts meet only after
			// the last.
			await().until(() -> loop.getCompletedTaskCount() == loop.getTaskCount());
		}
		finally {
			loop.shutdownNow();
		}
	}

}
