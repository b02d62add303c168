package io.tensorflux.internal.rows;

import java.util.List;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

/**
 * What the pass knows about one tensor. A list of tensors counts as one tensor with a
 * further first axis, and a variable's handle as the variable.
 *
 * @param dependence what its elements depend on
 * @param dims its shape, or null if even its rank is unknown
 * @param outer if a reshape has merged the rows' axis with others, the length of those
 * before it; otherwise one
 * @param content its elements, if it is a small tensor of integers
 * @param role its part in an idiom
 * @param layout the layout that the role belongs to
 * @param source the value that the role refers to
 * @param obstacle why an output that depends on it is not proven
 */
record Value(Dependence dependence, @Nullable List<Size> dims, Size outer, @Nullable List<Size> content, Role role,
		long layout, @Nullable Value source, @Nullable Obstacle obstacle) {

	static Value of(Dependence dependence, @Nullable List<Size> dims) {
		return new Value(dependence, dims, Size.ONE, null, Role.NONE, 0, null, null);
	}

	static Value fixed(@Nullable List<Size> dims) {
		return of(Dependence.FIXED, dims);
	}

	static Value rows(List<Size> dims, Size outer) {
		return new Value(Dependence.ROWS, dims, outer, null, Role.NONE, 0, null, null);
	}

	static Value rows(Size... dims) {
		return of(Dependence.ROWS, List.of(dims));
	}

	/** Returns a part of an idiom that depends only on the sizes of the batch. */
	static Value idiom(Role role, long layout, Size... dims) {
		return of(Dependence.SIZES, List.of(dims)).as(role, layout, null);
	}

	static Value integers(List<Size> dims, List<Size> content) {
		return new Value(content.stream().allMatch(Size::isFixed) ? Dependence.FIXED : Dependence.SIZES, dims, Size.ONE,
				content, Role.NONE, 0, null, null);
	}

	static Value scalar(Size content) {
		return integers(List.of(), List.of(content));
	}

	static Value vector(List<Size> content) {
		return integers(List.of(Size.of(content.size())), content);
	}

	static Value blocked(Dependence dependence, Obstacle obstacle) {
		return new Value(dependence, null, Size.ONE, null, Role.NONE, 0, null, obstacle);
	}

	/**
	 * Returns the same description for another tensor. Only a tensor that is passed on
	 * unchanged keeps its object, which is how a loop tells what it does not change.
	 */
	Value copy() {
		return withDims(this.dims);
	}

	@SuppressWarnings("ReferenceEquality")
	boolean isSameTensor(Value other) {
		return this == other;
	}

	Value withDims(@Nullable List<Size> others) {
		return new Value(this.dependence, others, this.outer, this.content, this.role, this.layout, this.source,
				this.obstacle);
	}

	Value withDependence(Dependence other) {
		return new Value(other, this.dims, this.outer, this.content, this.role, this.layout, this.source,
				this.obstacle);
	}

	Value as(Role other) {
		return as(other, 0, null);
	}

	Value as(Role other, long ofLayout, @Nullable Value ofSource) {
		return new Value(this.dependence, this.dims, this.outer, this.content, other, ofLayout, ofSource,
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
	@Nullable Size only() {
		return (this.content != null && this.content.size() == 1) ? this.content.get(0) : null;
	}

	boolean holds(Size element) {
		return element.equals(only());
	}

	boolean isScalar(Size element) {
		return rank() == 0 && holds(element);
	}

	/** Returns its elements. For a small fixed tensor, those may be unknown numbers. */
	@Nullable List<Size> elements() {
		if (this.content != null || this.dims == null || !is(Dependence.FIXED)) {
			return this.content;
		}
		Size count = Size.product(this.dims);
		return (count.isConstant() && count.factor() <= Step.MAX_CONTENT)
				? Stream.generate(Size::unknown).limit(count.factor()).toList() : null;
	}

	/**
	 * Tells whether it is cut into rows along its first axis, which has exactly that
	 * length.
	 */
	boolean startsWith(Size length) {
		return this.dims != null && !this.dims.isEmpty() && this.dims.get(0).equals(length);
	}

	/** What the elements of a tensor depend on. */
	enum Dependence {

		/** Nothing that differs between a row alone and a batch. */
		FIXED,

		/**
		 * Exactly one axis holds rows, and each part of it depends on its own row alone.
		 */
		ROWS,

		/**
		 * It is shaped like {@link #ROWS}, and each element is its row's number in the
		 * batch.
		 */
		ROW_NUMBER,

		/** The number of rows, or of their items, but no other data. */
		SIZES,

		/** In a loop over the rows: the present row alone. */
		ONE_ROW,

		/** Several rows, or something that the pass cannot follow. */
		MIXED

	}

}
