package io.tensorflux.internal.rows;

import org.tensorflow.proto.NodeDef;

import io.tensorflux.spi.RowProof;

/** Thrown by a rule whose op, with these inputs, is not known to keep rows apart. */
final class NotProvenException extends RuntimeException {

	private static final long serialVersionUID = 1L;

	private final boolean mixed;

	private NotProvenException(boolean mixed, String predicate) {
		super(predicate, null, false, false);
		this.mixed = mixed;
	}

	/** The predicate completes a sentence that starts with the op. */
	static NotProvenException mixed(String predicate) {
		return new NotProvenException(true, predicate);
	}

	static NotProvenException unknown(String predicate) {
		return new NotProvenException(false, predicate);
	}

	static NotProvenException acrossRows() {
		return mixed("works across rows");
	}

	static NotProvenException padded() {
		return mixed("pads each row to the longest in the batch");
	}

	RowProof blame(NodeDef op) {
		String reason = "its op %s (%s) %s".formatted(op.getOp(), op.getName(), getMessage());
		return this.mixed ? RowProof.mixed(reason) : RowProof.unknown(reason);
	}

}
