package io.tensorflux.reactive.internal.batch;

import java.util.List;
import java.util.Map;
import java.util.Objects;

import io.tensorflux.FunctionSignature;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.internal.call.CallListener;
import org.jspecify.annotations.Nullable;
import reactor.core.Exceptions;

/** What one caller would send in a call of its own, and then the answer or the error. */
public final class Unit {

	final Tensors inputs;

	final Kind kind;

	/** The rows that it adds to a batch, or 0 if its tensors share no first axis. */
	final int rows;

	final long bytes;

	@Nullable Tensors answer;

	@Nullable Throwable error;

	/** Whether its caller has stopped waiting. */
	volatile boolean withdrawn;

	public Unit(Tensors inputs, Kind kind) {
		this.inputs = inputs;
		this.kind = kind;
		long total = 0;
		int count = (kind == Kind.ROW) ? 1 : -1;
		for (Tensor tensor : inputs.values()) {
			total += tensor.byteSize();
			if (kind != Kind.ROW) {
				int length = (tensor.rank() > 0) ? tensor.dim(0) : 0;
				count = (count < 0 || count == length) ? length : 0;
			}
		}
		this.bytes = total;
		this.rows = (inputs.size() > 0 && kind != Kind.ANY_SHAPES) ? count : 0;
	}

	/**
	 * Makes a unit whose shapes are left to the graph, as TF Serving does. If they depart
	 * from the signature it runs alone, since rows might then be broadcast over each
	 * other.
	 */
	public static Unit withAnyShapes(Tensors inputs, FunctionSignature signature) {
		boolean fits = inputs.size() == signature.inputs().size();
		for (TensorSpec spec : signature.inputs()) {
			fits = fits && spec.accepts(inputs.get(spec.name()));
		}
		return new Unit(inputs, fits ? Kind.WHOLE : Kind.ANY_SHAPES);
	}

	/** Makes a unit that has failed before it could be sent. */
	public static Unit failed(Throwable error) {
		Unit unit = new Unit(Tensors.of(Map.of()), Kind.WHOLE);
		unit.error = error;
		return unit;
	}

	/** Returns the answer, or throws the error. */
	public Tensors result() {
		if (this.answer == null) {
			throw Exceptions.propagate(Objects.requireNonNull(this.error));
		}
		return this.answer;
	}

	public Tensors inputs() {
		return this.inputs;
	}

	public @Nullable Throwable error() {
		return this.error;
	}

	/** Tells the listener how the call that these units belong to went. */
	static void report(CallListener.Call call, List<Unit> units) {
		long rows = 0;
		Throwable failure = null;
		for (Unit unit : units) {
			rows += (unit.error == null) ? Math.max(1, unit.rows) : 0;
			failure = (failure != null) ? failure : unit.error;
		}
		call.ended(rows, failure);
	}

	/** Nothing is padded: only equal names, types and inner shapes meet. */
	boolean canJoin(Unit other) {
		boolean alike = this.kind == other.kind && this.rows > 0 && other.rows > 0
				&& this.inputs.names().equals(other.inputs.names());
		for (int i = 0; alike && i < this.inputs.size(); i++) {
			Tensor a = this.inputs.get(i);
			Tensor b = other.inputs.get(i);
			alike = a.type() == b.type() && a.rank() == b.rank();
			for (int axis = (this.kind == Kind.ROW) ? 0 : 1; alike && axis < a.rank(); axis++) {
				alike = a.dim(axis) == b.dim(axis);
			}
		}
		return alike;
	}

	/** What a unit's tensors are. */
	public enum Kind {

		/** One row, without a batch axis. */
		ROW,
		/** Whole arguments. */
		WHOLE,
		/** Whole arguments that do not have the signature's shapes. */
		ANY_SHAPES

	}

}
