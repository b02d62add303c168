package io.tensorflux.internal.importing;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.trace.CodeBlock;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/**
 * Records an imported {@code If}, {@code Case} or {@code While} as the recorder's own
 * branch or loop.
 */
record ImportedControlFlow(Program program, String prefix, NodeDef node) {

	List<Output<?>> record(Ops tf, List<Output<?>> inputs) {
		if (OpTrait.LOOP.matches(this.node)) {
			return loop(tf, inputs);
		}
		List<Output<?>> arguments = inputs.subList(1, inputs.size());
		if (this.node.getOp().endsWith("Case")) {
			return choice(tf, inputs.get(0), 0, functions("branches"), arguments);
		}
		return Recorder.of(tf)
			.cond(tf, truth(tf, inputs.get(0)), branch(functions("then_branch").get(0), arguments),
					branch(functions("else_branch").get(0), arguments));
	}

	/** An index that is out of range takes the last branch, as in TensorFlow. */
	private List<Output<?>> choice(Ops tf, Output<?> index, int first, List<GraphBody> branches,
			List<Output<?>> arguments) {
		CodeBlock taken = branch(branches.get(first), arguments);
		if (first == branches.size() - 1) {
			return taken.apply(tf, List.of());
		}
		return Recorder.of(tf)
			.cond(tf, OpRequest.of(tf, "Equal", index, tf.constant(first)).first(), taken,
					(inner, none) -> choice(inner, index, first + 1, branches, arguments));
	}

	private CodeBlock branch(GraphBody body, List<Output<?>> arguments) {
		return (tf, none) -> call(tf, body, arguments);
	}

	/**
	 * Python carries everything that a loop reads as one of its values. The values that
	 * never change are captured instead.
	 */
	private List<Output<?>> loop(Ops tf, List<Output<?>> inputs) {
		GraphBody condition = functions("cond").get(0);
		GraphBody step = functions("body").get(0);
		Map<String, NodeDef> nodes = GraphBody.byName(step.nodes());
		List<Integer> changing = IntStream.range(0, inputs.size())
			.filter(i -> !GraphBody.source(nodes, step.outputs().get(i)).equals(step.inputs().get(i) + ":0"))
			.boxed()
			.toList();
		UnaryOperator<List<Output<?>>> select = all -> changing.stream().<Output<?>>map(all::get).toList();
		UnaryOperator<List<Output<?>>> complete = carried -> IntStream.range(0, inputs.size())
			.<Output<?>>mapToObj(i -> changing.contains(i) ? carried.get(changing.indexOf(i)) : inputs.get(i))
			.toList();
		return complete.apply(Recorder.of(tf)
			.limitedLoop(tf, select.apply(inputs),
					(inner, carried) -> List.of(truth(inner, call(inner, condition, complete.apply(carried)).get(0))),
					(inner, carried) -> select.apply(call(inner, step, complete.apply(carried))), -1,
					Attrs.map("parallel_iterations", this.node.getAttrOrDefault("parallel_iterations", Attrs.of(10)))));
	}

	/**
	 * Records a function with only the shapes that Python knew. More exact shapes could
	 * make a branch invalid that exists to guard against them.
	 */
	private List<Output<?>> call(Ops tf, GraphBody body, List<Output<?>> arguments) {
		Map<String, NodeDef> nodes = GraphBody.byName(body.nodes());
		List<Output<?>> widened = IntStream.range(0, arguments.size()).<Output<?>>mapToObj(i -> {
			NodeDef parameter = GraphBody.find(nodes, body.inputs().get(i));
			Shape recorded = GraphBody.shape(parameter, 0);
			boolean plain = DType.find(parameter.getAttrOrThrow("dtype").getType()).isPresent();
			return (plain && !recorded.isUnknown()) ? Recorder.of(tf).withShape(tf, arguments.get(i), recorded)
					: arguments.get(i);
		}).toList();
		return Importer.run(tf, this.program, this.prefix, body, widened);
	}

	private List<GraphBody> functions(String attribute) {
		return Attrs.functions(this.node.getAttrOrThrow(attribute))
			.stream()
			.map(name -> Objects.requireNonNull(this.program.library().get(name)))
			.toList();
	}

	private static Output<?> truth(Ops tf, Output<?> value) {
		return (value.dataType() == DataType.DT_BOOL && RecordedOp.shapeOf(value).isScalar()) ? value
				: OpRequest.of(tf, "ToBool", value).first();
	}

}
