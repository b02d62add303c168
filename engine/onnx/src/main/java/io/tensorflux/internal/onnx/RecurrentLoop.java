package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Port;
import io.tensorflux.internal.onnx.LengthSources.Source;
import io.tensorflux.internal.onnx.RecurrentLayer.WhereMasked;
import io.tensorflux.internal.onnx.StepFormulas.Masked;
import io.tensorflux.internal.onnx.StepFormulas.State;
import io.tensorflux.internal.optimize.WorkingGraph;

import static io.tensorflux.internal.onnx.OpTranslation.refuseUnless;

/**
 * A loop that does nothing but run a {@link RecurrentCell} once for each step of a
 * sequence. Every op of its body and its condition must have a part in that, and every
 * value that it carries a role. The constructor refuses any other loop.
 */
final class RecurrentLoop implements StepFormulas.Surroundings {

	/** The lengths that must all be equal for the loop to be such a layer. */
	final Set<Source> rows = new LinkedHashSet<>();

	final Set<Source> steps = new LinkedHashSet<>();

	/** The outputs of {@link RecurrentLayer} that the loop's own results are. */
	final Map<String, Integer> states = new HashMap<>();

	/** The ops that stack its outputs. */
	final List<String> stacks = new ArrayList<>();

	final RecurrentCell cell;

	/** The tensors that it reads step by step, which have the steps first. */
	String input = "";

	String mask = "";

	WhereMasked whereMasked = WhereMasked.LAST_OUTPUT;

	/** Whether each step overwrites the one output that the loop collects. */
	boolean keepsOnlyLastOutput;

	private final WorkingGraph graph;

	private final NodeDef loop;

	private final LengthSources lengths;

	private final Map<String, String> variables;

	private final LoopFunction body;

	private final StepFormulas formulas;

	private final List<Integer> counters;

	private final Map<Integer, Polynomial> updates = new LinkedHashMap<>();

	private final int stateSlot;

	/** The map keeps the constants that were made for variables, by their handles. */
	RecurrentLoop(WorkingGraph graph, NodeDef loop, LengthSources lengths, Map<String, String> variables) {
		this.graph = graph;
		this.loop = loop;
		this.lengths = lengths;
		this.variables = variables;
		this.body = new LoopFunction(graph, loop, "body");
		this.formulas = new StepFormulas(graph, this.body, this);
		this.counters = this.body.slots().stream().filter(this::counts).toList();
		List<Integer> lists = new ArrayList<>();
		for (int slot : this.body.slots()) {
			if (this.body.is("TensorListSetItem", this.body.result(slot))) {
				lists.add(slot);
			}
			else if (!this.counters.contains(slot)) {
				StepFormulas.Rows next = this.formulas.read(this.body.result(slot));
				refuseUnless(next.width() == widthOfState(slot));
				this.updates.put(slot, next.formula());
			}
		}
		this.stateSlot = this.updates.keySet()
			.stream()
			.filter(slot -> OpTranslation.unlessRefused(() -> cellOf(slot)).isPresent())
			.findFirst()
			.orElseThrow(OpTranslation.UntranslatableException::new);
		this.cell = cellOf(this.stateSlot);
		refuseUnless(lists.size() <= 1);
		readStates(lists.isEmpty() ? update(this.stateSlot) : readOutputs(lists.get(0)));
		LoopFunction condition = new LoopFunction(graph, loop, "cond");
		readLimits(condition, condition.result(0));
		refuseUnless(this.body.isFullyRead() && condition.isFullyRead() && mayAgree(this.rows) && mayAgree(this.steps));
		readResults(lists);
	}

	/** Returns the first value of a state, or an empty name if that is zeros. */
	String initial(int output) {
		return this.states.entrySet()
			.stream()
			.filter(state -> state.getValue() == output)
			.map(state -> this.loop.getInput(Port.parse(state.getKey()).index()))
			.filter(first -> !isZeros(first))
			.findFirst()
			.orElse("");
	}

	@Override
	public long widthOfState(int slot) {
		return widthOf(this.loop.getInput(slot));
	}

	@Override
	public long readInput(String tensor) {
		this.input = sequenceOf(tensor, DataType.DT_FLOAT, this.input);
		return this.graph.shape(this.input).get(2);
	}

