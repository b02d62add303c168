package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.StepStats;

import io.tensorflux.Backend;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.Precision;

/** A back end in plain Java. It ignores the graph, and answers as it was told to. */
class JavaBackend implements ExecutionBackend, ExecutionBackend.Compiled, GraphCall {

	private final Backend name;

	private final long millis;

	UnaryOperator<Tensor> answer = input -> input;

	String declinedOp = "";

	FrozenGraph graph;

	long microsForEachRow;

	int calls;

	boolean closed;

	/** Each call takes at least that long. */
	JavaBackend(Backend name, long millis) {
		this.name = name;
		this.millis = millis;
	}

	@Override
	public Backend name() {
		return this.name;
	}

	@Override
	public boolean supports(Precision precision) {
		return precision == Precision.FLOAT32;
	}

	@Override
	public void rewriteBeforeGuards(WorkingGraph working) {
		SequenceProductPass.apply(working);
	}

	@Override
	public void rewriteAfterGuards(WorkingGraph working) {
		LayerPass.apply(working);
	}

	@Override
	public Predicate<NodeDef> canRun(WorkingGraph working) {
		return op -> !op.getOp().equals(this.declinedOp);
	}

	@Override
	public Compiled compile(GraphRegion region, Precision precision) {
		this.graph = region.freeze();
		return this;
	}

	@Override
	public GraphCall call() {
		return this;
	}

	@Override
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		this.calls++;
		long micros = this.millis * 1000 + this.microsForEachRow * parts.get(0).get(0).dim(0);
		for (long end = System.nanoTime() + micros * 1000; System.nanoTime() - end < 0;) {
			LockSupport.parkNanos(100_000);
		}
		return List.of(this.answer.apply(parts.get(0).get(0)));
	}

	@Override
	public StepStats profile(List<Tensor> arguments, Duration timeout) {
		return StepStats.getDefaultInstance();
	}

	@Override
	public Optional<String> whyNotInPrecision(List<Tensor> arguments) {
		return Optional.empty();
	}

	@Override
	public void close() {
		this.closed = true;
	}

}
