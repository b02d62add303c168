package io.tensorflux.internal.onnxfile;

import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.rows.SizeFormula;
import io.tensorflux.spi.RowProof;

/**
 * What the proof knows about one value. It holds rows if the length of one of its axes
 * depends on the batch. Each element then depends on its own row alone.
 *
 * @param dims its shape, or null if it is the same for all rows and its rank is unknown
 * @param outer if a reshape has merged the rows' axis with others, the length of those
 * before it; otherwise one
 * @param content its elements, if it is small and made of constants and lengths
 * @param isFractional whether such elements may be other than whole numbers
 * @param obstacle why an output that depends on it is not proven
 */
record OnnxValue(@Nullable List<SizeFormula> dims, SizeFormula outer, @Nullable List<SizeFormula> content,
		boolean isFractional, @Nullable RowProof obstacle) {

	/** Is the same for a row alone and in a batch, which is all that is known. */
	static final OnnxValue FIXED = new OnnxValue(null, SizeFormula.ONE, null, true, null);

	static OnnxValue of(List<SizeFormula> dims, SizeFormula outer) {
		return new OnnxValue(dims, outer, null, true, null);
	}

	static OnnxValue of(OnnxConstant constant) {
		List<SizeFormula> dims = constant.getDimsList().stream().map(SizeFormula::of).toList();
		List<Long> integers = OnnxMessages.smallIntegers(constant);
		List<Float> floats = OnnxMessages.smallFloats(constant);
		if (floats != null) {
			return small(dims,
					floats.stream()
						.map(value -> (value == (float) value.intValue()) ? SizeFormula.of(value.intValue())
								: SizeFormula.unknown())
						.toList(),
					true);
		}
		return (integers != null) ? small(dims, integers.stream().map(SizeFormula::of).toList(), false)
				: (constant.getDataType() == 0) ? FIXED : of(dims, SizeFormula.ONE);
	}

	static OnnxValue small(List<SizeFormula> dims, List<SizeFormula> content, boolean isFractional) {
		return new OnnxValue(dims, SizeFormula.ONE, content, isFractional, null);
	}

	static OnnxValue vector(List<SizeFormula> content, boolean isFractional) {
		return small(List.of(SizeFormula.of(content.size())), content, isFractional);
	}

	static OnnxValue blocked(RowProof obstacle) {
		return new OnnxValue(null, SizeFormula.ONE, null, true, obstacle);
	}

	boolean holdsRows() {
		return this.dims != null && !this.dims.stream().allMatch(SizeFormula::isFixed);
	}

	/** Tells whether its elements depend on the number of rows. */
	boolean countsRows() {
		return this.content != null && !this.content.stream().allMatch(SizeFormula::isFixed);
	}

	boolean isFixed() {
		return this.obstacle == null && !holdsRows() && !countsRows();
	}

	/**
	 * Returns the elements of a small value without rows. They may be unknown numbers.
	 */
	@Nullable List<SizeFormula> elements() {
		if (this.content != null || this.dims == null) {
			return this.content;
		}
		SizeFormula count = SizeFormula.product(this.dims);
		return (!holdsRows() && count.isConstant() && count.factor() >= 0
				&& count.factor() <= OnnxMessages.MAX_SMALL_SIZE)
						? Stream.generate(SizeFormula::unknown).limit(count.factor()).toList() : null;
	}

}
