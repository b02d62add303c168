package io.tensorflux.serving.internal.scheduling;

import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicBoolean;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.serving.spi.batch.BatchingStatus;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

/**
 * Decides whether a function's rows may be merged or split. They may only where its graph
 * proves that safe, or where the graph leaves it open and the user vouches for it.
 * <p>
 * The proof may depend on the arguments' types and shapes, so each batch asks again. The
 * latest outcome is kept only to guide how batches are formed, and to be shown.
 */
public final class BatchingDecision {

	private static final System.Logger LOG = System.getLogger("io.tensorflux.serving.batching");

	private final FunctionAdapter function;

	private final @Nullable Boolean independentRows;

	private final AtomicBoolean logged = new AtomicBoolean();

	private volatile @Nullable RowProof latest;

	private volatile @Nullable Boolean stateless;

	/** Whether the outputs of a batch have shown that the user's word was wrong. */
	private volatile boolean refuted;

	BatchingDecision(FunctionAdapter function, @Nullable Boolean independentRows) {
		this.function = function;
		this.independentRows = independentRows;
		if (function.function instanceof SavedSignature saved) {
			this.latest = saved.rowProof();
			this.stateless = saved.stateWriter().isEmpty();
		}
	}

	/** Tells whether it is worth gathering rows into a batch. */
	public boolean mayMerge() {
		RowProof proof = this.latest;
		return (proof == null) ? !Boolean.FALSE.equals(this.independentRows) : permits(proof);
	}

	/**
	 * Tells whether it is known to change no state, or the user says that its rows are
	 * independent. The order of calls is then free.
	 */
	public boolean isStateless() {
		return Boolean.TRUE.equals(this.stateless) || Boolean.TRUE.equals(this.independentRows);
	}

	public BatchingStatus status() {
		RowProof proof = this.latest;
		if (proof == null && this.independentRows == null) {
			return new BatchingStatus(null, "its graph is read at its first call");
		}
		return new BatchingStatus(mayMerge(), reason(proof));
	}

	/**
	 * Tells whether arguments of these types and inner shapes may be merged or split in
	 * any way. It throws if they do not fit the function.
	 */
	public boolean allows(Tensors arguments) {
		return sharing(arguments) == Sharing.FREE;
	}

	Sharing sharing(Tensors arguments) {
		RowProof proof = this.function.rowProof(arguments, false);
		if (!proof.equals(this.latest)) {
			this.stateless = !Boolean.FALSE.equals(this.stateless)
					&& (proof.outcome() == RowProof.Outcome.PROVEN || this.function.stateWriter(arguments).isEmpty());
			this.latest = proof;
		}
		if (!permits(proof) && !this.logged.get() && this.logged.compareAndSet(false, true)) {
			// That a function has no graph is no news to its author, and every new stream
			// would say it.
			LOG.log((this.function.function instanceof ManagedFunction) ? Level.INFO : Level.DEBUG,
					() -> "The " + this.function + " runs unbatched: " + reason(proof) + ".");
		}
		if (!permits(proof)) {
			return Sharing.NONE;
		}
		return proof.conditions().isEmpty() ? Sharing.FREE : Sharing.CHECKED;
	}

	/**
	 * Learns from a call that ran alone, until batches are formed that will ask for
	 * themselves.
	 */
	void learnFrom(Tensors arguments) {
		if (this.stateless == null || !mayMerge()) {
			allows(arguments);
		}
	}

	/** A proof implies this. The user's word does not. */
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
