package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpPlace;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.rows.TensorFacts.Dependence;

/** Runs functions on {@link TensorFacts} in place of tensors, op by op. */
final class RowsInterpreter {

	/** Bounds the work, since nested loops are run several times at each level. */
	private static final int MAX_STEPS = 2_000_000;

	/** What a TF 1 loop gives. Its ops form a cycle, so they are never evaluated. */
	private static final TensorFacts IN_CYCLE = TensorFacts.blocked(Dependence.MIXED,
			new Obstacle(Obstacle.Kind.UNKNOWN,
					"its op NextIteration belongs to a loop in the style of TF 1, which is not followed"));

	private final Program program;

	private final boolean mayCheck;

	private final AssertionWatch assertions;

	private final ControlFlowRules controlFlow;

	private final Set<String> conditions = new TreeSet<>();

	private int steps;

	RowsInterpreter(Program program, boolean mayCheck) {
		this.program = program;
		this.mayCheck = mayCheck;
		this.assertions = new AssertionWatch(program);
		this.controlFlow = new ControlFlowRules(this, this.assertions);
	}

	/** Returns what blocks the proof apart from the outputs. */
	Optional<Obstacle> obstacle() {
		return Optional.ofNullable(this.assertions.first);
	}

	/** Returns the places of the ops whose rules need a check. */
	Set<String> conditions() {
		return Set.copyOf(this.conditions);
	}

	List<TensorFacts> call(String function, List<TensorFacts> arguments) {
		GraphBody body = this.program.library().get(function);
		if (body == null || body.inputs().size() != arguments.size() || this.steps > MAX_STEPS) {
			throw NotProvenException.unknown("calls a function that cannot be followed");
		}
		return run(function, body, arguments);
	}

	List<TensorFacts> run(String function, GraphBody body, List<TensorFacts> arguments) {
		Map<String, List<TensorFacts>> results = new HashMap<>();
		IntStream.range(0, arguments.size()).forEach(i -> results.put(body.inputs().get(i), List.of(arguments.get(i))));
		Function<String, TensorFacts> lookUp = tensor -> {
			Port port = Port.parse(tensor);
			List<TensorFacts> outputs = results.getOrDefault(port.op(), List.of());
			return (port.index() < outputs.size()) ? outputs.get(port.index()) : IN_CYCLE;
		};
		for (NodeDef node : body.inDataOrder()) {
			if (!results.containsKey(node.getName())) {
				this.steps++;
				results.put(node.getName(), evaluate(function,
						new OpFacts(node, GraphBody.dataInputs(node).stream().map(lookUp).toList())));
			}
		}
		this.assertions.awaited(body, results);
		return body.outputs().stream().map(lookUp).toList();
	}

	private List<TensorFacts> evaluate(String function, OpFacts op) {
		GraphBody callee = this.program.library().get(op.type());
		int count = (callee != null) ? callee.outputs().size() : op.outputTypes.size();
		if (op.type().equals("Assert")) {
			this.assertions.assertion(op, this.controlFlow.isCertainToRun());
		}
		List<TensorFacts> known = List.of();
		NotProvenException failure = NotProvenException.unknown("is not known to keep rows apart");
		// Within one row, any op will do, since none has effects.
		if (!dependsOnOneRow(op)) {
			try {
				known = (callee != null) ? call(op.type(), op.inputs)
						: Objects.requireNonNullElseGet(this.controlFlow.apply(op), () -> applyRule(function, op));
			}
			catch (NotProvenException refused) {
				failure = refused;
			}
			catch (IndexOutOfBoundsException | NoSuchElementException | IllegalArgumentException | TfException misfit) {
				failure = NotProvenException.misfit();
			}
		}
		List<TensorFacts> outputs = new ArrayList<>();
		for (int output = 0; output < count; output++) {
			TensorFacts value = (output < known.size()) ? known.get(output) : withoutRule(op, failure);
			// A rule may describe several outputs by one object.
			boolean passedOn = op.inputs.stream().anyMatch(value::isSameTensor);
			outputs.add(withRecordedShape(op, output, passedOn ? value : value.copy()));
		}
		return outputs;
	}

	private List<TensorFacts> applyRule(String function, OpFacts op) {
		List<TensorFacts> outputs = RuleTable.INSTANCE.apply(op);
		NotProvenException withoutCheck = op.withoutCheck;
		if (withoutCheck != null) {
			if (!this.mayCheck) {
				throw withoutCheck;
			}
			this.conditions.add(new OpPlace(function, op.node.getName()).toString());
		}
		return outputs;
	}

	private static boolean dependsOnOneRow(OpFacts op) {
		return op.inputs.stream().anyMatch(input -> input.is(Dependence.ONE_ROW))
				&& op.inputs.stream().allMatch(input -> input.is(Dependence.ONE_ROW) || input.is(Dependence.FIXED));
	}

	/** Describes an output by what the inputs depend on, which holds for any op. */
	private static TensorFacts withoutRule(OpFacts op, NotProvenException failure) {
		List<TensorFacts> varying = op.inputs.stream().filter(input -> !input.is(Dependence.FIXED)).toList();
		if (varying.isEmpty() || dependsOnOneRow(op)) {
			return TensorFacts.of(varying.isEmpty() ? Dependence.FIXED : Dependence.ONE_ROW, null);
		}
		boolean onlySizes = varying.stream()
			.allMatch(input -> input.is(Dependence.SIZES) || input.is(Dependence.ROW_NUMBER) || input.is(Role.LENGTHS));
		List<Obstacle> earlier = new ArrayList<>();
		for (int input = 0; input < op.inputs.size(); input++) {
			Obstacle obstacle = op.peek(input).obstacle();
			if (obstacle != null) {
				earlier.add(obstacle.after(op, input));
			}
		}
		// The first op that went wrong gets the blame.
		return TensorFacts.blocked(onlySizes ? Dependence.SIZES : Dependence.MIXED,
				Obstacle.strongest(earlier).orElseGet(() -> failure.blame(op.node)));
	}

	/** The exporter's own shape inference often knows lengths that the rules do not. */
	private static TensorFacts withRecordedShape(OpFacts op, int output, TensorFacts value) {
		List<SizeFormula> recorded = op.recordedDims(output);
		boolean isHandle = output >= op.outputTypes.size() || op.outputTypes.get(output) == DataType.DT_RESOURCE
				|| op.outputTypes.get(output) == DataType.DT_VARIANT;
		if (recorded == null || isHandle || value.obstacle() != null) {
			return value;
		}
		List<SizeFormula> dims = value.dims();
		if (dims == null) {
			return value.withDims(recorded);
		}
		if (dims.size() != recorded.size()) {
			return withoutRule(op, NotProvenException.unknown("gives another rank than its rule expects"));
		}
		List<SizeFormula> refined = IntStream.range(0, dims.size())
			.mapToObj(axis -> (dims.get(axis).isFixed() && !dims.get(axis).isConstant()
					&& recorded.get(axis).isConstant()) ? recorded.get(axis) : dims.get(axis))
			.toList();
		return refined.equals(dims) ? value : value.withDims(refined);
	}

}
