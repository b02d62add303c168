package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.proto.DataType;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.onnx.RecurrentCell.Gate;
import io.tensorflux.internal.onnx.RecurrentCell.Kind;
import io.tensorflux.internal.onnx.RecurrentLayer.Direction;
import io.tensorflux.internal.onnx.RecurrentLayer.WhereMasked;
import io.tensorflux.internal.optimize.MagnitudeBounds;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * Translates a {@link RecurrentLayer}. ONNX knows no mask, but only a length for each
 * row. So the steps that count are moved to the front of their row, and the outputs are
 * moved back. That holds for any mask, and no masked step is computed.
 */
final class RecurrentRule {

	/**
	 * Nothing can stop an op once it runs. A call that would spend longer in this one
	 * fails before it, and goes to the saved graph, which checks its deadline in each
	 * step.
	 */
	private static final long MAX_NANOS = 250_000_000;

	/** These estimate the time of one step of one row, on one core. */
	private static final long WEIGHTS_IN_A_NANO = 20;

	private static final long NANOS_FOR_A_UNIT = 8;

	private static final long NANOS_FOR_A_STEP = 200;

	private final OpTranslation op;

	private final RecurrentLayer layer;

	private final boolean isMasked;

	/** The mask as integers, and the number of steps that count in each row. */
	private String counts = "";

	private String lengths = "";

	private RecurrentRule(OpTranslation op) {
		this.op = op;
		this.layer = RecurrentLayer.of(op.node);
		this.isMasked = !this.layer.mask().isEmpty();
	}

	static void addTo(OpRules rules) {
		rules.addWithOutputs(RecurrentLayer.OP, op -> new RecurrentRule(op).translate());
	}

	private List<String> translate() {
		List<Direction> directions = this.layer.directions();
		Direction first = directions.get(0);
		String steps = this.isMasked ? moveToFront(checkedSteps()) : checkedSteps();
		Map<String, Object> attributes = new TreeMap<>(Map.of("hidden_size", this.layer.units(), "direction",
				(directions.size() == 2) ? "bidirectional" : first.isBackward() ? "reverse" : "forward"));
		if (this.layer.kind() == Kind.GRU_RESET_AFTER) {
			attributes.put("linear_before_reset", 1);
		}
		List<Object> arguments = new ArrayList<>(List.of(attributes, this.op.transpose(steps, 1, 0, 2),
				weights(List.of(Gate::kernel)), weights(List.of(Gate::recurrent)),
				this.op.op("Squeeze", weights(List.of(Gate::bias, Gate::recurrentBias)), new long[] { 2 }),
				(this.isMasked && !takesEmptyRows()) ? this.op.op("Max", this.lengths, Tensor.scalar(1)) : this.lengths,
				initial(first.state())));
		boolean hasMemory = this.layer.kind() == Kind.LSTM;
		if (hasMemory) {
			arguments.add(initial(first.memory()));
		}
		List<String> results = this.op.ops(this.layer.kind().op(), hasMemory ? 3 : 2, arguments.toArray());
		Set<String> read = readOutputs();
		List<String> tensors = this.op.facts.graph.outputsOf(this.op.node);
		if (IntStream.range(0, directions.size())
			.noneMatch(side -> read.contains(tensors.get(side * RecurrentLayer.OUTPUTS + RecurrentLayer.SEQUENCE)))) {
			this.op.writer.omit(results.get(0));
		}
		ClosedGates.guard(this.op, this.layer, results.get(1), this.lengths);
		return IntStream.range(0, tensors.size())
			.mapToObj(i -> read.contains(tensors.get(i))
					? output(results, i / RecurrentLayer.OUTPUTS, i % RecurrentLayer.OUTPUTS) : "")
			.toList();
	}

	private Set<String> readOutputs() {
		WorkingGraph graph = this.op.facts.graph;
		return Stream
			.concat(graph.outputs.stream(),
					graph.readers(this.op.node.getName())
						.stream()
						.flatMap(reader -> graph.node(reader).getInputList().stream()))
			.collect(Collectors.toSet());
	}

	/** Returns the steps, which no op can read if they are too many or sizes disagree. */
	private String checkedSteps() {
		long units = this.layer.units();
		long width = this.op.shape(0).get(2);
		long gates = this.layer.directions().get(0).gates().size();
		long nanos = this.layer.directions().size()
				* (NANOS_FOR_A_STEP + units * (NANOS_FOR_A_UNIT + gates * (width + units) / WEIGHTS_IN_A_NANO));
		String steps = this.layer.sizesAgree().isEmpty() ? this.op.in(0)
				: this.op.onlyIf(in(this.layer.sizesAgree()), this.op.in(0), 3);
		// This is how onlyIf fails, but a quotient gives the index in one op less.
		String excess = this.op.op("Div", this.op.op("Size", steps), (MAX_NANOS / nanos + 1) * width);
		return this.op.op("Reshape", steps, this.op.op("Gather", Tensor.zeros(DType.INT64, 1, 3), excess));
	}

	/** TopK keeps equal values in their order. */
	private String moveToFront(String steps) {
		long length = this.op.shape(0).get(1);
		this.counts = this.op.cast(in(this.layer.mask()), DataType.DT_INT32);
		this.lengths = this.op.op("ReduceSum", this.counts, new long[] { 1, 2 }, Map.of("keepdims", 0));
		String order = this.op
			.ops("TopK", 2, this.counts, (length > 0) ? new long[] { length } : this.op.lengths(steps, 1, 2),
					Map.of("axis", 1))
			.get(1);
		return this.op.op("GatherND", steps, order, Map.of("batch_dims", 1));
	}

