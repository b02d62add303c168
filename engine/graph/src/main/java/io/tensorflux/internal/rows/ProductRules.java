package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.OpTrait;

/** Matrix products and Einstein sums. No axis that they sum over may hold rows. */
final class ProductRules {

	private static final String ELLIPSIS = "...";

	private ProductRules() {
	}

	static void addTo(RuleTable table) {
		table.add("MatMul", op -> matrixProduct(op, "transpose_a", "transpose_b"));
		table.add(OpTrait.BATCHED_PRODUCT.names(), op -> matrixProduct(op, "adj_x", "adj_y"));
		table.add("Einsum", op -> einsum(op, Attrs.text(op.node, "equation")));
	}

	private static TensorFacts matrixProduct(OpFacts op, String firstFlag, String secondFlag) {
		return einsum(op,
				(op.flag(firstFlag) ? "...ki," : "...ik,") + (op.flag(secondFlag) ? "...jk" : "...kj") + "->...ij");
	}

	private static TensorFacts einsum(OpFacts op, String equation) {
		String[] sides = equation.replace(ELLIPSIS, ".").split("->", -1);
		String[] operands = sides[0].split(",", -1);
		Map<Character, SizeFormula> named = new HashMap<>();
		List<SizeFormula> unnamed = List.of();
		for (int input = 0; input < operands.length; input++) {
			String labels = operands[input];
			List<SizeFormula> dims = (op.peek(input).dims() == null && op.type().equals("MatMul"))
					? new ArrayList<>(List.of(SizeFormula.unknown(), SizeFormula.unknown())) : op.dims(input);
			int dots = labels.indexOf('.');
			if (dots >= 0) {
				List<SizeFormula> covered = dims.subList(dots, dots + dims.size() - labels.length() + 1);
				unnamed = SizeFormula.broadcast(unnamed, covered);
				covered.clear();
			}
			String letters = labels.replace(".", "");
			for (int axis = 0; axis < letters.length(); axis++) {
				char label = letters.charAt(axis);
				named.merge(label, (sides[1].indexOf(label) < 0) ? dims.get(axis).requireFixed() : dims.get(axis),
						SizeFormula::requireSame);
			}
		}
		List<SizeFormula> dims = new ArrayList<>();
		for (int axis = 0; axis < sides[1].length(); axis++) {
			char label = sides[1].charAt(axis);
			dims.addAll((label == '.') ? unnamed : List.of(Objects.requireNonNull(named.get(label))));
		}
		if (sides[1].indexOf('.') < 0) {
			unnamed.forEach(SizeFormula::requireFixed);
		}
		return op.computed(dims, IntStream.range(0, operands.length).toArray());
	}

}
