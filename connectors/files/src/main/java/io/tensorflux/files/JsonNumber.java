package io.tensorflux.files;

import java.math.BigInteger;

import org.jspecify.annotations.Nullable;

import io.tensorflux.tables.internal.AnswerColumn.Kind;

/** A number that keeps its digits, to pass through unchanged and be rounded once. */
final class JsonNumber extends Number {

	private static final long serialVersionUID = 1L;

	private final String text;

	private final boolean whole;

	JsonNumber(String text, boolean whole) {
		this.text = text;
		this.whole = whole;
	}

	/** Returns the type that holds it, or null if none does. */
	@Nullable Kind kind() {
		if (!this.whole) {
			// A number in digits is infinite only if it is too large for a double.
			return (Double.isInfinite(doubleValue()) && !this.text.endsWith("Infinity")) ? null : Kind.DOUBLE;
		}
		return (new BigInteger(this.text).bitLength() < Long.SIZE) ? Kind.LONG : null;
	}

	@Override
	public int intValue() {
		return (int) longValue();
	}

	@Override
	public long longValue() {
		return this.whole ? new BigInteger(this.text).longValue() : (long) doubleValue();
	}

	@Override
	public float floatValue() {
		return Float.parseFloat(this.text);
	}

	@Override
	public double doubleValue() {
		return Double.parseDouble(this.text);
	}

	@Override
	public boolean equals(@Nullable Object other) {
		return other instanceof JsonNumber number && number.text.equals(this.text);
	}

	@Override
	public int hashCode() {
		return this.text.hashCode();
	}

	@Override
	public String toString() {
		return this.text;
	}

}
