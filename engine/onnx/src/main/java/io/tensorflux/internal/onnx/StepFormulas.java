package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.optimize.WorkingGraph;

import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/**
 * Reads the floats of one step of a loop as polynomials of {@link Part parts}. A slice of
 * a product becomes the product with a slice of its weights. So a cell has the same
 * formulas whether it multiplies once for all gates or once for each. Anything else is
 * refused.
 */
final class StepFormulas {

	private static final int MAX_TERMS = 8;

	private final WorkingGraph graph;

	private final LoopFunction body;

	private final Surroundings loop;

	/** A part's name is its place here. */
	private final List<Part> parts = new ArrayList<>();

	private final Map<String, Rows> known = new HashMap<>();

	StepFormulas(WorkingGraph graph, LoopFunction body, Surroundings loop) {
		this.graph = graph;
		this.body = body;
		this.loop = loop;
	}

	Rows read(String tensor) {
		Rows rows = this.known.get(tensor);
		if (rows == null) {
			rows = follow(tensor);
			this.known.put(tensor, rows);
		}
		return rows;
	}

	Polynomial named(Part part) {
		if (!this.parts.contains(part)) {
			this.parts.add(part);
		}
		return Polynomial.named(String.valueOf(this.parts.indexOf(part)));
	}

	/** Returns the parts of that type which occur in a formula. */
	<T extends Part> List<T> partsOf(Polynomial formula, Class<T> type) {
		return formula.names()
			.stream()
			.map(name -> this.parts.get(Integer.parseInt(name)))
			.filter(type::isInstance)
			.map(type::cast)
			.toList();
	}

	/** Returns the part of that type which is the whole formula, if there is one. */
	<T extends Part> Optional<T> as(Polynomial formula, Class<T> type) {
		return partsOf(formula, type).stream().filter(part -> named(part).equals(formula)).findFirst();
	}

	private Rows follow(String tensor) {
		int slot = this.body.slotOf(tensor);
		if (slot >= 0) {
			return new Rows(named(new State(slot)), this.loop.widthOfState(slot));
		}
		refuseUnless(LoopFunction.isInner(tensor));
		NodeDef op = this.body.node(tensor);
		if (Cut.isMadeBy(op)) {
			return cut(tensor);
		}
		return switch (op.getOp()) {
			case "TensorListGetItem" -> new Rows(named(new Input()), this.loop.readInput(tensor));
			case "Sigmoid", "Tanh" -> operand(tensor, 0).map(sum -> named(new Squashed(op.getOp(), sum)));
			case "OnesLike" -> operand(tensor, 0).map(any -> Polynomial.of(1));
			case "MatMul" -> product(tensor);
			case "SelectV2" -> masked(tensor);
			case "Add", "AddV2", "BiasAdd", "Sub", "Mul" -> arithmetic(tensor);
			default -> throw new OpTranslation.UntranslatableException();
		};
	}

	private Rows operand(String tensor, int input) {
		return read(this.body.input(tensor, input));
	}

	private Rows product(String tensor) {
		NodeDef op = this.body.node(tensor);
		Rows left = operand(tensor, 0);
		Weights right = weights(this.body.input(tensor, 1));
		refuseUnless(!Attrs.get(op, "transpose_a").getB() && !Attrs.get(op, "transpose_b").getB() && right.isMatrix
				&& right.block.rows() == left.width);
		return new Rows(named(new Product(left.formula, right.block)), right.block.columns());
	}

	private Rows masked(String tensor) {
		Rows fresh = operand(tensor, 1);
		this.loop.readMask(this.body.input(tensor, 0), fresh.width);
		String other = this.body.input(tensor, 2);
		Rows kept = this.body.is("ZerosLike", other) ? operand(other, 0).map(any -> Polynomial.of(0))
				: LoopFunction.isInner(other) ? read(other) : new Rows(Polynomial.of(0), this.loop.readZeros(other));
		refuseUnless(kept.width == fresh.width);
		return fresh.map(formula -> named(new Masked(formula, kept.formula)));
	}

	private Rows arithmetic(String tensor) {
		String type = this.body.node(tensor).getOp();
		List<String> inputs = List.of(this.body.input(tensor, 0), this.body.input(tensor, 1));
		int main = isConstant(inputs.get(0)) ? 1 : 0;
		Rows rows = read(inputs.get(main));
		refuseUnless(!type.equals("BiasAdd") || (main == 0 && !weights(inputs.get(1)).isMatrix));
		Polynomial other = beside(inputs.get(1 - main), rows.width);
		Polynomial left = (main == 0) ? rows.formula : other;
		Polynomial right = (main == 0) ? other : rows.formula;
		boolean multiplies = type.equals("Mul");
		Polynomial result = multiplies ? left.times(right) : left.plus(type.equals("Sub") ? right.times(-1) : right);
		// Terms that cancel here would leave their rounding behind in floats.
		int terms = multiplies ? left.terms().size() * right.terms().size()
				: left.terms().size() + right.terms().size();
		refuseUnless(result.terms().size() == terms && terms <= MAX_TERMS);
		return new Rows(result, rows.width);
	}