	@Override
	public void readMask(String tensor, long width) {
		boolean isTiled = this.body.is("Tile", tensor);
		refuseUnless(!isTiled || this.body.literal(this.body.input(tensor, 1))
			.map(times -> times.cast(DType.INT64).toLongArray())
			.filter(times -> times.length == 2 && times[0] == 1 && (times[1] == 1 || times[1] == width))
			.isPresent());
		this.mask = sequenceOf(isTiled ? this.body.input(tensor, 0) : tensor, DataType.DT_BOOL, this.mask);
		refuseUnless(this.graph.shape(this.mask).get(2) == 1);
	}

	@Override
	public long readZeros(String tensor) {
		refuseUnless(isZeros(tensor));
		return widthOf(tensor);
	}

	@Override
	public String valueOf(String handle) {
		refuseUnless(!LoopFunction.isInner(handle));
		return this.variables.computeIfAbsent(handle,
				absent -> this.graph.addValueOf(handle).orElseThrow(OpTranslation.UntranslatableException::new));
	}

	/** Tells whether a slot holds the number of steps that are done. */
	private boolean counts(int slot) {
		String next = this.body.result(slot);
		return this.body.is("Add|AddV2", next) && this.body.slotOf(this.body.input(next, 0)) == slot
				&& this.body.isNumber(this.body.input(next, 1), 1) && this.body.isNumber(this.loop.getInput(slot), 0)
				&& this.graph.type(this.loop.getInput(slot)) != DataType.DT_FLOAT;
	}

	private RecurrentCell cellOf(int slot) {
		return RecurrentCell.of(this.formulas, slot, fresh(slot));
	}

	private Polynomial update(int slot) {
		refuseUnless(this.updates.containsKey(slot));
		return Objects.requireNonNull(this.updates.get(slot));
	}

	/**
	 * Returns a state's next value at a step that counts. Any other step must keep it.
	 */
	private Polynomial fresh(int slot) {
		return this.mask.isEmpty() ? update(slot)
				: this.formulas.as(update(slot), Masked.class)
					.filter(masked -> masked.kept().equals(this.formulas.named(new State(slot))))
					.orElseThrow(OpTranslation.UntranslatableException::new)
					.fresh();
	}

	/** Any further slot may only carry the output to the next step. */
	private void readStates(Polynomial output) {
		Polynomial fresh = fresh(this.stateSlot);
		this.states.put(result(this.stateSlot), RecurrentLayer.STATE);
		this.cell.memory().forEach((slot, next) -> {
			refuseUnless(fresh(slot).equals(next));
			this.states.put(result(slot), RecurrentLayer.MEMORY);
		});
		List<Integer> further = this.updates.keySet()
			.stream()
			.filter(slot -> !this.states.containsKey(result(slot)))
			.toList();
		refuseUnless(
				further.stream().allMatch(slot -> update(slot).equals(output) && isZeros(this.loop.getInput(slot))));
		if (this.mask.isEmpty()) {
			refuseUnless(output.equals(fresh));
			return;
		}
		Predicate<Polynomial> keeps = kept -> output.equals(this.formulas.named(new Masked(fresh, kept)));
		if (keeps.test(Polynomial.of(0))) {
			this.whereMasked = WhereMasked.ZEROS;
		}
		else if (output.equals(update(this.stateSlot))) {
			this.whereMasked = WhereMasked.STATE;
		}
		else {
			refuseUnless(further.stream().map(State::new).map(this.formulas::named).anyMatch(keeps));
		}
	}

	/**
	 * Reads the list in which the loop collects its outputs, and returns their formula.
	 */
	private Polynomial readOutputs(int slot) {
		String written = this.body.result(slot);
		NodeDef list = this.graph.node(this.loop.getInput(slot));
		refuseUnless(this.body.slotOf(this.body.input(written, 0)) == slot && list.getOp().equals("TensorListReserve")
				&& Attrs.get(list, "element_dtype").getType() == DataType.DT_FLOAT);
		String place = this.body.input(written, 1);
		this.keepsOnlyLastOutput = this.body.isNumber(place, 0) && this.body.isNumber(list.getInput(1), 1);
		if (!this.keepsOnlyLastOutput) {
			refuseUnless(this.counters.contains(this.body.slotOf(place)));
			this.steps.addAll(this.lengths.ofSize(list.getInput(1), 0));
		}
		long width = widthOfState(this.stateSlot);
		readElementShape(list.getInput(0), width);
		for (String reader : this.graph.readers(this.loop.getName())) {
			NodeDef stack = this.graph.node(reader);
			if (stack.getInputList().contains(result(slot))) {
				long count = Attrs.get(stack, "num_elements").getI();
				refuseUnless(stack.getOp().equals("TensorListStack") && this.graph.isReplaceable(stack)
						&& Attrs.get(stack, "element_dtype").getType() == DataType.DT_FLOAT
						&& (count == -1 || this.body.isNumber(list.getInput(1), (double) count)));
				readElementShape(stack.getInput(1), width);
				this.stacks.add(WorkingGraph.output(stack));
			}
		}
		return this.formulas.read(this.body.input(written, 2)).formula();
	}

