package io.tensorflux.serving.internal;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.ServedFunction.BatchingStatus;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

/**
 * Decides whether a function's rows may be merged or split. They may only where its graph
 * proves that safe, or where the graph leaves it open and the user vouches for it.
 * <p>
 * The proof may depend on the arguments' types and shapes, so each batch asks again. The
 * latest outcome is kept only to guide how batches are formed, and to be shown.
 */
final class BatchingDecision {

	private static final System.Logger LOG = System.getLogger("io.tensorflux.serving.batching");

	private final ScheduledFunction function;

	private final @Nullable Boolean independentRows;

	private final AtomicBoolean logged = new AtomicBoolean();

	private volatile @Nullable RowProof latest;

	private volatile @Nullable Boolean stateless;

	/** Whether the outputs of a batch have disproved independent-rows. */
	private volatile boolean refuted;

	BatchingDecision(ScheduledFunction function) {
		this.function = function;
		this.independentRows = function.options().independentRows();
		if (function.function() instanceof SavedSignature saved) {
			this.latest = saved.rowProof();
			this.stateless = saved.stateWriter().isEmpty();
		}
	}

	/** Tells whether it is worth gathering rows into a batch. */
	boolean mayMerge() {
		RowProof proof = this.latest;
		return (proof == null) ? !Boolean.FALSE.equals(this.independentRows) : permits(proof);
	}

	boolean isStateless() {
		return Boolean.TRUE.equals(this.stateless) || Boolean.TRUE.equals(this.independentRows);
	}

	BatchingStatus status() {
		RowProof proof = this.latest;
		if (proof == null && this.independentRows == null) {
			return new BatchingStatus(null, "its graph is read at its first call");
		}
		return new BatchingStatus(mayMerge(), reason(proof));
	}

	/** Judges arguments of these types and inner shapes. Throws if they do not fit. */
	Sharing sharing(Tensors arguments) {
		RowProof proof = this.function.rowProof(arguments, false);
		if (!proof.equals(this.latest)) {
			// A user's own function may change anything, whatever graph it shows.
			this.stateless = !Boolean.FALSE.equals(this.stateless) && this.function.managed != null
					&& (proof.outcome() == RowProof.Outcome.PROVEN
							|| this.function.managed.stateWriter(arguments).isEmpty());
			this.latest = proof;
		}
		if (permits(proof)) {
			return proof.conditions().isEmpty() ? Sharing.FREE : Sharing.CHECKED;
		}
		if (!this.logged.get() && this.logged.compareAndSet(false, true)) {
			// The author of a function without a graph expects this, and needs no notice.
			LOG.log((this.function.managed != null) ? Level.INFO : Level.DEBUG,
					() -> "The " + this.function + " runs unbatched: " + reason(proof) + ".");
		}
		return Sharing.NONE;
	}

	/**
	 * Updates the decision from a call that ran alone. That is needed only until batches
	 * are formed, since each batch updates it.
	 */
	void learnFrom(Tensors arguments) {
		if (this.stateless == null || !mayMerge()) {
			sharing(arguments);
		}
	}

	/**
	 * A proof guarantees one output row for each input row. When the user only asserts
	 * independence, that has to be checked.
	 */
	boolean checkSizes(Tensors outputs, int rows) {
		for (Tensor output : outputs.values()) {
			if (!Rows.hasRows(output, rows)) {
				this.refuted = true;
				return false;
			}
		}
		return true;
	}

	private boolean permits(RowProof proof) {
		return !this.refuted && switch (proof.outcome()) {
			case PROVEN -> !Boolean.FALSE.equals(this.independentRows);
			case UNKNOWN -> Boolean.TRUE.equals(this.independentRows);
			case MIXED -> false;
		};
	}

	private String reason(@Nullable RowProof proof) {
		if (this.refuted) {
			return "an output did not have one row for each row of a batch";
		}
		if (proof == null || Boolean.FALSE.equals(this.independentRows)) {
			return "the property independent-rows says so";
		}
		return switch (proof.outcome()) {
			case PROVEN -> "proven: " + proof.reason();
			case MIXED ->
				proof.reason() + ((this.independentRows != null) ? ", which independent-rows cannot overrule" : "");
			case UNKNOWN ->
				((this.independentRows != null) ? "the property independent-rows says so, though " : "not proven: ")
						+ proof.reason();
		};
	}

	/** How rows may share a call. */
	enum Sharing {

		/** Each request runs alone and whole. */
		NONE,

		/**
		 * Requests may be the parts of one call, which fails if their values could affect
		 * each other. None may be split.
		 */
		CHECKED,

		/** Requests may be merged and split. */
		FREE

	}

}
