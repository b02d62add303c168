package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.LongStream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.onnx.RecurrentCell.Gate;
import io.tensorflux.internal.optimize.FusedBounds;
import io.tensorflux.internal.optimize.WorkingGraph;

/**
 * What the fused op for a recurrent layer computes. Its sequences have the rows first and
 * the steps second, in their given order whichever way they are read. An empty name
 * stands for a tensor that the layer lacks.
 *
 * @param mask booleans of width one, which tell the steps that count
 * @param sizesAgree a boolean without which the call must fail before the layer runs
 * @param directions one, or a forward and then a backward one, which start from zeros
 */
record RecurrentLayer(RecurrentCell.Kind kind, String steps, String mask, String sizesAgree,
		List<Direction> directions) {

	static final String OP = "Recurrent";

	/** The outputs that the op has for each direction, in this order. */
	static final int SEQUENCE = 0;

	static final int LAST_OUTPUT = 1;

	static final int STATE = 2;

	static final int MEMORY = 3;

	static final int OUTPUTS = 4;

	/** Reads what {@link #addTo} has written. */
	static RecurrentLayer of(NodeDef op) {
		Iterator<Long> numbers = Attrs.integers(op, "layout").iterator();
		Supplier<String> tensor = () -> {
			int input = numbers.next().intValue();
			return (input < 0) ? "" : op.getInput(input);
		};
		Supplier<WeightBlock> block = () -> new WeightBlock(tensor.get(), numbers.next(), numbers.next(),
				numbers.next(), numbers.next());
		List<Direction> directions = new ArrayList<>();
		RecurrentLayer layer = new RecurrentLayer(RecurrentCell.Kind.valueOf(Attrs.text(op, "kind")), tensor.get(),
				tensor.get(), tensor.get(), directions);
		for (String whereMasked : Attrs.texts(op, "where_masked")) {
			directions
				.add(new Direction(numbers.next() == 1, WhereMasked.valueOf(whereMasked), tensor.get(), tensor.get(),
						LongStream.range(0, numbers.next())
							.mapToObj(gate -> new Gate(block.get(), block.get(), block.get(), block.get()))
							.toList()));
		}
		return layer;
	}

	/** Adds the op, and returns its outputs. An open length is -1. */
	List<String> addTo(WorkingGraph graph, String name, long rows, long length) {
		List<String> inputs = new ArrayList<>();
		List<Long> layout = new ArrayList<>();
		Consumer<String> tensor = input -> {
			if (!input.isEmpty() && !inputs.contains(input)) {
				inputs.add(input);
			}
			layout.add((long) inputs.indexOf(input));
		};
		List.of(this.steps, this.mask, this.sizesAgree).forEach(tensor);
		List<Shape> shapes = new ArrayList<>();
		for (Direction direction : this.directions) {
			layout.add(direction.isBackward ? 1L : 0L);
			List.of(direction.state, direction.memory).forEach(tensor);
			layout.add((long) direction.gates.size());
			direction.gates.stream().flatMap(gate -> gate.blocks().stream()).forEach(block -> {
				tensor.accept(block.tensor());
				layout.addAll(List.of(block.row(), block.rows(), block.column(), block.columns()));
			});
			shapes.add(Shape.of(rows, length, units()));
			shapes.addAll(Collections.nCopies(OUTPUTS - 1, Shape.of(rows, units())));
		}
		// No state grows by more than one in a step, but a given one may come out as it
		// is.
		FusedBounds bounds = new FusedBounds(FusedBounds.SMALL_INPUTS, Integer.MAX_VALUE, startsFromZeros() ? 0 : 1);
		return graph.addFused(name, OP,
				Attrs.map("kind", this.kind.name(), "layout", layout, "where_masked",
						this.directions.stream().map(direction -> direction.whereMasked.name()).toList()),
				bounds, inputs, shapes);
	}

	long units() {
		return this.directions.get(0).gates.get(0).kernel().columns();
	}

	boolean startsFromZeros() {
		return this.directions.stream().allMatch(direction -> direction.state.isEmpty() && direction.memory.isEmpty());
	}

	/** What the output is at a step that does not count. */
	enum WhereMasked {

		ZEROS,

		/** That of the last step that counted, or zeros before the first. */
		LAST_OUTPUT,

		/** The same, but the initial state before the first. */
		STATE

	}

	/**
	 * One pass over the steps.
	 *
	 * @param state the initial output, which is zeros if there is none
	 * @param memory an LSTM's other initial state
	 */
	record Direction(boolean isBackward, WhereMasked whereMasked, String state, String memory, List<Gate> gates) {
	}

}
