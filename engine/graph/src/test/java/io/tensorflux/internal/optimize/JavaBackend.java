package io.tensorflux.internal.optimize;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;

import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.StepStats;

import io.tensorflux.Backend;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphCall;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.Precision;

/** A back end in plain Java. It ignores the graph, and answers as it was told to. */
final class JavaBackend implements ExecutionBackend, ExecutionBackend.Compiled, GraphCall {

	private final Backend name;

	private final long millis;

	UnaryOperator<Tensor> answer = input -> input;

	String declinedOp = "";

	FrozenGraph graph;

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
	public boolean canRun(NodeDef op, FrozenGraph frozen) {
		return !op.getOp().equals(this.declinedOp);
	}

	@Override
	public Compiled compile(FrozenGraph frozen, Precision precision) {
		this.graph = frozen;
		return this;
	}

	@Override
	public GraphCall call() {
		return this;
	}

	@Override
	public List<Tensor> call(List<List<Tensor>> parts, CallControl control) {
		this.calls++;
		for (long end = System.nanoTime() + this.millis * 1_000_000; System.nanoTime() - end < 0;) {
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
