package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.TfException;
import io.tensorflux.internal.capi.ScratchGraph;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.rows.Value.Dependence;
import io.tensorflux.spi.RowProof;

/**
 * Runs function bodies on {@link Value}s, op by op, and follows calls into the functions
 * that they name.
 */
final class Interpreter {

	/**
	 * Loops within loops are run several times at each level, so the work needs a bound.
	 */
	private static final int MAX_STEPS = 2_000_000;

	/** The ops of TF 1's loops form cycles, and so never get their turn. */
	private static final Value IN_CYCLE = Value.blocked(Dependence.MIXED,
			RowProof.unknown("its op NextIteration belongs to a loop in the style of TF 1, which is not followed"));

	private final Program program;

	private final ControlFlow controlFlow = new ControlFlow(this);

	private @Nullable RowProof obstacle;

	private int steps;

	Interpreter(Program program) {
		this.program = program;
	}

	/** Returns what blocks the proof apart from the outputs. */
	Optional<RowProof> obstacle() {
		return Optional.ofNullable(this.obstacle);
	}

	List<Value> call(String function, List<Value> arguments) {
		GraphBody body = this.program.library().get(function);
		if (body == null || body.inputs().size() != arguments.size() || this.steps > MAX_STEPS) {
			throw NotProvenException.unknown("calls a function that cannot be followed");
		}
		return run(body, arguments);
	}

	List<Value> run(GraphBody body, List<Value> arguments) {
		Map<String, List<Value>> results = new HashMap<>();
		IntStream.range(0, arguments.size()).forEach(i -> results.put(body.inputs().get(i), List.of(arguments.get(i))));
		Function<String, Value> lookUp = tensor -> {
			ScratchGraph.Port port = ScratchGraph.Port.parse(tensor);
			List<Value> outputs = results.getOrDefault(port.op(), List.of());
			return (port.index() < outputs.size()) ? outputs.get(port.index()) : IN_CYCLE;
		};
		for (NodeDef node : body.inDataOrder()) {
			if (!results.containsKey(node.getName())) {
				this.steps++;
				results.put(node.getName(),
						evaluate(new Step(node, GraphBody.dataInputs(node).stream().map(lookUp).toList())));
			}
		}
		return body.outputs().stream().map(lookUp).toList();
	}

	private List<Value> evaluate(Step step) {
		GraphBody callee = this.program.library().get(step.node.getOp());
		int count = (callee != null) ? callee.outputs().size() : step.outputTypes.size();
		if (step.node.getOp().equals("Assert")) {
			checkAssertion(step);
		}
		List<Value> known = List.of();
		NotProvenException failure = NotProvenException.unknown("is not known to keep rows apart");
		// Within one row, any op will do, since none has effects.
		if (!dependsOnOneRow(step)) {
			try {
				known = (callee != null) ? call(step.node.getOp(), step.inputs) : Objects
					.requireNonNullElseGet(this.controlFlow.apply(step), () -> RuleTable.INSTANCE.apply(step));
			}
			catch (NotProvenException refused) {
				failure = refused;
			}
			catch (IndexOutOfBoundsException | NoSuchElementException | IllegalArgumentException | TfException misfit) {
				failure = NotProvenException.unknown("has inputs whose shapes do not fit it");
			}
		}
		List<Value> outputs = new ArrayList<>();
		for (int output = 0; output < count; output++) {
			outputs.add(withRecordedShape(step, output,
					(output < known.size()) ? known.get(output) : withoutRule(step, failure)));
		}
		return outputs;
	}

	private static boolean dependsOnOneRow(Step step) {
		return step.inputs.stream().anyMatch(input -> input.is(Dependence.ONE_ROW))
				&& step.inputs.stream().allMatch(input -> input.is(Dependence.ONE_ROW) || input.is(Dependence.FIXED));
	}

	/** Whatever an op does, its outputs depend on no more than its inputs do. */
	private static Value withoutRule(Step step, NotProvenException failure) {
		List<Value> varying = step.inputs.stream().filter(input -> !input.is(Dependence.FIXED)).toList();
		if (varying.isEmpty() || dependsOnOneRow(step)) {
			return Value.of(varying.isEmpty() ? Dependence.FIXED : Dependence.ONE_ROW, null);
		}
		boolean onlySizes = varying.stream()
			.allMatch(input -> input.is(Dependence.SIZES) || input.is(Dependence.ROW_NUMBER) || input.is(Role.LENGTHS));
		RowProof own = failure.blame(step.node);
		// The first op that went wrong gets the blame.
		return Value.blocked(onlySizes ? Dependence.SIZES : Dependence.MIXED,
				varying.stream()
					.map(Value::obstacle)
					.filter(Objects::nonNull)
					.min(Comparator.comparing(RowProof::outcome))
					.orElse(own));
	}

	/** The exporter's own shape inference often knows lengths that the rules do not. */
	private static Value withRecordedShape(Step step, int output, Value value) {
		List<Size> recorded = step.recordedDims(output);
		boolean isHandle = output >= step.outputTypes.size() || step.outputTypes.get(output) == DataType.DT_RESOURCE
				|| step.outputTypes.get(output) == DataType.DT_VARIANT;
		if (recorded == null || isHandle || value.obstacle() != null) {
			return value;
		}
		List<Size> dims = value.dims();
		if (dims == null) {
			return value.withDims(recorded);
		}
		if (dims.size() != recorded.size()) {
			return withoutRule(step, NotProvenException.unknown("gives another rank than its rule expects"));
		}
		List<Size> refined = IntStream.range(0, dims.size())
			.mapToObj(axis -> (dims.get(axis).isFixed() && !dims.get(axis).isConstant()
					&& recorded.get(axis).isConstant()) ? recorded.get(axis) : dims.get(axis))
			.toList();
		return refined.equals(dims) ? value : value.withDims(refined);
	}

	/**
	 * A row that an assertion refuses alone must not pass among others. Assertions on
	 * sizes alone are let through: they are the checks that TensorFlow's own ragged and
	 * sparse code makes on itself.
	 */
	private void checkAssertion(Step step) {
		Value condition = step.peek(0);
		if (condition.is(Dependence.MIXED) && !condition.is(Role.FOR_ALL_ROWS) && this.obstacle == null) {
			this.obstacle = NotProvenException.unknown("checks something about all rows together").blame(step.node);
		}
	}

}
