package io.tensorflux.internal.trace;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import org.tensorflow.Output;
import org.tensorflow.op.Ops;
import org.tensorflow.proto.DataType;

import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.Effect;
import io.tensorflux.internal.graph.GraphEditor;
import io.tensorflux.internal.graph.Program;

/**
 * Marks a call of compiled code in an eager scope. Its gradient replays the trace op by
 * op. Values that could differ the second time, such as random numbers and variables, are
 * not computed again, because the call returned them too.
 */
public record RecordedCall(Plan plan, List<Output<?>> saved) {

	/**
	 * Runs the trace again on the call's arguments and resources, and returns its
	 * results.
	 */
	public List<Output<?>> replay(Ops tf, List<Output<?>> inputs) {
		Tracer trace = this.plan.trace;
		Map<Output<?>, Output<?>> values = new HashMap<>();
		Iterator<Output<?>> input = inputs.iterator();
		Stream.concat(trace.root.parameters.stream(), trace.resources().values().stream())
			.forEach(placeholder -> values.put(placeholder, input.next()));
		return new TraceReplay(tf, (EagerScope) Recorder.of(tf), this).body(trace.root, values);
	}

	/** Which values of a trace an eager call returns after its results. */
	public static final class Plan {

		final Tracer trace;

		/**
		 * Outputs of top-level ops, and the handles of variables that nested bodies read.
		 */
		final List<Output<?>> values = new ArrayList<>();

		/**
		 * Variables that the function changes are left out: a scope full of training
		 * steps would keep every version of the weights.
		 */
		public Plan(Tracer trace) {
			this.trace = trace;
			Set<Output<?>> written = trace.root.allNodes()
				.filter(node -> !(node instanceof CompoundOp) && node.effect() == Effect.WRITES)
				.flatMap(node -> node.inputs().stream())
				.filter(input -> input.dataType() == DataType.DT_RESOURCE)
				.map(BodyInput::origin)
				.collect(Collectors.toSet());
			trace.root.allNodes()
				.filter(node -> !(node instanceof CompoundOp) && !node.isRepeatable())
				.forEach(node -> {
					Output<?> variable = readsVariable(node) ? BodyInput.origin(node.inputs().get(0)) : null;
					if (variable != null && written.contains(variable)) {
						return;
					}
					if (node.body == trace.root) {
						this.values.addAll(node.outputs());
					}
					else if (variable != null && RecordedOp.of(variable) instanceof BodyInput
							&& !this.values.contains(variable)) {
						this.values.add(variable);
					}
				});
		}

		static boolean readsVariable(RecordedOp node) {
			return node.opType().equals("ReadVariableOp") || node.opType().equals("ResourceGather");
		}

		public List<DataType> types() {
			return this.values.stream()
				.map(value -> isSnapshot(value) ? BodyInput.variableType(value) : value.dataType())
				.toList();
		}

		/** Returns the program with the saved values as further results. */
		public Program extend(Program program) {
			GraphEditor editor = new GraphEditor(program.main());
			List<DataType> types = types();
			for (int i = 0; i < this.values.size(); i++) {
				boolean snapshot = isSnapshot(this.values.get(i));
				editor.outputs.add(editor.add("tensorflux_saved", snapshot ? "ReadVariableOp" : "Identity",
						Attrs.map(snapshot ? "dtype" : "T", types.get(i)), this.values.get(i).name()));
			}
			return new Program(editor.body(), program.library());
		}

		private static boolean isSnapshot(Output<?> value) {
			return RecordedOp.of(value) instanceof BodyInput;
		}

	}
}
