package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongBinaryOperator;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/**
 * An integer that is known as a formula: {@code factor * symbols * extent + offset}. It
 * is the length of an axis, or an element of a small tensor such as a shape.
 *
 * @param factor a known number
 * @param symbols unknown numbers that are the same for a row alone and in a batch, sorted
 * @param extent the part that depends on the batch, if any
 * @param offset a known number, which is zero if there are no symbols and no extent
 */
public record SizeFormula(long factor, List<Long> symbols, @Nullable BatchExtent extent, long offset) {

	public static final SizeFormula ZERO = of(0);

	public static final SizeFormula ONE = of(1);

	public static final SizeFormula ROWS = of(BatchExtent.Kind.ROWS, 0);

	private static final AtomicLong NEXT_ID = new AtomicLong(1);

	public static SizeFormula of(long constant) {
		return new SizeFormula(constant, List.of(), null, 0);
	}

	static SizeFormula of(BatchExtent.Kind kind, long layout) {
		return new SizeFormula(1, List.of(), new BatchExtent(kind, layout), 0);
	}

	/** Returns a new unknown number that does not depend on the batch. */
	public static SizeFormula unknown() {
		return new SizeFormula(1, List.of(newId()), null, 0);
	}

	/** Returns a new unknown number that depends on the batch. */
	public static SizeFormula varying() {
		return of(BatchExtent.Kind.VARYING, newId());
	}

	/** Reads a length as shapes write it, with -1 for an unknown one. */
	public static SizeFormula declared(long length) {
		return (length < 0) ? unknown() : of(length);
	}

	static @Nullable List<SizeFormula> declared(Shape shape) {
		return shape.isUnknown() ? null : Arrays.stream(shape.asArray()).mapToObj(SizeFormula::declared).toList();
	}

	static long newId() {
		return NEXT_ID.getAndIncrement();
	}

	public static SizeFormula product(List<SizeFormula> sizes) {
		return sizes.stream().reduce(ONE, SizeFormula::times);
	}

	public boolean isConstant() {
		return this.symbols.isEmpty() && this.extent == null;
	}

	/** Tells whether it is the same for a row alone and in a batch. */
	public boolean isFixed() {
		return this.extent == null;
	}

	/** Tells whether an axis of this length can be cut into one part for each row. */
	public boolean holdsRows() {
		return this.offset == 0 && this.factor > 0
				&& (has(BatchExtent.Kind.ROWS) || has(BatchExtent.Kind.ITEMS) || has(BatchExtent.Kind.FILLED_ITEMS));
	}

	boolean has(BatchExtent.Kind kind) {
		return this.extent != null && this.extent.kind() == kind;
	}

	SizeFormula withoutExtent() {
		return new SizeFormula(this.factor, this.symbols, null, this.offset);
	}

	public SizeFormula times(SizeFormula other) {
		if (equals(ONE) || other.equals(ZERO)) {
			return other;
		}
		if (other.equals(ONE) || equals(ZERO)) {
			return this;
		}
		if (this.offset != 0 || other.offset != 0 || (!isFixed() && !other.isFixed())) {
			return opaque(other);
		}
		return new SizeFormula(this.factor * other.factor,
				Stream.concat(this.symbols.stream(), other.symbols.stream()).sorted().toList(),
				isFixed() ? other.extent : this.extent, 0);
	}

	public SizeFormula plus(SizeFormula other) {
		if (isConstant()) {
			return other.isConstant() ? of(this.factor + other.factor)
					: new SizeFormula(other.factor, other.symbols, other.extent, other.offset + this.factor);
		}
		return other.isConstant() ? other.plus(this) : opaque(other);
	}

	/** Returns null unless the division is known to leave no remainder. */
	public @Nullable SizeFormula dividedBy(SizeFormula divisor) {
		if (equals(divisor)) {
			return ONE;
		}
		if (divisor.equals(ONE)) {
			return this;
		}
		List<Long> left = new ArrayList<>(this.symbols);
		boolean exact = this.offset == 0 && divisor.offset == 0 && divisor.factor != 0
				&& this.factor % divisor.factor == 0
				&& (divisor.isFixed() || Objects.equals(divisor.extent, this.extent))
				&& divisor.symbols.stream().allMatch(left::remove);
		return exact ? new SizeFormula(this.factor / divisor.factor, List.copyOf(left),
				divisor.isFixed() ? this.extent : null, 0) : null;
	}

	SizeFormula min(SizeFormula other) {
		return equals(other) ? this : fold(other, Math::min);
	}

	SizeFormula max(SizeFormula other) {
		boolean isLength = !other.has(BatchExtent.Kind.VARYING) && !other.isFixed()
				&& other.withoutExtent().equals(ONE);
		return (equals(other) || (equals(ZERO) && isLength)) ? other : fold(other, Math::max);
	}

	/** Applies an operator to two known numbers. Any other pair gives a new unknown. */
	public SizeFormula fold(SizeFormula other, LongBinaryOperator operator) {
		return (isConstant() && other.isConstant()) ? of(operator.applyAsLong(this.factor, other.factor))
				: opaque(other);
	}

	/** Returns a new unknown for the result of an operation that has no formula. */
	public SizeFormula opaque(SizeFormula other) {
		return (isFixed() && other.isFixed()) ? unknown() : varying();
	}

	/** Returns this length, along which an op combines elements, unless it has rows. */
	public SizeFormula requireFixed() {
		if (!isFixed()) {
			throw has(BatchExtent.Kind.VARYING) ? NotProvenException.unknown("takes a length that depends on the batch")
					: NotProvenException.acrossRows();
		}
		return this;
	}

	/** Throws if this length is known to be less than the needed one. */
	void requireRoom(SizeFormula needed) {
		if (needed.isConstant() && isConstant() && needed.factor > this.factor) {
			throw NotProvenException.misfit();
		}
	}

	/** Returns the length of two axes that an op needs to be equal, or throws. */
	public SizeFormula requireSame(SizeFormula other) {
		if (!Objects.equals(this.extent, other.extent)) {
			throw (isConstant() || other.isConstant())
					? new NotProvenException(Obstacle.Kind.COMBINES, "treats a row by its place in the batch")
					: NotProvenException.unknown("pairs the rows with an axis of unknown length");
		}
		if (!isFixed() && !equals(other)) {
			throw NotProvenException.unknown("pairs axes into which the rows were merged in different ways");
		}
		if (isConstant() && other.isConstant() && !equals(other)) {
			throw NotProvenException.misfit();
		}
		return other.isConstant() ? other : this;
	}

	/** Broadcasts two shapes. An axis of rows may meet only itself or a length of one. */
	public static List<SizeFormula> broadcast(List<SizeFormula> first, List<SizeFormula> second) {
		List<SizeFormula> dims = new ArrayList<>();
		for (int fromEnd = Math.max(first.size(), second.size()); fromEnd > 0; fromEnd--) {
			SizeFormula a = (fromEnd <= first.size()) ? first.get(first.size() - fromEnd) : ONE;
			SizeFormula b = (fromEnd <= second.size()) ? second.get(second.size() - fromEnd) : ONE;
			boolean eitherMayBeOne = a.isFixed() && b.isFixed() && !a.equals(b) && !a.isConstant() && !b.isConstant();
			dims.add((a.equals(ONE) || b.equals(ONE)) ? a.times(b) : (eitherMayBeOne ? unknown() : a.requireSame(b)));
		}
		return dims;
	}

}
