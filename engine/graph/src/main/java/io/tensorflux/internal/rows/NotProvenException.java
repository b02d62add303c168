package io.tensorflux.internal.rows;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.rows.Obstacle.Kind;

/** Thrown by a rule whose op, with these inputs, is not known to keep rows apart. */
public final class NotProvenException extends RuntimeException {

	private static final long serialVersionUID = 1L;

	private final Kind kind;

	/** The predicate completes a sentence whose subject is the op. */
	NotProvenException(Kind kind, String predicate) {
		super(predicate, null, false, false);
		this.kind = kind;
	}

	public static NotProvenException unknown(String predicate) {
		return new NotProvenException(Kind.UNKNOWN, predicate);
	}

	public static NotProvenException acrossRows() {
		return new NotProvenException(Kind.COMBINES, "works across rows");
	}

	static NotProvenException padded() {
		return new NotProvenException(Kind.PADS, "pads each row to the longest in the batch");
	}

	public static NotProvenException misfit() {
		return unknown("has inputs whose shapes do not fit it");
	}

	/** Tells whether the op is known to let rows affect each other. */
	public boolean mixesRows() {
		return this.kind == Kind.COMBINES;
	}

	Obstacle blame(NodeDef op) {
		boolean moves = this.kind == Kind.COMBINES && Obstacle.MOVES.matcher(op.getOp()).matches();
		return new Obstacle(moves ? Kind.MOVES : this.kind,
				"its op %s (%s) %s".formatted(op.getOp(), op.getName(), getMessage()));
	}

}
