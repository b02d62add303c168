package io.tensorflux.acceptance;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.IntStream;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.types.TInt32;
import reactor.core.publisher.Flux;

import org.springframework.util.FileSystemUtils;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.TracedFunction;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfOperators;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.awaitility.Awaitility.await;

/**
 * Everything at once from 64 threads, until the context closes under them.
 * {@code -Dsoak.seconds=1200} is the long form.
 * <p>
 * It fails on a wrong answer, or on a native object that is left. Give the long form a
 * fixed heap, so that resident memory shows what is native.
 */
@Tag("slow")
class SoakTests {

	private static final int THREADS = 64;

	private static final int SECONDS = Integer.getInteger("soak.seconds", 8);

	private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();

	private final LongAdder done = new LongAdder();

	private volatile boolean closing;

	@Test
	@Timeout(value = 2, unit = TimeUnit.HOURS)
	void nothingCrashesIsWrongOrIsLeftBehind(@TempDir Path scratch) throws Exception {
		Path model = scratch.resolve("m");
		List<Path> parities = List.of(Models.times(scratch.resolve("even"), 0, "x"),
				Models.times(scratch.resolve("odd"), 1, "x"));
		FileSystemUtils.copyRecursively(parities.get(1), model.resolve("1"));
		App app = new App("none", "tensorflux.models.m.location=" + model,
				"tensorflux.models.strings.location=../../testdata/models/echo_str",
				"tensorflux.models.edge.location=../../testdata/models/edge_cases",
				"tensorflux.repository.poll-interval=50ms", "tensorflux.repository.quiet-period=100ms",
				"tensorflux.batching.enabled=true", "tensorflux.batching.max-queued-rows=100000",
				"tensorflux.functions.max-traces=4", "logging.level.io.tensorflux=error");
		ManagedContext context = ManagedContext.of(app.bean(TfContext.class));
		List<Consumer<Random>> work = work(app.bean(TfContext.class), app.bean(ModelRepository.class));
		List<Thread> threads = IntStream.range(0, THREADS)
			.mapToObj(seed -> new Thread(() -> repeat(work, new Random(seed))))
			.toList();
		threads.forEach(Thread::start);
		List<Long> megabytes = new ArrayList<>();
		long start = System.nanoTime();
		for (int version = 2; megabytes.size() < 10 && this.failures.isEmpty(); version++) {
			FileSystemUtils.copyRecursively(parities.get(version % 2), model.resolve(".next"));
			Files.move(model.resolve(".next"), model.resolve(Integer.toString(version)));
			FileSystemUtils.deleteRecursively(model.resolve(Integer.toString(version - 3)));
			Thread.sleep(800);
			System.gc();
			if (System.nanoTime() - start > TimeUnit.SECONDS.toNanos(SECONDS) * (megabytes.size() + 1) / 10) {
				megabytes.add(context.residentBytes() >> 20);
			}
		}
		long swaps = app.bean(MeterRegistry.class)
			.get("tensorflux.loads")
			.tags("model", "m", "outcome", "admitted")
			.timer()
			.count();
		this.closing = true;
		app.close();
		for (Thread thread : threads) {
			thread.join();
		}
		System.out.printf("%,d pieces of work and %d swaps; resident MB after each tenth: %s%n", this.done.sum(), swaps,
				megabytes);
		assertThat(this.failures).isEmpty();
		assertThat(swaps).isGreaterThan(1);
		await().untilAsserted(() -> assertThat(List.of(context.liveObjects(), context.modelBytes())).containsOnly(0L));
	}

	private void repeat(List<Consumer<Random>> work, Random random) {
		try {
			while (true) {
				work.get(random.nextInt(work.size())).accept(random);
				this.done.increment();
			}
		}
		catch (RuntimeException | Error failure) {
			if (!(this.closing && failure instanceof TfException known
					&& Set.of(StatusCode.UNAVAILABLE, StatusCode.CANCELLED).contains(known.code()))) {
				this.failures.add(failure);
			}
		}
	}

	private static List<Consumer<Random>> work(TfContext context, ModelRepository repository) {
		SwapTests.Multiplier client = TfClients.create(SwapTests.Multiplier.class, repository.model("m"));
		BiConsumer<Float, SwapTests.Multiplier.Answer> check = (x, answer) -> assertThat(answer.y())
			.isEqualTo(x * (answer.version() % 2));
		GraphFunction strings = repository.model("strings").function();
		GraphFunction checked = repository.model("edge").function("checked");
		TracedFunction shift = context.define("shift")
			.input("x")
			.parameter("by", int.class)
			.body((tf, in) -> tf.math.add(in.<TInt32>get(0), tf.constant(in.value("by", int.class))));
		return List.of(random -> {
			float x = random.nextFloat();
			check.accept(x, client.one(x));
		}, random -> {
			Tensor text = Tensor.of(new String[] { "é".repeat(random.nextInt(2000)), "" + random.nextLong() });
			assertThat(strings.call(text).single()).isEqualTo(text);
		}, random -> client.many(Flux.range(0, random.nextInt(300)).map(Integer::floatValue))
			.index()
			.doOnNext(pair -> check.accept(pair.getT1().floatValue(), pair.getT2()))
			.blockLast(),
				random -> client.many(Flux.just(1f).repeat())
					.take(random.nextInt(1, 50), false)
					.doOnNext(answer -> check.accept(1f, answer))
					.blockLast(),
				random -> Flux.just(1f, Float.NaN, 2f)
					.transform(TfOperators.inferEach(checked, x -> Tensors.of("x", Tensor.scalar(x))))
					.doOnNext(outcome -> {
						if (!outcome.input().isNaN()) {
							assertThat(outcome.answer()
								.orElseThrow(() -> (TfException) outcome.error().orElseThrow())
								.single()
								.toFloat()).isEqualTo(outcome.input());
						}
						assertThat(outcome.error().isPresent()).isEqualTo(outcome.input().isNaN());
					})
					.blockLast(),
				random -> assertThatExceptionOfType(TfException.class).isThrownBy(() -> strings.call(Tensor.scalar(1))),
				random -> {
					int by = (random.nextInt(20) == 0) ? random.nextInt(1000) : 0;
					assertThat(shift.bind(by).call(Tensor.scalar(1)).single().toInt()).isEqualTo(by + 1);
				});
	}

}
