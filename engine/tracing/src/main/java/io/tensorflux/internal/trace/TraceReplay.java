package io.tensorflux.internal.trace;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

import org.tensorflow.Output;
import org.tensorflow.op.Ops;

import io.tensorflux.TraceException;

/**
 * Runs a finished trace again in an eager scope, without its effects, so that the scope
 * has its ops to differentiate.
 */
record TraceReplay(Ops tf, EagerScope scope, RecordedCall call) {

	/**
	 * Replays a body. A value that was not saved is an error only if a result needs it.
	 */
	List<Output<?>> body(RecordedBody body, Map<Output<?>, Output<?>> values) {
		Map<RecordedOp, TraceException> missing = new HashMap<>();
		UnaryOperator<Output<?>> lookUp = value -> {
			Output<?> origin = BodyInput.origin(value);
			Output<?> known = values.get(origin);
			if (known == null) {
				throw missing.getOrDefault(RecordedOp.of(origin), unsaved(RecordedOp.of(origin)));
			}
			return known;
		};
		for (RecordedOp node : body.nodes) {
			try {
				List<Output<?>> outputs = (node.numOutputs() == 0) ? List.of() : node(node, values, lookUp);
				IntStream.range(0, outputs.size()).forEach(i -> values.put(node.output(i), outputs.get(i)));
			}
			catch (TraceException unsaved) {
				missing.put(node, unsaved);
			}
		}
		return body.results.stream().<Output<?>>map(lookUp).toList();
	}

	private List<Output<?>> node(RecordedOp node, Map<Output<?>, Output<?>> values, UnaryOperator<Output<?>> lookUp) {
		if (node instanceof IfOp branch) {
			return this.scope.cond(this.tf, lookUp.apply(node.inputs().get(0)), nested(branch.then, values),
					nested(branch.otherwise, values));
		}
		if (node instanceof WhileOp loop) {
			return this.scope.loop(this.tf, loop.ownInputs.stream().<Output<?>>map(lookUp).toList(),
					nested(loop.condition, values), nested(loop.step, values), Map.of());
		}
		List<List<Output<?>>> arguments = node.arguments.stream()
			.map(argument -> argument.stream().<Output<?>>map(lookUp).toList())
			.toList();
		if (node.isRepeatable() && !(node instanceof CompoundOp)) {
			OpRequest request = OpRequest.of(this.tf, node.opType()).attrs(node.attributes()).setDevice(node.device);
			arguments.forEach(request::list);
			RecordedOp copy = request.build();
			node.note(CustomGradient.class)
				.ifPresent(custom -> copy.setNote(new CustomGradient((t, dy) -> this.scope.withAliases(values,
						() -> custom.rule().apply(t, dy).stream().<Output<?>>map(this.scope::localize).toList()))));
			return copy.outputs();
		}
		List<Output<?>> saved = this.call.plan().values;
		int position = saved.indexOf(node.output(0));
		if (position >= 0) {
			return this.scope
				.recall(node.opType(), arguments, node.attributes(),
						this.call.saved().subList(position, position + node.numOutputs()))
				.outputs();
		}
		position = RecordedCall.Plan.readsVariable(node) ? saved.indexOf(BodyInput.origin(node.inputs().get(0))) : -1;
		if (position < 0) {
			throw unsaved(node);
		}
		Output<?> whole = this.scope
			.recall("ReadVariableOp", arguments.subList(0, 1), Map.of(), List.of(this.call.saved().get(position)))
			.output(0);
		return List.of((arguments.size() == 1) ? whole
				: OpRequest.of(this.tf, "GatherV2", whole, arguments.get(1).get(0), this.tf.constant(0)).first());
	}

	private CodeBlock nested(RecordedBody body, Map<Output<?>, Output<?>> outer) {
		return (t, arguments) -> {
			Map<Output<?>, Output<?>> values = new HashMap<>(outer);
			IntStream.range(0, arguments.size()).forEach(i -> values.put(body.parameters.get(i), arguments.get(i)));
			return body(body, values);
		};
	}

	private static TraceException unsaved(RecordedOp node) {
		return new TraceException(
				"The gradient of a compiled call needs the value of %s, made at %s. It cannot be computed again: it is random inside a branch or loop, or reads state that the function changes."
					.formatted(node.opType(), node.line()),
				"Take the gradient inside a traced function, which saves every value.");
	}

}
