package io.tensorflux.internal.rows;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/**
 * What the pass knows about one tensor. A list of tensors counts as one tensor with a
 * further first axis, and a variable's handle as the variable.
 *
 * @param dims its shape, or null if even its rank is unknown
 * @param outer if a reshape has merged the rows' axis with others, the length of those
 * before it; otherwise one
 * @param content its elements, if it is a small tensor of integers
 * @param role its part in an idiom
 * @param layout the layout that the role belongs to
 * @param source the value that the role refers to
 * @param obstacle why an output that depends on it is not proven
 */
record TensorFacts(Dependence dependence, @Nullable List<SizeFormula> dims, SizeFormula outer,
		@Nullable List<SizeFormula> content, Role role, long layout, @Nullable TensorFacts source,
		@Nullable Obstacle obstacle) {

	static TensorFacts of(Dependence dependence, @Nullable List<SizeFormula> dims) {
		return new TensorFacts(dependence, dims, SizeFormula.ONE, null, Role.NONE, 0, null, null);
	}

	static TensorFacts fixed(@Nullable List<SizeFormula> dims) {
		return of(Dependence.FIXED, dims);
	}

	static TensorFacts rows(List<SizeFormula> dims, SizeFormula outer) {
		return new TensorFacts(Dependence.ROWS, dims, outer, null, Role.NONE, 0, null, null);
	}

	static TensorFacts rows(SizeFormula... dims) {
		return of(Dependence.ROWS, List.of(dims));
	}

	/** Returns a batch in which each row has that shape. */
	static TensorFacts rowsOf(Shape row) {
		Stream<SizeFormula> lengths = Arrays.stream(row.asArray()).mapToObj(SizeFormula::declared);
		return of(Dependence.ROWS, Stream.concat(Stream.of(SizeFormula.ROWS), lengths).toList());
	}

	/** Returns a part of an idiom that depends only on the sizes of the batch. */
	static TensorFacts idiom(Role role, long layout, SizeFormula... dims) {
		return of(Dependence.SIZES, List.of(dims)).as(role, layout, null);
	}

	static TensorFacts integers(List<SizeFormula> dims, List<SizeFormula> content) {
		return new TensorFacts(content.stream().allMatch(SizeFormula::isFixed) ? Dependence.FIXED : Dependence.SIZES,
				dims, SizeFormula.ONE, content, Role.NONE, 0, null, null);
	}

	static TensorFacts scalar(SizeFormula content) {
		return integers(List.of(), List.of(content));
	}

	static TensorFacts vector(List<SizeFormula> content) {
		return integers(List.of(SizeFormula.of(content.size())), content);
	}

	static TensorFacts blocked(Dependence dependence, Obstacle obstacle) {
		return new TensorFacts(dependence, null, SizeFormula.ONE, null, Role.NONE, 0, null, obstacle);
	}

	/**
	 * Returns the same description for another tensor. Only a tensor that is passed on
	 * unchanged keeps its object, which is how a loop tells what it does not change.
	 */
	TensorFacts copy() {
		return withDims(this.dims);
	}

	@SuppressWarnings("ReferenceEquality")
	boolean isSameTensor(TensorFacts other) {
		return this == other;
	}

	TensorFacts withDims(@Nullable List<SizeFormula> others) {
		return new TensorFacts(this.dependence, others, this.outer, this.content, this.role, this.layout, this.source,
				this.obstacle);
	}

	TensorFacts withDependence(Dependence other) {
		return new TensorFacts(other, this.dims, this.outer, this.content, this.role, this.layout, this.source,
				this.obstacle);
	}

	TensorFacts as(Role other) {
		return as(other, 0, null);
	}

	TensorFacts as(Role other, long ofLayout, @Nullable TensorFacts ofSource) {
		return new TensorFacts(this.dependence, this.dims, this.outer, this.content, other, ofLayout, ofSource,
				this.obstacle);
	}

	boolean is(Dependence other) {
		return this.dependence == other;
	}

	boolean is(Role other) {
		return this.role == other;
	}

	int rank() {
		return (this.dims != null) ? this.dims.size() : -1;
	}

	/** Returns its only element, if it has one and that is known. */
	@Nullable SizeFormula only() {
		return (this.content != null && this.content.size() == 1) ? this.content.get(0) : null;
	}

	boolean holds(SizeFormula element) {
		return element.equals(only());
	}

	boolean isFixedScalar() {
		return is(Dependence.FIXED) && rank() == 0;
	}

	boolean hasDims(SizeFormula... lengths) {
		return List.of(lengths).equals(this.dims);
	}

	boolean isScalar(SizeFormula element) {
		return rank() == 0 && holds(element);
	}

	/** Returns its elements. For a small fixed tensor, those may be unknown numbers. */
	@Nullable List<SizeFormula> elements() {
		if (this.content != null || this.dims == null || !is(Dependence.FIXED)) {
			return this.content;
		}
		SizeFormula count = SizeFormula.product(this.dims);
		return (count.isConstant() && count.factor() <= OpFacts.MAX_CONTENT)
				? Stream.generate(SizeFormula::unknown).limit(count.factor()).toList() : null;
	}

	/** Tells whether its first axis has exactly that length. */
	boolean startsWith(SizeFormula length) {
		return this.dims != null && !this.dims.isEmpty() && this.dims.get(0).equals(length);
	}

	/** What the elements of a tensor depend on. */
	enum Dependence {

		/** Nothing that differs between a row alone and a batch. */
		FIXED,

		/** One axis holds rows, and each part depends only on its own row. */
		ROWS,

		/** Like {@link #ROWS}, but each element is the number of its row. */
		ROW_NUMBER,

		/** The number of rows, or of their items, but no other data. */
		SIZES,

		/** In a loop over the rows: the present row alone. */
		ONE_ROW,

		/** Several rows, or something that the pass cannot follow. */
		MIXED

	}

}