	/** Reads what is combined with each row of that width. */
	private Polynomial beside(String tensor, long width) {
		if (this.body.isNumber(tensor, 1)) {
			return Polynomial.of(1);
		}
		if (isConstant(tensor)) {
			WeightBlock bias = weights(tensor).block;
			refuseUnless(bias.rows() == 1 && bias.columns() == width);
			return named(new Bias(bias));
		}
		refuseUnless(read(tensor).width == width);
		return read(tensor).formula;
	}

	private boolean isConstant(String tensor) {
		NodeDef op = this.body.node(tensor);
		return !LoopFunction.isInner(tensor) || this.body.is("Const|ReadVariableOp", tensor)
				|| (Cut.isMadeBy(op) && isConstant(this.body.input(tensor, Cut.sourceOf(op))));
	}

	private Rows cut(String tensor) {
		Rows source = operand(tensor, Cut.sourceOf(this.body.node(tensor)));
		List<Cut.Range> ranges = rangesOf(tensor, Shape.of(-1, source.width));
		Cut.Range columns = ranges.get(1);
		refuseUnless(ranges.get(0).equals(Cut.Range.whole(-1)) && !columns.isDropped());
		Polynomial whole = Polynomial.of(0);
		Polynomial part = Polynomial.of(0);
		for (Product product : partsOf(source.formula, Product.class)) {
			whole = whole.plus(named(product));
			part = part.plus(named(new Product(product.left, product.weights.columns(columns))));
		}
		for (Bias bias : partsOf(source.formula, Bias.class)) {
			whole = whole.plus(named(bias));
			part = part.plus(named(new Bias(bias.weights.columns(columns))));
		}
		refuseUnless(whole.equals(source.formula));
		return new Rows(part, columns.length());
	}

	private Weights weights(String tensor) {
		NodeDef op = this.body.node(tensor);
		if (Cut.isMadeBy(op)) {
			Weights source = weights(this.body.input(tensor, Cut.sourceOf(op)));
			WeightBlock block = source.block;
			List<Cut.Range> ranges = rangesOf(tensor,
					source.isMatrix ? Shape.of(block.rows(), block.columns()) : Shape.of(block.columns()));
			Cut.Range columns = ranges.get(ranges.size() - 1);
			refuseUnless(!columns.isDropped());
			return new Weights((source.isMatrix ? block.rows(ranges.get(0)) : block).columns(columns),
					source.isMatrix && !ranges.get(0).isDropped());
		}
		String constant = this.body.is("ReadVariableOp", tensor) ? this.loop.valueOf(this.body.input(tensor, 0))
				: tensor;
		Shape shape = this.graph.shape(constant);
		int rank = shape.numDimensions();
		refuseUnless(this.graph.constant(constant).filter(value -> value.type() == DataType.DT_FLOAT).isPresent()
				&& (rank == 1 || rank == 2) && shape.size() > 0);
		return new Weights(new WeightBlock(constant, 0, (rank == 2) ? shape.get(0) : 1, 0, shape.get(rank - 1)),
				rank == 2);
	}

	private List<Cut.Range> rangesOf(String tensor, Shape source) {
		return Cut
			.of(this.body.node(tensor), Port.parse(tensor).index(), source,
					input -> this.body.literal(this.body.input(tensor, input)))
			.ranges();
	}

	/** What a step takes from its loop. Each method refuses a tensor that is not that. */
	interface Surroundings {

		long widthOfState(int slot);

		/** Takes a tensor as this step of the one sequence, and returns its width. */
		long readInput(String tensor);

		/** Takes a tensor as this step of the one mask, for values of that width. */
		void readMask(String tensor, long width);

		/** Takes an outer tensor as zeros for each row, and returns its width. */
		long readZeros(String tensor);

		/** Returns the constant behind a variable's handle. */
		String valueOf(String handle);

	}

	/** A matrix with one row for each row of the call. */
	record Rows(Polynomial formula, long width) {

		Rows map(UnaryOperator<Polynomial> change) {
			return new Rows(change.apply(this.formula), this.width);
		}

	}

	/** A value in a formula that is no sum or elementwise product of others. */
	sealed interface Part {

	}

	record Input() implements Part {
	}

	record State(int slot) implements Part {
	}

	record Product(Polynomial left, WeightBlock weights) implements Part {
	}

	record Bias(WeightBlock weights) implements Part {
	}

	/** A sigmoid or a tanh. */
	record Squashed(String op, Polynomial argument) implements Part {
	}

	/** The fresh value in rows where this step counts, and the kept one elsewhere. */
	record Masked(Polynomial fresh, Polynomial kept) implements Part {
	}

	private record Weights(WeightBlock block, boolean isMatrix) {
	}

}
