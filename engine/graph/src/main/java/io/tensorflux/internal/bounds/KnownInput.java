package io.tensorflux.internal.bounds;

import java.nio.ByteBuffer;
import java.util.Arrays;

import org.jspecify.annotations.Nullable;

/** An input of which only a part is known. Asking for any other part throws. */
final class KnownInput implements OpInput {

	private final double @Nullable [] dims;

	private final double @Nullable [] numbers;

	private final byte @Nullable [][] texts;

	/** A single number stands for all elements. */
	KnownInput(double @Nullable [] dims, double @Nullable [] numbers, byte @Nullable [][] texts) {
		this.dims = dims;
		this.numbers = numbers;
		this.texts = texts;
	}

	@Override
	public double[] dims() {
		return known(this.dims, false).clone();
	}

	@Override
	public double number(int index) {
		double[] all = known(this.numbers, true);
		return all[isUniform() ? 0 : index];
	}

	@Override
	public ByteBuffer text(int index) {
		return ByteBuffer.wrap(known(this.texts, true)[index]);
	}

	@Override
	public double largest() {
		return Arrays.stream(known(this.numbers, true)).reduce(-1, Math::max);
	}

	@Override
	public double smallest() {
		return Arrays.stream(known(this.numbers, true)).reduce(0, Math::min);
	}

	@Override
	public double longestRow(boolean areSplits) {
		return isUniform() ? Math.max(largest(), count()) : OpInput.super.longestRow(areSplits);
	}

	/** Rows that the model has counted itself are sound. */
	@Override
	public boolean divides(double items, boolean areSplits) {
		return isUniform() || OpInput.super.divides(items, areSplits);
	}

	private boolean isUniform() {
		return known(this.numbers, true).length == 1 && count() > 1;
	}

	private static <T> T known(@Nullable T part, boolean isValue) {
		if (part == null) {
			throw new NotKnownException(isValue);
		}
		return part;
	}

	/** Tells that only a call can decide a rule. */
	static final class NotKnownException extends RuntimeException {

		private static final long serialVersionUID = 1;

		/** Whether a value was missing, and not only a shape. */
		final boolean isValue;

		NotKnownException(boolean isValue) {
			super(null, null, false, false);
			this.isValue = isValue;
		}

	}

}
