package io.tensorflux.train;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt32;
import org.tensorflow.types.TString;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Initializer;
import io.tensorflux.SessionOptions;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TfVariable;
import io.tensorflux.tracing.EngineTest;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

class CheckpointsTests extends EngineTest {

	@TempDir
	Path folder;

	private static GraphFunction trainer(TfContext context) {
		TfVariable<TFloat32> weights = context.variable("layer/weights é", TFloat32.class,
				Initializer.normal(1, 1, 50));
		Optimizer adam = Optimizer.adam(context.variables(), 0.05);
		return context.define("step").body((tf, in) -> {
			Operand<TFloat32> loss = tf.sum(tf.math.cos(weights.read(tf)), tf.constant(0));
			adam.minimize(tf, loss);
			return loss;
		});
	}

	/** Its two variables are equal between calls. */
	private static GraphFunction counter(TfContext context) {
		List<TfVariable<TFloat32>> pair = Stream.of("a", "b")
			.map(name -> context.variable(name, TFloat32.class, Initializer.zeros(500_000)))
			.toList();
		return context.define("count").body((tf, in) -> {
			pair.forEach(variable -> variable.assignAdd(tf, tf.onesLike(variable.read(tf))));
			return null;
		});
	}

	@Test
	void resumedTrainingContinuesExactly() {
		GraphFunction original = trainer(this.context);
		Checkpoints checkpoints = Checkpoints.of(this.folder.resolve("run é"), this.context);
		assertThat(checkpoints.restore()).isFalse();
		for (int i = 0; i < 5; i++) {
			original.call();
			checkpoints.save();
		}
		assertThat(this.folder.resolve("run é").toFile().list()).filteredOn(name -> name.endsWith(".index"))
			.containsExactlyInAnyOrder("ckpt-3.index", "ckpt-4.index", "ckpt-5.index");
		TfContext other = open(TfContext.builder());
		GraphFunction resumed = trainer(other);
		assertThat(Checkpoints.of(this.folder.resolve("run é"), other).restore()).isTrue();
		IntStream.range(0, 10).forEach(i -> assertThat(resumed.call()).isEqualTo(original.call()));
	}

	@Test
	void aRestoreThatDoesNotFitChangesNothingAndNamesTheVariable() {
		Stream.of("a", "b", "extra").forEach(name -> this.context.variable(name, TFloat32.class, vector(1)));
		Checkpoints.of(this.folder, this.context).save();
		TfContext other = open(TfContext.builder());
		TfVariable<TFloat32> a = other.variable("a", TFloat32.class, vector(0));
		other.variable("b", TFloat32.class, vector(0, 0));
		other.variable("c", TInt32.class, Tensor.scalar(0));
		assertFails(Checkpoints.of(this.folder, other)::restore, StatusCode.INVALID_ARGUMENT,
				"b: float32[2] is stored as b: float32[1]", "c: int32[] is not in it", "holds extra");
		assertThat(a.value()).isEqualTo(vector(0));
		Checkpoints.of(this.folder, List.of(a)).restore();
		assertThat(a.value()).isEqualTo(vector(1));
	}

	@ParameterizedTest
	@ValueSource(strings = { "ckpt-1.index", "ckpt-1.data-00000-of-00001" })
	void damageNeverGivesWrongValues(String name) throws IOException {
		TfVariable<TFloat32> a = this.context.variable("a", TFloat32.class, vector(1, 2));
		this.context.variable("b", TString.class, Tensor.scalar("text"));
		Checkpoints checkpoints = Checkpoints.of(this.folder, this.context);
		checkpoints.save();
		byte[] whole = Files.readAllBytes(this.folder.resolve(name));
		for (int at = 0; at < 2 * whole.length; at++) {
			byte[] damaged = Arrays.copyOf(whole, (at < whole.length) ? whole.length : at - whole.length);
			if (at < whole.length) {
				damaged[at] ^= 0x55;
			}
			Files.write(this.folder.resolve(name), damaged);
			a.assign(vector(0, 0));
			Throwable failure = catchThrowable(checkpoints::restore);
			assertThat(a.value()).as("%s", failure)
				.isEqualTo((failure instanceof TfException) ? vector(0, 0) : vector(1, 2));
		}
	}

