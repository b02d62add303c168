package io.tensorflux.reactive;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;
import io.tensorflux.train.Checkpoints;
import io.tensorflux.train.Metric;
import io.tensorflux.train.Optimizer;
import io.tensorflux.train.Schedule;
import io.tensorflux.train.Training;
import io.tensorflux.train.TrainingProgress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class FitTests {

	@TempDir
	Path folder;

	private final TfContext context = TfContext.create();

	@AfterEach
	void close() {
		this.context.close();
	}

	/**
	 * Fits w to batches that differ in each step, so that a batch which is skipped or
	 * repeated shows in w.
	 */
	private static Training line(TfContext context, double rate) {
		TfVariable<TFloat32> w = context.variable("w", TFloat32.class, Tensor.scalar(0f));
		Optimizer optimizer = Optimizer.momentum(List.of(w), rate, 0.5)
			.withSchedule(Schedule.exponentialDecay(10, 0.5));
		TracedFunction step = context.define("step").input("y").body((tf, in) -> {
			Operand<TFloat32> loss = tf.math.squaredDifference(w.read(tf), in.get("y"));
			optimizer.minimize(tf, loss);
			return loss;
		});
		return Training
			.of(step, epoch -> IntStream.range(0, 5).mapToObj(i -> Tensors.of("y", Tensor.scalar((float) epoch + i))))
			.epochs(3);
	}

	private static Tensor weight(TfContext context) {
		return context.variable("w", TFloat32.class, Tensor.scalar(0f)).value();
	}

	@Test
	void aRunThatIsCutOffResumesToTheSameEnd() {
		List<TrainingProgress> whole = TfOperators.fit(line(this.context, 0.1)).collectList().block();
		assertThat(whole).hasSize(18)
			.filteredOn(TrainingProgress::endOfEpoch)
			.extracting(TrainingProgress::step)
			.containsExactly(5L, 10L, 15L);
		try (TfContext killed = TfContext.create()) {
			TfOperators.fit(line(killed, 0.1).checkpoints(Checkpoints.of(this.folder, killed), 2)).take(10).blockLast();
		}
		try (TfContext restarted = TfContext.create()) {
			Training training = line(restarted, 0.1).checkpoints(Checkpoints.of(this.folder, restarted), 2);
			assertThat(TfOperators.fit(training).collectList().block()).isEqualTo(whole.subList(9, 18));
			assertThat(weight(restarted)).isEqualTo(weight(this.context));
			assertThat(TfOperators.fit(training).collectList().block()).isEmpty();
			assertThat(Checkpoints.of(this.folder, restarted).restore()).isTrue();
		}
	}

	@Test
	void cancellingStopsItAndClosesItsBatches() throws InterruptedException {
		CountDownLatch closed = new CountDownLatch(1);
		AtomicInteger steps = new AtomicInteger();
		TracedFunction step = this.context.define("step").input("x").body((tf, in) -> in.get(0));
		Training endless = Training.of(step,
				epoch -> Stream.generate(() -> Tensors.of("other", Tensor.scalar(steps.incrementAndGet())))
					.onClose(closed::countDown));
		assertThat(TfOperators.fit(endless).takeUntil(progress -> progress.step() == 3).blockLast().loss())
			.isEqualTo(3);
		assertThat(closed.await(30, TimeUnit.SECONDS)).isTrue();
		assertThat(steps).hasValue(3);
	}

	@Test
	void itValidatesOverAllRowsAndStopsEarly() {
		TracedFunction evaluate = this.context.define("evaluate")
			.input("labels")
			.input("scores")
			.body((tf, in) -> Map.of("loss", tf.math.mean(in.<TFloat32>get("scores"), tf.constant(0)), "labels",
					in.get(0), "scores", in.get(1)));
		Training training = line(this.context, 0.1).epochs(100)
			.stopEarly(2)
			.validation(evaluate, () -> Stream.of(
					Tensors.of("labels", Tensor.of(new int[] { 0, 0, 1 }), "scores",
							Tensor.of(new float[] { 0, 0.75f, 1 })),
					Tensors.of("labels", Tensor.of(new int[] { 1 }), "scores", Tensor.of(new float[] { 0.25f }))),
					Metric.ACCURACY, Metric.AUC);
		TrainingProgress last = TfOperators.fit(training).blockLast();
		assertThat(last.epoch()).isEqualTo(3);
		assertThat(last.validation()).containsEntry("accuracy", 0.5).containsEntry("auc", 0.75);
		assertThat(last.validation().get("loss")).isCloseTo(0.5, within(1e-6));
	}

	@Test
	void aLossThatIsNoNumberEndsItBeforeThatIsSaved() {
		Training diverging = line(this.context, 1e20).checkpoints(Checkpoints.of(this.folder, this.context), 1);
		assertThatThrownBy(() -> TfOperators.fit(diverging).blockLast()).hasMessageContainingAll("step 2",
				"learning rate");
		assertThat(this.folder.resolve("ckpt-2.index")).doesNotExist();
	}

}
