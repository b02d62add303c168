package io.tensorflux.internal.rows;

import java.util.ArrayList;
import java.util.Comparator;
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
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.Effects;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpPlace;
import io.tensorflux.internal.graph.Port;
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

	private RowsPass(Program program, boolean mayCheck) {
		this.program = program;
		this.mayCheck = mayCheck;
		this.assertions = new AssertionWatch(program);
		this.controlFlow = new ControlFlowRules(this, this.assertions);
	}

	/**
	 * Judges a program for inputs of those shapes, whose first axes are the rows. Another
	 * length of -1 stands for any that all rows share. An input without a batch axis
	 * counts as a weight does, so the proof holds for rows that have one value for it.
	 */
	public static RowProof prove(Program program, List<TensorSpec> inputs, List<String> outputNames) {
		return new RowsPass(program, false).judge(inputs, outputNames);
	}

	/**
	 * Is like {@link #prove}, for a caller that runs merged calls through
	 * {@link BatchChecks} if the proof has conditions.
	 */
	public static RowProof proveWithConditions(Program program, List<TensorSpec> inputs, List<String> outputNames) {
		// XLA drops assertions, and an op that is named after a function cannot be made
		// to call a copy of it. Only calls of several parts are checked, and rows with a
		// shared input arrive as one part.
		boolean mayCheck = inputs.stream().noneMatch(RowsPass::isShared) && !Effects.of(program).usesXla()
				&& program.reachableNodes().noneMatch(node -> program.library().containsKey(node.getOp()));
		return new RowsPass(program, mayCheck).judge(inputs, outputNames);
	}

	/** Tells whether an input has no batch axis. */
	public static boolean isShared(TensorSpec input) {
		return !input.shape().isUnknown() && (input.shape().isScalar() || input.shape().get(0) >= 0);
	}

	private RowProof judge(List<TensorSpec> inputs, List<String> outputNames) {
		for (TensorSpec input : inputs) {
			if (input.shape().isUnknown()) {
				return RowProof.unknown("the rank of the input '" + input.name() + "' is open");
			}
			if (inputs.stream().allMatch(RowsPass::isShared)) {
				return RowProof.mixed("the input " + input + " has no batch axis");
			}
		}
		Optional<String> writer = Effects.of(this.program).stateWriter();
		if (writer.isPresent()) {
			return RowProof.unknown("its op " + writer.get() + " changes state or draws random numbers");
		}
		if (inputs.isEmpty() || outputNames.isEmpty()) {
			return RowProof.mixed("it has no " + (inputs.isEmpty() ? "inputs" : "outputs"));
		}
		// The further arguments of a trace, its variables and weights, are judged by
		// their placeholders.
		List<TensorFacts> outputs = run(OpPlace.MAIN, this.program.main(),
				inputs.stream()
					.map(input -> isShared(input) ? TensorFacts.fixed(SizeFormula.declared(input.shape()))
							: TensorFacts.rowsOf(input.shape().tail()))
					.toList());
		String proven = reasonOfProof(inputs)
				+ (this.conditions.isEmpty() ? "" : ", on a condition that each batch is checked for");
		Stream<RowProof> ofOutputs = IntStream.range(0, outputs.size())
			.filter(i -> !outputs.get(i).is(Dependence.ROWS) || !outputs.get(i).startsWith(SizeFormula.ROWS))
			.mapToObj(i -> whyNotRows(outputs.get(i), outputNames.get(i)));
		return Stream.concat(ofOutputs, Stream.ofNullable(this.assertions.first).map(Obstacle::toProof))
			.min(Comparator.comparing(RowProof::outcome))
			.orElseGet(() -> new RowProof(RowProof.Outcome.PROVEN, proven,
					outputs.stream().map(RowsPass::shape).toList(), Set.copyOf(this.conditions)));
	}

	/** Says what has been proven for these inputs. */
	public static String reasonOfProof(List<TensorSpec> inputs) {
		List<String> shared = inputs.stream().filter(RowsPass::isShared).map(TensorSpec::name).toList();
		return "its graph keeps rows apart"
				+ (shared.isEmpty() ? "" : ", and those with equal " + shared + " may share a batch");
	}

	private static RowProof whyNotRows(TensorFacts output, String name) {
		if (output.obstacle() != null) {
			return output.obstacle().toProof();
		}
		List<SizeFormula> dims = output.dims();
		boolean mayFit = output.is(Dependence.ROWS) && dims != null && dims.get(0).has(BatchExtent.Kind.ROWS)
				&& !dims.get(0).symbols().isEmpty();
		String reason = "the output '" + name + "' " + (output.is(Dependence.ROW_NUMBER)
				? "holds the places of rows in the batch" : "does not have one row for each row of the inputs");
		return mayFit ? RowProof.unknown(reason) : RowProof.mixed(reason);
	}

	private static Shape shape(TensorFacts output) {
		List<SizeFormula> dims = Objects.requireNonNull(output.dims());
		return Shape.of(dims.stream().mapToLong(length -> length.isConstant() ? length.factor() : -1).toArray());
	}

	List<TensorFacts> call(String function, List<TensorFacts> arguments) {
		GraphBody body = this.program.library().get(function);
		if (body == null || body.inputs().size() != arguments.size() || this.steps > MAX_STEPS) {
			throw NotProvenException.unknown("calls a function that cannot be followed");
		}
		return run(function, body, arguments);
	}

	private List<TensorFacts> run(String function, GraphBody body, List<TensorFacts> arguments) {
		Map<String, List<TensorFacts>> results = new HashMap<>();
		IntStream.range(0, arguments.size()).forEach(i -> results.put(body.inputs().get(i), List.of(arguments.get(i))));
		Function<String, TensorFacts> lookUp = tensor -> {
			Port port = Port.parse(tensor);
			List<TensorFacts> outputs = results.getOrDefault(port.op(), List.of());
			return (port.index() < outputs.size()) ? outputs.get(port.index()) : IN_CYCLE;
		};
		for (NodeDef node : body.ordered(GraphBody::dataInputs)) {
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
			this.assertions.assertion(op);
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
		if (op.withoutCheck != null) {
			if (!this.mayCheck) {
				throw op.withoutCheck;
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
		List<Obstacle> earlier = IntStream.range(0, op.inputs.size())
			.filter(input -> op.peek(input).obstacle() != null)
			.mapToObj(input -> Objects.requireNonNull(op.peek(input).obstacle()).after(op, input))
			.toList();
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