	/** The condition may only compare counters with the number of steps. */
	private void readLimits(LoopFunction condition, String test) {
		if (condition.is("LogicalAnd", test)) {
			readLimits(condition, condition.input(test, 0));
			readLimits(condition, condition.input(test, 1));
			return;
		}
		refuseUnless(condition.is("Less", test) && this.counters.contains(condition.slotOf(condition.input(test, 0))));
		String limit = condition.input(test, 1);
		Optional<Tensor> fixed = condition.literal(limit);
		refuseUnless(fixed.map(Tensor::shape).orElse(this.graph.shape(limit)).numDimensions() == 0);
		this.steps.addAll(fixed.map(value -> Set.of(Source.fixed(value.cast(DType.INT64).toLong())))
			.orElseGet(() -> this.lengths.ofSize(limit, 0)));
	}

	private void readResults(List<Integer> lists) {
		refuseUnless(this.graph.readers(this.loop.getName())
			.stream()
			.flatMap(reader -> this.graph.node(reader).getInputList().stream())
			.filter(read -> GraphBody.producer(read).equals(this.loop.getName()))
			.allMatch(
					read -> this.states.containsKey(read) || lists.stream().map(this::result).anyMatch(read::equals)));
	}

	/**
	 * Returns the tensor of which this is the current step. It must be the known one, if
	 * any.
	 */
	private String sequenceOf(String item, DataType type, String known) {
		refuseUnless(this.body.is("TensorListGetItem", item) && !LoopFunction.isInner(this.body.input(item, 0))
				&& this.counters.contains(this.body.slotOf(this.body.input(item, 1)))
				&& Attrs.get(this.body.node(item), "element_dtype").getType() == type);
		NodeDef list = this.graph.node(this.body.input(item, 0));
		refuseUnless(list.getOp().equals("TensorListFromTensor"));
		String sequence = list.getInput(0);
		Shape shape = this.graph.shape(sequence);
		refuseUnless(this.graph.type(sequence) == type && shape.numDimensions() == 3 && shape.get(2) > 0
				&& (known.isEmpty() || known.equals(sequence)));
		readElementShape(list.getInput(1), shape.get(2));
		readElementShape(this.body.input(item, 2), shape.get(2));
		this.steps.addAll(this.lengths.of(sequence, 0));
		this.rows.addAll(this.lengths.of(sequence, 1));
		return sequence;
	}

	/** The ops on lists fail if an element does not have the shape that they state. */
	private void readElementShape(String tensor, long width) {
		if (!this.body.isNumber(tensor, -1)) {
			long[] shape = this.body.literal(tensor)
				.map(value -> value.cast(DType.INT64).toLongArray())
				.orElse(new long[0]);
			refuseUnless(shape.length == 2 && (shape[1] == -1 || shape[1] == width));
			if (shape[0] != -1) {
				this.rows.add(Source.fixed(shape[0]));
			}
		}
	}

	private long widthOf(String matrix) {
		Shape shape = this.graph.shape(matrix);
		refuseUnless(this.graph.type(matrix) == DataType.DT_FLOAT && shape.numDimensions() == 2 && shape.get(1) > 0);
		this.rows.addAll(this.lengths.of(matrix, 0));
		return shape.get(1);
	}

	private boolean isZeros(String tensor) {
		NodeDef op = this.graph.node(tensor);
		return op.getOp().equals("ZerosLike") || this.graph.literal(op.getOp().equals("Fill") ? op.getInput(1) : tensor)
			.filter(value -> Arrays.stream(value.toDoubleArray()).allMatch(element -> element == 0))
			.isPresent();
	}

	private String result(int slot) {
		return this.loop.getName() + ":" + slot;
	}

	/**
	 * A fixed length beside an open one is a limit of the user's, which most calls would
	 * not meet.
	 */
	private static boolean mayAgree(Set<Source> lengths) {
		return lengths.stream().noneMatch(length -> length.isFixed() && (lengths.size() > 1 || length.number() < 1));
	}

}