	@Test
	void aKillDuringASaveLeavesTheLastOneWhole() throws Exception {
		Process saver = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-cp",
				System.getProperty("java.class.path"), Saver.class.getName(), this.folder.toString())
			.redirectErrorStream(true)
			.redirectOutput(ProcessBuilder.Redirect.DISCARD)
			.start();
		try {
			await().atMost(Duration.ofMinutes(1))
				.pollInterval(Duration.ofMillis(1))
				.until(() -> Files.notExists(this.folder.resolve("ckpt-1.index"))
						&& Files.exists(this.folder.resolve("checkpoint"))
						&& Arrays.stream(this.folder.toFile().list()).anyMatch(file -> file.contains("tempstate")));
		}
		finally {
			saver.destroyForcibly().waitFor();
		}
		counter(this.context);
		Checkpoints checkpoints = Checkpoints.of(this.folder, this.context);
		assertThat(checkpoints.restore()).isTrue();
		assertThat(this.context.variables().get(0).value()).isEqualTo(this.context.variables().get(1).value())
			.isNotEqualTo(Tensor.zeros(DType.FLOAT32, 500_000));
		assertThat(Path.of(checkpoints.save() + ".index")).exists();
	}

	@Test
	void aSaveNeverSeesHalfAStep() {
		GraphFunction count = counter(this.context);
		TfContext other = open(TfContext.builder());
		counter(other);
		AtomicBoolean done = new AtomicBoolean();
		CompletableFuture<Long> training = background(
				() -> Stream.generate(() -> count.call()).takeWhile(result -> !done.get()).count());
		try {
			for (int i = 0; i < 15; i++) {
				Checkpoints.of(this.folder, other).restore(Checkpoints.of(this.folder, this.context).save());
				assertThat(other.variables().get(0).value()).isEqualTo(other.variables().get(1).value());
			}
		}
		finally {
			done.set(true);
		}
		assertThat(training.join()).isPositive();
	}

	@Test
	void aSaveGetsItsTurnAmongSlowOverlappingSteps() {
		TfContext timed = open(
				TfContext.builder().session(SessionOptions.defaults().withTimeout(Duration.ofSeconds(30))));
		TfVariable<TInt32> rounds = timed.variable("rounds", TInt32.class, Tensor.scalar(0));
		GraphFunction slow = timed.define("slow")
			.body((tf, in) -> rounds.assignAdd(tf, Control.whileLoop(tf, tf.constant(0),
					(t, v) -> t.math.less(v, t.constant(30_000)), (t, v) -> t.math.add(v, t.constant(1)))));
		AtomicBoolean done = new AtomicBoolean();
		List<CompletableFuture<Long>> trainers = IntStream.range(0, 4)
			.mapToObj(
					i -> background(() -> Stream.generate(() -> slow.call()).takeWhile(result -> !done.get()).count()))
			.toList();
		try {
			awaitNativeCalls("TFE_Execute", 4);
			assertThat(Checkpoints.of(this.folder, timed).save()).hasFileName("ckpt-1");
		}
		finally {
			done.set(true);
			trainers.forEach(CompletableFuture::join);
		}
	}

	/** Saves until it is killed, or for two minutes. */
	static class Saver {

		public static void main(String[] args) {
			TfContext context = TfContext.create();
			GraphFunction count = counter(context);
			for (Instant end = Instant.now().plusSeconds(120); Instant.now().isBefore(end);) {
				count.call();
				Checkpoints.of(Path.of(args[0]), context).save();
			}
		}

	}

}
