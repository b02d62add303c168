package io.tensorflux.internal.function;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

import org.tensorflow.Output;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.DType;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfVariable;
import io.tensorflux.TraceException;
import io.tensorflux.internal.autodiff.Gradients;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.internal.trace.CodeBlock;
import io.tensorflux.internal.trace.OpRequest;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.RecordedOp;
import io.tensorflux.internal.trace.Recorder;

/** Declares the backward function of a traced one. */
final class BackwardFunction {

	private BackwardFunction() {
	}

	/** The forward block runs the Java body and returns its results in order. */
	static FunctionDefinition of(FunctionDefinition function, CompiledTrace trace, CodeBlock forward) {
		trace.record.root.allNodes().filter(RecordedOp::changesStateOrIsRandom).findFirst().ifPresent(node -> {
			throw new TraceException(
					"The function '%s' has no backward function, which would run %s, made at %s, a second time."
						.formatted(function.name(), node.opType(), node.line()),
					"Take the gradient inside the function, with Autodiff.gradients.");
		});
		int inputCount = function.inputs().size();
		List<TensorSpec> outputs = trace.signature().outputs();
		List<Integer> differentiable = IntStream.range(0, outputs.size())
			.filter(i -> Optional.ofNullable(outputs.get(i).type()).filter(DType::isFloating).isPresent())
			.boxed()
			.toList();
		List<TensorSpec> inputs = new ArrayList<>(function.inputs());
		differentiable.stream()
			.map(outputs::get)
			.forEach(output -> inputs.add(function.hasDeclaredInputs()
					? new TensorSpec("grad_" + output.name(), output.type(), output.shape())
					: new TensorSpec("grad_" + output.name(), null, Shape.unknown())));
		return new FunctionDefinition(function.name() + "~backward", inputs, List.of(), function.device(),
				function.xla(), (tf, arguments) -> {
					List<Output<?>> operands = OutputList.outputs(arguments.toList());
					List<Output<?>> results = forward.apply(tf, operands.subList(0, inputCount));
					Map<String, Object> sources = new LinkedHashMap<>();
					IntStream.range(0, inputCount)
						.filter(i -> DType.find(operands.get(i).dataType()).filter(DType::isFloating).isPresent())
						.forEach(i -> sources.put(inputs.get(i).name(), operands.get(i)));
					for (TraceResource resource : Recorder.of(tf).resources().keySet()) {
						if (resource instanceof TfVariable<?> variable && variable.isTrainable()
								&& sources.putIfAbsent(variable.name(), variable) != null) {
							throw new TraceException(
									"The function '%s' has an input and a variable named '%s'."
										.formatted(function.name(), variable.name()),
									"Rename one, so that their gradients can be told apart.");
						}
					}
					List<Output<?>> ys = differentiable.stream().<Output<?>>map(results::get).toList();
					List<Output<?>> dys = IntStream.range(0, ys.size())
						.<Output<?>>mapToObj(i -> OpRequest
							.of(tf, "BroadcastTo", operands.get(inputCount + i),
									OpRequest.of(tf, "Shape", ys.get(i)).first())
							.first())
						.toList();
					Iterator<Output<?>> gradients = Gradients.of(tf, ys, dys, List.copyOf(sources.values()), true)
						.iterator();
					sources.replaceAll((name, source) -> gradients.next());
					return sources;
				});
	}

}
