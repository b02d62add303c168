package io.tensorflux.internal.onnxfile;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;

import io.tensorflux.internal.onnx.proto.OnnxNode;
import io.tensorflux.internal.rows.NotProvenException;
import io.tensorflux.internal.rows.SizeFormula;

/**
 * One op with what is known about its inputs, as a rule of the proof sees it. The rule
 * must read each input that depends on the batch, or else the proof ends here.
 */
final class OnnxStep {

	final OnnxNode node;

	final long opset;

	private final List<OnnxValue> inputs;

	private final BitSet read = new BitSet();

	OnnxStep(OnnxNode node, long opset, List<OnnxValue> inputs) {
		this.node = node;
		this.opset = opset;
		this.inputs = inputs;
	}

	static NotProvenException notFollowed() {
		return NotProvenException.unknown("is used in a way that is not known to keep rows apart");
	}

	static void require(boolean condition) {
		if (!condition) {
			throw notFollowed();
		}
	}

	int count() {
		return this.inputs.size();
	}

	boolean has(int input) {
		return !OnnxMessages.input(this.node, input).isEmpty();
	}

	/** Looks at an input, which does not count as reading it. */
	OnnxValue peek(int input) {
		require(has(input));
		return this.inputs.get(input);
	}

	/** Returns a copy of the shape of an input whose elements are used as data. */
	List<SizeFormula> dims(int input) {
		if (peek(input).countsRows()) {
			throw NotProvenException.unknown("uses the size of the batch as a number");
		}
		return shapeOf(input);
	}

	/** Returns a copy of the shape of an input whose elements are not used. */
	List<SizeFormula> shapeOf(int input) {
		List<SizeFormula> dims = peek(input).dims();
		if (dims == null) {
			throw NotProvenException.unknown("takes a tensor whose rank is not known");
		}
		this.read.set(input);
		return new ArrayList<>(dims);
	}

	/** Returns the shape of an input that must not hold rows, such as a weight. */
	List<SizeFormula> fixedDims(int input) {
		require(!peek(input).holdsRows());
		return dims(input);
	}

	/** Returns the elements of an input that holds sizes. */
	List<SizeFormula> sizes(int input) {
		List<SizeFormula> elements = peek(input).elements();
		if (elements == null) {
			throw NotProvenException.unknown("takes sizes that are not known beforehand");
		}
		this.read.set(input);
		return elements;
	}

	/**
	 * Returns constants that older opsets give as an attribute, and newer ones as an
	 * input.
	 */
	List<Long> constants(String attribute, int input) {
		if (!has(input)) {
			return OnnxMessages.integers(this.node, attribute);
		}
		List<SizeFormula> elements = sizes(input);
		require(elements.stream().allMatch(SizeFormula::isConstant));
		return elements.stream().map(SizeFormula::factor).toList();
	}

	/** Tells whether those inputs are all small and hold no rows. */
	boolean areSmall(int count) {
		return IntStream.range(0, count).allMatch(input -> peek(input).elements() != null);
	}

	boolean isFractional(int count) {
		return IntStream.range(0, count).anyMatch(input -> peek(input).isFractional());
	}

	long integer(String attribute, long fallback) {
		return OnnxMessages.integer(this.node, attribute, fallback);
	}

	int axis(long fallback, int rank) {
		return index(integer("axis", fallback), rank);
	}

	static int index(long axis, int rank) {
		require(axis >= -rank && axis < rank);
		return (int) ((axis < 0) ? axis + rank : axis);
	}

	/** Returns a result in which the rows lie as they do in the inputs. */
	OnnxValue result(List<SizeFormula> dims) {
		List<SizeFormula> layouts = this.inputs.stream()
			.filter(OnnxValue::holdsRows)
			.map(OnnxValue::outer)
			.distinct()
			.toList();
		OnnxValue result = OnnxValue.of(dims, layouts.isEmpty() ? SizeFormula.ONE : layouts.get(0));
		require(layouts.size() <= 1 && (layouts.isEmpty() || result.holdsRows()));
		return result;
	}

	/**
	 * Throws unless the rule has accounted for its inputs, and the rows are on one axis.
	 */
	void check(List<OnnxValue> results) {
		require(IntStream.range(0, count())
			.allMatch(input -> this.read.get(input) || this.inputs.get(input).isFixed()));
		for (OnnxValue result : results) {
			List<SizeFormula> varying = Objects.requireNonNullElse(result.dims(), List.<SizeFormula>of())
				.stream()
				.filter(dim -> !dim.isFixed())
				.toList();
			if (varying.size() > 1) {
				throw NotProvenException.unknown("pairs rows with each other");
			}
			require(varying.stream().allMatch(SizeFormula::holdsRows));
		}
	}

}
