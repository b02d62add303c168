package io.tensorflux.serving.spi.batch;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.spi.OutputSize;

/**
 * The arguments that one caller would pass in a call of its own. The scheduler may merge
 * it with others or split it, but it gets the answer or the error that it would get
 * alone.
 *
 * @param tensors the arguments
 * @param kind what they are
 * @param rows how many rows it adds to a batch, or 0 if it cannot join one
 * @param bytes the size of the arguments
 * @param error why it could not be decoded, in which case it is not run
 * @param outputCheck is told how large the answer is so far, before that is copied, and
 * throws to refuse it. Each figure replaces the one before. It runs on a worker, so it
 * must not block.
 * @param outputs the names of the outputs that its answer must have, or null for all
 * @param shared the names of the function's inputs without a batch axis, which the
 * invoker fills in. Only inputs with equal values for those can join.
 */
public record CallInput(Tensors tensors, Kind kind, int rows, long bytes, @Nullable Throwable error,
		@Nullable Consumer<OutputSize> outputCheck, @Nullable Set<String> outputs, Set<String> shared) {

	private static final Tensors NO_TENSORS = Tensors.of(Map.of());

	/** Takes one row, without a batch axis. */
	public static CallInput row(Tensors row) {
		return of(row, Kind.ROW);
	}

	/** Takes whole arguments, which must have the signature's shapes. */
	public static CallInput arguments(Tensors arguments) {
		return of(arguments, Kind.ARGUMENTS);
	}

	/** Takes whole arguments that are neither merged nor split. */
	public static CallInput whole(Tensors arguments) {
		return of(arguments, Kind.WHOLE_ARGUMENTS);
	}

	/**
	 * Takes whole arguments whose shapes are left to the graph, as TF Serving does. If
	 * they depart from the signature they run alone, since rows might otherwise be
	 * broadcast over each other.
	 */
	public static CallInput withAnyShapes(Tensors arguments, FunctionSignature signature) {
		boolean fits = true;
		for (TensorSpec spec : signature.inputs()) {
			fits = fits && (!arguments.names().contains(spec.name()) || spec.accepts(arguments.get(spec.name())));
		}
		return of(arguments, fits ? Kind.ARGUMENTS : Kind.UNCHECKED_ARGUMENTS);
	}

	/** Stands for an input that could not be decoded, so that it keeps its place. */
	public static CallInput failed(Throwable error) {
		return new CallInput(NO_TENSORS, Kind.ARGUMENTS, 0, 0, error, null, null, Set.of());
	}

	private static CallInput of(Tensors tensors, Kind kind) {
		long bytes = 0;
		for (Tensor tensor : tensors.values()) {
			bytes += tensor.byteSize();
		}
		return new CallInput(tensors, kind, joinableRows(tensors, kind, Set.of()), bytes, null, null, null, Set.of());
	}

	private static int joinableRows(Tensors tensors, Kind kind, Set<String> shared) {
		boolean ragged = false;
		int rows = (kind == Kind.ROW) ? 1 : -1;
		for (int i = 0; i < tensors.size(); i++) {
			Tensor tensor = tensors.get(i);
			ragged |= tensor.isRagged();
			if (kind != Kind.ROW && !shared.contains(tensors.names().get(i))) {
				int length = (tensor.rank() > 0) ? tensor.dim(0) : 0;
				rows = (rows < 0 || rows == length) ? length : 0;
			}
		}
		boolean canJoin = tensors.size() > 0 && !ragged && (kind == Kind.ROW || kind == Kind.ARGUMENTS);
		return canJoin ? Math.max(0, rows) : 0;
	}

	public CallInput withOutputCheck(Consumer<OutputSize> check) {
		return new CallInput(this.tensors, this.kind, this.rows, this.bytes, this.error, check, this.outputs,
				this.shared);
	}

	/** Asks for only these outputs, or with null for all. The answer may have more. */
	public CallInput withOutputs(@Nullable Set<String> names) {
		return Objects.equals(names, this.outputs) ? this : new CallInput(this.tensors, this.kind, this.rows,
				this.bytes, this.error, this.outputCheck, names, this.shared);
	}

	public CallInput withShared(Set<String> names) {
		return names.equals(this.shared) ? this
				: new CallInput(this.tensors, this.kind, joinableRows(this.tensors, this.kind, names), this.bytes,
						this.error, this.outputCheck, this.outputs, names);
	}

	/** Returns its values for the inputs without a batch axis. */
	public List<Tensor> sharedValues() {
		if (this.shared.isEmpty()) {
			return List.of();
		}
		List<Tensor> values = new ArrayList<>(this.shared.size());
		for (int i = 0; i < this.tensors.size(); i++) {
			if (this.shared.contains(this.tensors.names().get(i))) {
				values.add(this.tensors.get(i));
			}
		}
		return values;
	}

	/** Returns its rows as queues and meters count them, which is at least one. */
	public int countedRows() {
		boolean uncounted = this.rows == 0 && (this.kind == Kind.ARGUMENTS || this.kind == Kind.WHOLE_ARGUMENTS);
		for (int i = 0; uncounted && i < this.tensors.size(); i++) {
			if (!this.shared.contains(this.tensors.names().get(i))) {
				return (this.tensors.get(i).rank() > 0) ? Math.max(1, this.tensors.get(i).dim(0)) : 1;
			}
		}
		return Math.max(1, this.rows);
	}

	/**
	 * Tells whether the two have equal names, types, inner shapes and shared values, and
	 * want the same outputs.
	 */
	public boolean canJoin(CallInput other) {
		boolean alike = this.kind == other.kind && this.rows > 0 && other.rows > 0
				&& this.tensors.names().equals(other.tensors.names()) && Objects.equals(this.outputs, other.outputs);
		for (int i = 0; alike && i < this.tensors.size(); i++) {
			Tensor a = this.tensors.get(i);
			Tensor b = other.tensors.get(i);
			alike = a.type() == b.type() && a.rank() == b.rank();
			for (int axis = (this.kind == Kind.ROW) ? 0 : 1; alike && axis < a.rank(); axis++) {
				alike = a.dim(axis) == b.dim(axis);
			}
		}
		return alike && sharedValues().equals(other.sharedValues());
	}

	/** What an input's tensors are. */
	public enum Kind {

		/** One row, without a batch axis. */
		ROW,

		/** Whole arguments. */
		ARGUMENTS,

		/** Whole arguments that are neither merged nor split. */
		WHOLE_ARGUMENTS,

		/** Whole arguments that do not have the signature's shapes. */
		UNCHECKED_ARGUMENTS

	}

}
