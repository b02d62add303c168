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
import io.tensorflux.internal.rows.Value.Dependence;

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
	private static final Value IN_CYCLE = Value.blocked(Dependence.MIXED, new Obstacle(Obstacle.Kind.UNKNOWN,
			"its op NextIteration belongs to a loop in the style of TF 1, which is not followed"));

	private final Program program;

	private final boolean mayCheck;

	private final Refusals refusals;

	private final ControlFlow controlFlow;

	private final Set<String> conditions = new TreeSet<>();

	private int steps;

	Interpreter(Program program, boolean mayCheck) {
		this.program = program;
		this.mayCheck = mayCheck;
		this.refusals = new Refusals(program);
		this.controlFlow = new ControlFlow(this, this.refusals);
	}

	/** Returns what blocks the proof apart from the outputs. */
	Optional<Obstacle> obstacle() {
		return Optional.ofNullable(this.refusals.first);
	}

	/** Returns the places of the ops whose rules need a check. */
	Set<String> conditions() {
		return Set.copyOf(this.conditions);
	}

	List<Value> call(String function, List<Value> arguments) {
		GraphBody body = this.program.library().get(function);
		if (body == null || body.inputs().size() != arguments.size() || this.steps > MAX_STEPS) {
			throw NotProvenException.unknown("calls a function that cannot be followed");
		}
		return run(function, body, arguments);
	}

	List<Value> run(String function, GraphBody body, List<Value> arguments) {
		Map<String, List<Value>> results = new HashMap<>();
		IntStream.range(0, arguments.size()).forEach(i -> results.put(body.inputs().get(i), List.of(arguments.get(i))));
		Function<String, Value> lookUp = tensor -> {
			Port port = Port.parse(tensor);
			List<Value> outputs = results.getOrDefault(port.op(), List.of());
			return (port.index() < outputs.size()) ? outputs.get(port.index()) : IN_CYCLE;
		};
		for (NodeDef node : body.inDataOrder()) {
			if (!results.containsKey(node.getName())) {
				this.steps++;
				results.put(node.getName(),
						evaluate(function, new Step(node, GraphBody.dataInputs(node).stream().map(lookUp).toList())));
			}
		}
		this.refusals.awaited(body, results);
		return body.outputs().stream().map(lookUp).toList();
	}

	private List<Value> evaluate(String function, Step step) {
		GraphBody callee = this.program.library().get(step.type());
		int count = (callee != null) ? callee.outputs().size() : step.outputTypes.size();
		if (step.type().equals("Assert")) {
			this.refusals.assertion(step, this.controlFlow.isCertainToRun());
		}
		List<Value> known = List.of();
		NotProvenException failure = NotProvenException.unknown("is not known to keep rows apart");
		// Within one row, any op will do, since none has effects.
		if (!dependsOnOneRow(step)) {
			try {
				known = (callee != null) ? call(step.type(), step.inputs)
						: Objects.requireNonNullElseGet(this.controlFlow.apply(step), () -> applyRule(function, step));
			}
			catch (NotProvenException refused) {
				failure = refused;
			}
			catch (IndexOutOfBoundsException | NoSuchElementException | IllegalArgumentException | TfException misfit) {
				failure = NotProvenException.misfit();
			}
		}
		List<Value> outputs = new ArrayList<>();
		for (int output = 0; output < count; output++) {
			Value value = (output < known.size()) ? known.get(output) : withoutRule(step, failure);
			// A rule may describe several outputs by one object.
			boolean passedOn = step.inputs.stream().anyMatch(value::isSameTensor);
			outputs.add(withRecordedShape(step, output, passedOn ? value : value.copy()));
		}
		return outputs;
	}

	private List<Value> applyRule(String function, Step step) {
		List<Value> outputs = RuleTable.INSTANCE.apply(step);
		NotProvenException withoutCheck = step.withoutCheck;
		if (withoutCheck != null) {
			if (!this.mayCheck) {
				throw withoutCheck;
			}
			this.conditions.add(new OpPlace(function, step.node.getName()).toString());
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
		List<Obstacle> earlier = new ArrayList<>();
		for (int input = 0; input < step.inputs.size(); input++) {
			Obstacle obstacle = step.peek(input).obstacle();
			if (obstacle != null) {
				earlier.add(obstacle.after(step, input));
			}
		}
		// The first op that went wrong gets the blame.
		return Value.blocked(onlySizes ? Dependence.SIZES : Dependence.MIXED,
				Obstacle.strongest(earlier).orElseGet(() -> failure.blame(step.node)));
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

}
