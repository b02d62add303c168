package io.tensorflux.internal.onnx;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.onnx.LengthSources.Source;
import io.tensorflux.internal.optimize.Rewrite;
import io.tensorflux.internal.optimize.WorkingGraph;
import io.tensorflux.internal.support.Shapes;

/**
 * Replaces each {@link RecurrentLoop} with one op, and then joins the two directions of a
 * layer. Sizes that cannot be proven to agree are compared in each call.
 */
final class RecurrentPass {

	/** Two masks or sequences are the same if they are so within this many ops. */
	private static final int MAX_DEPTH = 4;

	private final WorkingGraph graph;

	private final LengthSources lengths;

	private final Map<String, String> variables = new HashMap<>();

	private RecurrentPass(WorkingGraph graph) {
		this.graph = graph;
		this.lengths = new LengthSources(graph);
	}

	/** It needs a graph whose control inputs and known sizes are gone, and leaves one. */
	static void apply(WorkingGraph graph) {
		if (graph.nodes().values().stream().noneMatch(OpTrait.LOOP::matches)) {
			return;
		}
		RecurrentPass pass = new RecurrentPass(graph);
		graph.rewriteEach(Set.of(OpTrait.LOOP.names().split(" ")),
				loop -> OpTranslation.unlessRefused(() -> new RecurrentLoop(graph, loop, pass.lengths, pass.variables))
					.ifPresent(found -> pass.replace(loop.getName() + "/fused", found)));
		ControlInputPass.apply(graph);
		graph.rewriteEach(Set.of(RecurrentLayer.OP), pass::joinDirections);
		KnownSizesPass.apply(graph);
	}

	private void replace(String name, RecurrentLoop loop) {
		SequenceView input = new SequenceView(loop.input, true, false).origin(this.graph);
		boolean isBackward = input.isReversed();
		String mask = loop.mask.isEmpty() ? "" : new SequenceView(loop.mask, true, false).origin(this.graph)
			.layOut(this.graph, name + "/mask", false, isBackward);
		RecurrentLayer layer = new RecurrentLayer(loop.cell.kind(),
				input.layOut(this.graph, name + "/input", false, isBackward), mask,
				compare(name + "/sizes", List.of(loop.rows, loop.steps)),
				List.of(new RecurrentLayer.Direction(isBackward, loop.whereMasked, loop.initial(RecurrentLayer.STATE),
						loop.initial(RecurrentLayer.MEMORY), loop.cell.gates())));
		List<String> outputs = layer.addTo(this.graph, name, fixed(loop.rows), fixed(loop.steps));
		String last = outputs.get(RecurrentLayer.LAST_OUTPUT);
		Map<String, String> replacements = new HashMap<>();
		loop.states.forEach((state, output) -> replacements.put(state, outputs.get(output)));
		String collected = loop.keepsOnlyLastOutput ? this.graph.add(name + "/output", "ExpandDims",
				Attrs.map("T", DataType.DT_FLOAT, "Tdim", DataType.DT_INT32),
				Shape.of(fixed(loop.rows), 1, layer.units()), last, this.graph.add(name + "/axis", Tensor.scalar(1)))
				: outputs.get(RecurrentLayer.SEQUENCE);
		SequenceView sequence = new SequenceView(collected, false, isBackward && !loop.keepsOnlyLastOutput);
		loop.stacks.forEach(stack -> replaceViews(new SequenceView(stack, true, false), sequence, last, replacements));
		this.graph.targets.addAll(this.lengths.mayFail);
		this.graph.redirect(replacements);
		this.graph.count(Rewrite.FUSED_LOOP);
	}

	/**
	 * Makes each layout of the outputs straight from the op's, so that reversals cancel,
	 * and so that a layer of which only the last step is read keeps no others.
	 */
	private void replaceViews(SequenceView view, SequenceView sequence, String last, Map<String, String> replacements) {
		String same = sequence.layOut(this.graph, GraphBody.producer(view.tensor()), view.hasStepsFirst(),
				view.isReversed());
		Shape shape = this.graph.shape(same);
		replacements.put(view.tensor(), same);
		for (String name : List.copyOf(this.graph.readers(view.tensor()))) {
			NodeDef reader = this.graph.node(name);
			String result = WorkingGraph.output(reader);
			if (!this.graph.isReplaceable(reader)) {
				continue;
			}
			if (reader.getOp().equals("EnsureShape")
					&& Shapes.covers(Shapes.fromProto(Attrs.get(reader, "shape").getShape()), shape)) {
				replaceViews(view.at(result), sequence, last, replacements);
			}
			else if (takesLastStep(reader, view, shape)) {
				replacements.put(result, last);
			}
			else {
				view.across(this.graph, reader)
					.ifPresent(next -> replaceViews(next.at(result), sequence, last, replacements));
			}
		}
	}

