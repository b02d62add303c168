package io.tensorflux.benchmarks;

import java.nio.file.Path;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.infra.Blackhole;
import reactor.core.publisher.Flux;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.reactive.TfOperators;

/**
 * A user's own function, which calls {@code fashion_mlp}, in a Flux and in a plain loop.
 * Times are for one row.
 */
@State(org.openjdk.jmh.annotations.Scope.Benchmark)
@SuppressWarnings("NullAway.Init")
public class OwnFunctionBenchmark {

	private static final int ROWS = 4096;

	private final Tensors row = Tensors.of("pixels", Tensor.of(Floats.random(784)));

	private GraphFunction own;

	@Setup
	public void load() {
		this.own = new Wrapper(
				Meters.turnOn(TfContext.create()).load(Path.of("testdata/models/fashion_mlp")).function());
	}

	@Benchmark
	@OperationsPerInvocation(ROWS)
	public void tensorflux(Blackhole sink) {
		Flux.range(0, ROWS)
			.map(index -> this.row)
			.transform(TfOperators.infer(this.own))
			.doOnNext(sink::consume)
			.blockLast();
	}

	@Benchmark
	@OperationsPerInvocation(ROWS)
	public void peer(Blackhole sink) {
		for (int index = 0; index < ROWS; index++) {
			sink.consume(this.own.call(this.row.map(pixels -> pixels.reshape(1, 784))));
		}
	}

	/** It shows no graph, so its rows are never batched. */
	private record Wrapper(GraphFunction model) implements GraphFunction {

		@Override
		public String name() {
			return "own";
		}

		@Override
		public FunctionSignature signature() {
			return this.model.signature();
		}

		@Override
		public Tensors call(Tensors arguments) {
			return this.model.call(arguments);
		}

		@Override
		public Tensors call(Tensor... arguments) {
			return this.model.call(arguments);
		}

	}

}
