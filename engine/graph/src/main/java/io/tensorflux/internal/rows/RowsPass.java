package io.tensorflux.internal.rows;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;

import io.tensorflux.TensorSpec;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.OpPlace;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.rows.TensorFacts.Dependence;
import io.tensorflux.spi.RowProof;

/**
 * Proves that row i of each output depends only on row i of each input, so that calls may
 * be merged and split.
 * <p>
 * It runs the graph on descriptions of tensors ({@link TensorFacts}) in place of tensors.
 * A {@link RuleTable} says what each op does to them. An op without a rule, or with
 * inputs that its rule does not expect, gives a value that blocks the proof if an output
 * depends on it.
 * <p>
 * A batch may fail where its rows alone would not, since the scheduler then runs them
 * alone. What must never happen is that a batch succeeds with another answer.
 */
public final class RowsPass {

	private RowsPass() {
	}

	/**
	 * Judges a program for inputs of those shapes, whose first axes are the rows. Another
	 * length of -1 stands for any that all rows share.
	 */
	public static RowProof prove(Program program, List<TensorSpec> inputs, List<String> outputNames) {
		return prove(program, inputs, outputNames, false);
	}

	/**
	 * Is like {@link #prove}, for a caller that runs merged calls through
	 * {@link BatchChecks} if the proof has conditions.
	 */
	public static RowProof proveWithConditions(Program program, List<TensorSpec> inputs, List<String> outputNames) {
		// XLA drops assertions, and an op that is named after a function cannot be made
		// to call a copy of it.
		return prove(program, inputs, outputNames, !Effects.of(program).usesXla()
				&& program.reachableNodes().noneMatch(node -> program.library().containsKey(node.getOp())));
	}

	private static RowProof prove(Program program, List<TensorSpec> inputs, List<String> outputNames,
			boolean mayCheck) {
		for (TensorSpec input : inputs) {
			if (input.shape().isUnknown()) {
				return RowProof.unknown("the rank of the input '" + input.name() + "' is open");
			}
			if (input.shape().isScalar() || input.shape().get(0) >= 0) {
				return RowProof.mixed("the input " + input + " has no batch axis");
			}
		}
		Optional<String> writer = Effects.of(program).stateWriter();
		if (writer.isPresent()) {
			return RowProof.unknown("its op " + writer.get() + " changes state or draws random numbers");
		}
		if (inputs.isEmpty() || outputNames.isEmpty()) {
			return RowProof.mixed("it has no " + (inputs.isEmpty() ? "inputs" : "outputs"));
		}
		RowsInterpreter interpreter = new RowsInterpreter(program, mayCheck);
		// The further arguments of a trace, its variables and weights, are judged by
		// their placeholders.
		List<TensorFacts> outputs = interpreter.run(OpPlace.MAIN, program.main(),
				inputs.stream().map(input -> TensorFacts.rowsOf(input.shape().tail())).toList());
		return Stream
			.concat(IntStream.range(0, outputs.size()).mapToObj(i -> obstacle(outputs.get(i), outputNames.get(i))),
					Stream.of(interpreter.obstacle().map(Obstacle::toProof)))
			.flatMap(Optional::stream)
			.min(Comparator.comparing(RowProof::outcome))
			.orElseGet(() -> new RowProof(RowProof.Outcome.PROVEN,
					interpreter.conditions().isEmpty() ? "its graph keeps rows apart"
							: "its graph keeps rows apart, on a condition that each batch is checked for",
					outputs.stream().map(RowsPass::shape).toList(), interpreter.conditions()));
	}

	private static Optional<RowProof> obstacle(TensorFacts output, String name) {
		if (output.is(Dependence.ROWS) && output.startsWith(SizeFormula.ROWS)) {
			return Optional.empty();
		}
		List<SizeFormula> dims = output.dims();
		boolean mayFit = output.is(Dependence.ROWS) && dims != null && dims.get(0).has(BatchExtent.Kind.ROWS)
				&& !dims.get(0).symbols().isEmpty();
		String reason = "the output '" + name + "' " + (output.is(Dependence.ROW_NUMBER)
				? "holds the places of rows in the batch" : "does not have one row for each row of the inputs");
		return Optional.ofNullable(output.obstacle())
			.map(Obstacle::toProof)
			.or(() -> Optional.of(mayFit ? RowProof.unknown(reason) : RowProof.mixed(reason)));
	}

	private static Shape shape(TensorFacts output) {
		return Shape.of(Objects.requireNonNull(output.dims())
			.stream()
			.mapToLong(length -> length.isConstant() ? length.factor() : -1)
			.toArray());
	}

}