	/**
	 * Tells whether the op gives the right states for a row in which no step counts. Its
	 * LSTM and GRU give zeros. Otherwise such a row takes one step, which is ignored.
	 */
	private boolean takesEmptyRows() {
		return this.layer.startsFromZeros() && this.layer.kind() != Kind.RNN;
	}

	/**
	 * ONNX Runtime's sigmoid is exact only to 1e-7, so a closed gate would let some of a
	 * large state through.
	 */
	private String initial(String state) {
		if (state.isEmpty()) {
			return "";
		}
		String largest = this.op.op("ReduceMax", this.op.op("Abs", in(state)), Map.of("keepdims", 0));
		this.op.require(this.op.op("Less", largest, (float) MagnitudeBounds.MAX_OFFSET));
		return this.op.op("Unsqueeze", in(state), new long[] { 0 });
	}

	/**
	 * Lays out those blocks of all gates. ONNX Runtime computes this once, as it loads.
	 */
	private String weights(List<Function<Gate, WeightBlock>> roles) {
		Stream<String> sides = this.layer.directions().stream().map(direction -> {
			Stream<String> blocks = roles.stream()
				.flatMap(role -> direction.gates().stream().map(gate -> block(role.apply(gate))));
			return this.op.op("Unsqueeze", this.op.transpose(concat(blocks, 1), 1, 0), new long[] { 0 });
		});
		return concat(sides, 0);
	}

	private String block(WeightBlock block) {
		if (block.equals(WeightBlock.NONE)) {
			return this.op.op("Expand", 0f, new long[] { 1, this.layer.units() });
		}
		boolean isVector = this.op.facts.graph.shape(block.tensor()).numDimensions() == 1;
		return this.op.op("Slice",
				isVector ? this.op.op("Unsqueeze", in(block.tensor()), new long[] { 0 }) : in(block.tensor()),
				new long[] { block.row(), block.column() },
				new long[] { block.row() + block.rows(), block.column() + block.columns() });
	}

	private String concat(Stream<String> parts, int axis) {
		return this.op.op("Concat", Stream.concat(parts, Stream.of(Map.of("axis", axis))).toArray());
	}

	private String output(List<String> results, int side, int output) {
		Direction direction = this.layer.directions().get(side);
		if (output == RecurrentLayer.SEQUENCE) {
			String sequence = this.op.transpose(ofSide(results.get(0), 1, side), 1, 0, 2);
			return this.isMasked ? moveBack(sequence, direction) : sequence;
		}
		String last = ofSide(results.get((output == RecurrentLayer.MEMORY) ? 2 : 1), 0, side);
		if (!this.isMasked) {
			return last;
		}
		if (output == RecurrentLayer.LAST_OUTPUT && direction.whereMasked() == WhereMasked.ZEROS) {
			String counted = this.op.op("Gather", in(this.layer.mask()), direction.isBackward() ? 0 : -1,
					Map.of("axis", 1));
			return this.op.op("Where", counted, last, 0f);
		}
		String before = switch (output) {
			case RecurrentLayer.MEMORY -> direction.memory();
			case RecurrentLayer.STATE -> direction.state();
			default -> beforeFirstOutput(direction);
		};
		return takesEmptyRows() ? last : this.op.op("Where", this.op.op("Greater", lengthsIn(1), Tensor.scalar(0)),
				last, before.isEmpty() ? 0f : in(before));
	}

	/**
	 * Gives each step the output of the last one that counted, in the order of reading.
	 */
	private String moveBack(String sequence, Direction direction) {
		String earlier = this.op.op("CumSum", this.counts, 1, Map.of("exclusive", direction.isBackward() ? 1 : 0));
		String places = direction.isBackward() ? earlier : this.op.op("Sub", earlier, Tensor.scalar(1));
		String hasOutput = (direction.whereMasked() == WhereMasked.ZEROS) ? in(this.layer.mask())
				: direction.isBackward() ? this.op.op("Less", earlier, lengthsIn(1, 2))
						: this.op.op("Greater", earlier, Tensor.scalar(0));
		String before = beforeFirstOutput(direction);
		return this.op.op("Where", hasOutput,
				this.op.op("GatherND", sequence, this.op.cast(places, DataType.DT_INT64), Map.of("batch_dims", 1)),
				before.isEmpty() ? 0f : this.op.op("Unsqueeze", in(before), new long[] { 1 }));
	}

	private static String beforeFirstOutput(Direction direction) {
		return (direction.whereMasked() == WhereMasked.STATE) ? direction.state() : "";
	}

	/** Returns the lengths with those further axes. */
	private String lengthsIn(long... axes) {
		return this.op.op("Unsqueeze", this.lengths, axes);
	}

	private String ofSide(String value, int axis, int side) {
		return (this.layer.directions().size() == 1) ? this.op.op("Squeeze", value, new long[] { axis })
				: this.op.op("Gather", value, side, Map.of("axis", axis));
	}

	private String in(String tensor) {
		return this.op.in(this.op.node.getInputList().indexOf(tensor));
	}

}
