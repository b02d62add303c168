package io.tensorflux.kafka;

import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.util.FileSystemUtils;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** Versions that pass admission, and then fail the records that their topic holds. */
class PipelineSwapTests extends BrokerTest {

	@TempDir
	Path model;

	/**
	 * Exports a version with the same signature as all others, which fails from a limit
	 * on.
	 */
	private void export(RunningPipelines running, int factor, float limit) {
		running.context.export(this.model,
				running.context.define("times" + factor).input("x", DType.FLOAT32, -1).body((tf, in) -> {
					Operand<TFloat32> x = in.get(0);
					Operand<TFloat32> checked = tf.select(tf.math.less(x, tf.constant(limit)), x,
							tf.constant(Float.NaN));
					return Map.of("y",
							tf.math.mul(tf.debugging.checkNumerics(checked, "too large"), tf.constant((float) factor)));
				}));
		running.repository.load("m", this.model);
	}

	private RunningPipelines start(String name, boolean exactlyOnce, Consumer<RunningPipelines> beforeStart) {
		return new RunningPipelines(Map.of(), Map.of(),
				RunningPipelines.options(name, "m", name + ".dead", exactlyOnce, true), beforeStart);
	}

	@ParameterizedTest
	@ValueSource(booleans = { false, true })
	void pausesAlsoAfterARestartAndGoesOnAfterARollback(boolean exactlyOnce) throws Exception {
		String name = "swap-" + exactlyOnce;
		broker.create(1, name + ".in", name + ".out", name + ".dead");
		send(name + ".in", bytes(100));
		try (RunningPipelines running = start(name, exactlyOnce, first -> export(first, 1, 1000))) {
			await().atMost(Duration.ofMinutes(1)).until(() -> running.count("records", name) == 1);
			export(running, 2, 10);
			send(name + ".in", IntStream.range(101, 200).mapToObj(BrokerTest::bytes).toArray(byte[][]::new));
			running.awaitHealth("DEGRADED", "paused: Version 2", "from version 1");
			assertThat(running.count("dead.letters", name)).isZero();
		}
		try (RunningPipelines running = start(name, exactlyOnce, second -> second.repository.load("m", this.model))) {
			running.awaitHealth("DEGRADED", "paused: Version 2", "from version 1");
			FileSystemUtils.deleteRecursively(this.model.resolve("2"));
			running.repository.reload("m");
			assertThat(values(name + ".out", 100))
				.isEqualTo(IntStream.range(100, 200).mapToObj(i -> i + ".0").toList());
			running.awaitHealth("UP", name + "=running");
			assertThat(running.count("dead.letters", name)).isZero();
		}
	}

	@Test
	void pausesBeforeItsFirstAnswerTooAndSetsOnlyBadRecordsAside() throws Exception {
		broker.create(1, "fix.in", "fix.out", "fix.dead");
		try (RunningPipelines running = start("fix", false, first -> export(first, 1, 1000))) {
			export(running, 2, 10);
			send("fix.in", bytes("oops"));
			assertThat(values("fix.dead", 1)).containsExactly("oops");
			send("fix.in", bytes(100));
			running.awaitHealth("DEGRADED", "paused: Version 2");
			export(running, 3, 1000);
			assertThat(values("fix.out", 1)).containsExactly("300.0");

			// The next version answers what this one did, so it is the record that is
			// bad.
			export(running, 4, 1000);
			send("fix.in", bytes(5000));
			assertThat(values("fix.dead", 2)).containsExactly("oops", "5000");
			running.awaitHealth("UP", "fix=running");
		}
	}

}
