package io.tensorflux.serving.internal;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

import org.tensorflow.proto.StepStats;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.OutputSize;
import io.tensorflux.spi.RowProof;

/**
 * Answers each row with itself, after as many milliseconds of a fake clock as the largest
 * row says. A negative row is an error. It heeds its control as the engine's loops do.
 */
final class SimulatedFunction implements ManagedFunction {

	/** This row fails as an application's own code would. */
	static final long UNEXPECTED = -4111;

	/** The rows of each run, in order. */
	final List<List<Long>> runs = new ArrayList<>();

	/** Set it to false to stand for a kernel that TensorFlow cannot stop. */
	boolean stoppable = true;

	boolean changesState;

	private final ManagedContext context;

	private final FakeClock clock;

	SimulatedFunction(TfContext context, FakeClock clock) {
		this.context = ManagedContext.of(context);
		this.clock = clock;
	}

	@Override
	public Tensors run(List<Tensors> parts, boolean checkShapes, CallControl control) {
		Tensors arguments = Rows.join(parts, Tensor::concat);
		List<Long> rows = Arrays.stream(arguments.single().toLongArray()).boxed().toList();
		this.runs.add(rows);
		if (rows.contains(UNEXPECTED)) {
			throw new IllegalArgumentException("The row " + UNEXPECTED + " is bad.");
		}
		if (Collections.min(rows) < 0) {
			throw new TfException(StatusCode.INVALID_ARGUMENT, "A row is negative.", "");
		}
		Duration limit = control.timeLimit();
		for (long millis = 0; millis < Collections.max(rows); millis++) {
			if (this.stoppable && control.isCancelled()) {
				throw new TfException(StatusCode.CANCELLED, "It was stopped.", "");
			}
			if (this.stoppable && !limit.isZero() && millis >= limit.toMillis()) {
				throw new TfException(StatusCode.DEADLINE_EXCEEDED, "It took too long.", "");
			}
			this.clock.advance(Duration.ofMillis(1));
		}
		control.beforeCopy(new OutputSize(8L * rows.size(), 8L * rows.size()));
		return arguments;
	}

	@Override
	public Optional<String> stateWriter(Tensors arguments) {
		return this.changesState ? Optional.of("AssignVariableOp") : Optional.empty();
	}

	@Override
	public StepStats profile(Tensors arguments, Duration timeout) {
		return StepStats.getDefaultInstance();
	}

	@Override
	public RowProof rowProof(Tensors arguments, boolean exact) {
		return RowProof.unknown("it is simulated");
	}

	@Override
	public FunctionSignature signature() {
		List<TensorSpec> rows = List.of(TensorSpec.of("n", DType.INT64, -1));
		return new FunctionSignature(rows, rows);
	}

	@Override
	public Tensors call(Tensors arguments) {
		return run(List.of(arguments), true, CallControl.NONE);
	}

	@Override
	public Tensors call(Tensor... arguments) {
		return call(Tensors.of("n", arguments[0]));
	}

	@Override
	public String name() {
		return "simulated";
	}

	@Override
	public FunctionId id() {
		return FunctionId.traced(name());
	}

	@Override
	public ManagedContext context() {
		return this.context;
	}

	@Override
	public <T> T attachment(Class<T> type, Supplier<T> create) {
		return create.get();
	}

}
