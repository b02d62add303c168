package io.tensorflux.serving.internal.scheduling;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.CallStatistics;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;

/**
 * Gives the scheduler one way to call a function, whether the engine or the user made it.
 */
public final class FunctionAdapter {

	private static final CallListener NO_LISTENER = new CallListener() {
	};

	private static final RowProof NO_GRAPH = RowProof.unknown("it has no graph to read");

	public final FunctionId id;

	public final CallStatistics statistics = new CallStatistics();

	final GraphFunction function;

	final CallListener listener;

	/** The context's limit for one run, or zero for none. */
	final Duration timeout;

	private final @Nullable ManagedFunction managed;

	private volatile @Nullable FunctionSignature usersSignature;

	public FunctionAdapter(GraphFunction function) {
		ManagedFunction ours = (function instanceof ManagedFunction made) ? made : null;
		this.function = function;
		this.managed = ours;
		this.id = (ours != null) ? ours.id() : FunctionId.traced(function.name());
		this.listener = (ours != null) ? ours.context().listener() : NO_LISTENER;
		this.timeout = (ours != null) ? ours.context().sessionOptions().timeout() : Duration.ZERO;
	}

	/** Returns the signature without tracing, so that an event loop may ask. */
	public FunctionSignature signature() {
		if (this.managed != null) {
			return this.managed.knownSignature();
		}
		FunctionSignature known = this.usersSignature;
		if (known == null) {
			known = this.function.signature();
			this.usersSignature = known;
		}
		return known;
	}

	/** Makes one call on the parts, joined along their first axis. */
	Tensors run(List<Tensors> parts, boolean checkShapes, CallControl control) {
		return (this.managed != null) ? this.managed.run(parts, checkShapes, control)
				: this.function.call((parts.size() == 1) ? parts.get(0) : Rows.join(parts, Tensor::concat));
	}

	/** Returns the inputs without tracing. */
	public InputSpecs inputSpecs() {
		return (this.managed != null) ? this.managed.inputSpecs() : InputSpecs.of(signature().inputs());
	}

	/** A user's own function may do anything, whatever graph it shows. */
	Optional<String> stateWriter(Tensors arguments) {
		return (this.managed != null) ? this.managed.stateWriter(arguments) : Optional.of("Java code");
	}

	RowProof rowProof(Tensors arguments, boolean exact) {
		return (this.managed != null) ? this.managed.rowProof(arguments, exact) : NO_GRAPH;
	}

	@Override
	public String toString() {
		return this.function.toString();
	}

}
