package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.Blackhole;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.TfOperators;

/**
 * Rows of {@code fashion_mlp}, from a {@code float[]} to a {@code float[]}. Times are for
 * one row.
 */
@State(org.openjdk.jmh.annotations.Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class StreamBenchmark {

	private static final int ROWS = 16_384;

	private static final int BATCH = 256;

	/**
	 * The peer: {@code flatMap} is flatMapSequential over TF Java, and {@code loop} a
	 * bare loop over batches.
	 */
	@Param("loop")
	public String beside;

	private List<float[]> rows;

	private TfContext context;

	private GraphFunction model;

	private HandWritten theirs;

	@Setup
	public void load(BenchmarkParams params) {
		float[] pixels = Floats.random(784 + ROWS);
		this.rows = IntStream.range(0, ROWS).mapToObj(row -> Arrays.copyOfRange(pixels, row, row + 784)).toList();
		if (params.getBenchmark().endsWith(".peer") && this.beside.equals("flatMap")) {
			this.theirs = new HandWritten();
		}
		else {
			this.context = Meters.turnOn(TfContext.create());
			this.model = this.context.load(Path.of("testdata/models/fashion_mlp")).function();
		}
	}

	@Benchmark
	@OperationsPerInvocation(ROWS)
	public void tensorflux(Blackhole sink) {
		Flux.fromIterable(this.rows)
			.map(row -> Tensors.of("pixels", Tensor.of(row)))
			.transform(TfOperators.infer(this.model))
			.doOnNext(answer -> sink.consume(answer.single().toFloatArray()))
			.blockLast();
	}

	@Benchmark
	@OperationsPerInvocation(ROWS)
	public void peer(Blackhole sink) {
		if (this.beside.equals("flatMap")) {
			Flux.fromIterable(this.rows)
				.flatMapSequential(row -> Mono.fromCallable(() -> this.theirs.scores(row))
					.subscribeOn(Schedulers.boundedElastic()))
				.doOnNext(sink::consume)
				.blockLast();
			return;
		}
		float[] batch = new float[BATCH * 784];
		for (int start = 0; start < ROWS; start += BATCH) {
			for (int row = 0; row < BATCH; row++) {
				System.arraycopy(this.rows.get(start + row), 0, batch, row * 784, 784);
			}
			sink.consume(this.model.call(Tensor.of(batch, BATCH, 784)).single().toArray(float[][].class));
		}
	}

}