	private boolean takesLastStep(NodeDef op, SequenceView view, Shape shape) {
		List<Cut.Range> last = new ArrayList<>(Arrays.stream(shape.asArray()).mapToObj(Cut.Range::whole).toList());
		last.set(view.stepAxis(), new Cut.Range(Math.max(-1, shape.get(view.stepAxis()) - 1), 1, true));
		return op.getOp().equals("StridedSlice") && !view.isReversed()
				&& OpTranslation
					.unlessRefused(() -> Cut.of(op, 0, shape, input -> this.graph.literal(op.getInput(input))))
					.equals(Optional.of(new Cut(last)));
	}

	/**
	 * Returns whether the lengths of each group are equal, or no name if they always are.
	 */
	private String compare(String name, List<Set<Source>> groups) {
		Optional<String> all = groups.stream()
			.flatMap(group -> group.stream()
				.skip(1)
				.map(other -> this.graph.add(name, "Equal", Attrs.map("T", DataType.DT_INT64), Shape.scalar(),
						length(name, group.iterator().next()), length(name, other))))
			.reduce((left, right) -> this.graph.add(name, "LogicalAnd", Map.of(), Shape.scalar(), left, right));
		return all.orElse("");
	}

	private String length(String name, Source open) {
		String shape = this.graph.add(name, "Shape",
				Attrs.map("T", this.graph.type(open.tensor()), "out_type", DataType.DT_INT64),
				Shape.of(this.graph.shape(open.tensor()).numDimensions()), open.tensor());
		return this.graph.add(name, "Gather", Attrs.map("Tparams", DataType.DT_INT64, "Tindices", DataType.DT_INT64),
				Shape.scalar(), shape, this.graph.add(name, Tensor.scalar(open.number())));
	}

	private static long fixed(Set<Source> lengths) {
		return lengths.stream().filter(Source::isFixed).mapToLong(Source::number).findFirst().orElse(-1);
	}

	/** Two ops that read nothing but the same tensors cannot depend on each other. */
	private void joinDirections(NodeDef op) {
		RecurrentLayer forward = RecurrentLayer.of(op);
		if (!mayJoin(op, false)) {
			return;
		}
		for (NodeDef other : this.graph.inRunningOrder()) {
			if (other.getOp().equals(RecurrentLayer.OP) && mayJoin(other, true)) {
				RecurrentLayer backward = RecurrentLayer.of(other);
				if (forward.kind() == backward.kind() && forward.units() == backward.units()
						&& isSame(forward.steps(), backward.steps(), MAX_DEPTH)
						&& isSame(forward.mask(), backward.mask(), MAX_DEPTH)) {
					join(op, other, new RecurrentLayer(forward.kind(), forward.steps(), forward.mask(), "",
							List.of(forward.directions().get(0), backward.directions().get(0))));
					return;
				}
			}
		}
	}

	private void join(NodeDef forward, NodeDef backward, RecurrentLayer both) {
		Shape shape = this.graph.shape(WorkingGraph.output(forward));
		Iterator<String> outputs = both.addTo(this.graph, forward.getName() + "_both_ways", shape.get(0), shape.get(1))
			.iterator();
		Map<String, String> replacements = new HashMap<>();
		Stream.of(forward, backward)
			.flatMap(op -> this.graph.outputsOf(op).stream())
			.forEach(output -> replacements.put(output, outputs.next()));
		this.graph.redirect(replacements);
	}

	/** An op that has been joined already has no readers. */
	private boolean mayJoin(NodeDef op, boolean backward) {
		RecurrentLayer layer = RecurrentLayer.of(op);
		return layer.directions().size() == 1 && layer.directions().get(0).isBackward() == backward
				&& layer.startsFromZeros() && layer.sizesAgree().isEmpty()
				&& !this.graph.readers(op.getName()).isEmpty();
	}

	/** Each direction of a Keras layer lays out its own copy of the mask. */
	private boolean isSame(String one, String other, int depth) {
		if (one.equals(other) || one.isEmpty() || other.isEmpty() || depth == 0) {
			return one.equals(other);
		}
		NodeDef first = this.graph.node(one);
		NodeDef second = this.graph.node(other);
		if (this.graph.isSource(first)) {
			return this.graph.literal(one).isPresent() && this.graph.literal(one).equals(this.graph.literal(other));
		}
		return OpTrait.REARRANGES.matches(first) && first.getOp().equals(second.getOp())
				&& first.getAttrMap().equals(second.getAttrMap()) && first.getInputCount() == second.getInputCount()
				&& IntStream.range(0, first.getInputCount())
					.allMatch(i -> isSame(first.getInput(i), second.getInput(i), depth - 1));
	}

}
