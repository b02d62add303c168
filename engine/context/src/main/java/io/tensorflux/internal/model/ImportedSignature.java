package io.tensorflux.internal.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.Output;
import org.tensorflow.op.Ops;

import io.tensorflux.TensorSpec;
import io.tensorflux.TraceException;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.importing.Importer;
import io.tensorflux.internal.trace.ModelPart;
import io.tensorflux.internal.trace.OutputList;
import io.tensorflux.internal.trace.Recorder;
import io.tensorflux.internal.trace.Resource;
import io.tensorflux.internal.trace.SourceLines;
import io.tensorflux.spi.FunctionId;

/**
 * A signature that is ready to be applied to operands.
 *
 * @param id its name in messages, and in the names of its ops
 * @param inputs its inputs, with the parts of a ragged or sparse one apart
 * @param outputs the names of its outputs, likewise
 * @param program takes the inputs, and then the resources
 * @param resources its weights and tables
 */
record ImportedSignature(FunctionId id, List<TensorSpec> inputs, List<String> outputs, Program program,
		List<Resource> resources) {

	/**
	 * Takes the signature's weights as constants. That is refused if calls can change
	 * them.
	 */
	static ImportedSignature withConstants(SignatureFunction function) {
		ImportableProgram importable = ImportableProgram.of(function.program());
		Set<String> written = function.model.writtenState();
		importable.state()
			.stream()
			.filter(state -> state.kind() != ImportableProgram.Kind.CONSTANT && written.contains(state.key()))
			.findFirst()
			.ifPresent(state -> {
				throw new TraceException(
						"The %s, applied at %s, uses '%s', which calls of the model change. A function takes a model's state as constant."
							.formatted(function, SourceLines.current(), state.name()),
						"Call it with Tensors, or apply a private copy from TfContext.loadTrainable.");
			});
		return of(function, importable, (state, part) -> part);
	}

	/**
	 * The last argument chooses what stands for each piece of state, given its present
	 * value.
	 */
	static ImportedSignature of(SignatureFunction function, ImportableProgram importable,
			BiFunction<ImportableProgram.State, ModelPart, Resource> choose) {
		List<ImportableProgram.State> state = importable.state();
		state.stream().filter(piece -> piece.kind() == ImportableProgram.Kind.OTHER).findFirst().ifPresent(piece -> {
			throw new TraceException("The %s keeps state in the op %s, which only its own session can reach."
				.formatted(function, piece.node().getOp()), "Call it with Tensors.");
		});
		List<ModelPart> parts = function.model.session.hold()
			.use(held -> function.model.parts.of(state, function.model.writtenState()));
		return new ImportedSignature(function.id(), function.bindings.inputTensors(),
				function.bindings.outputTensors().stream().map(TensorSpec::name).toList(), importable.program(),
				IntStream.range(0, state.size()).mapToObj(i -> choose.apply(state.get(i), parts.get(i))).toList());
	}

	OutputList apply(Ops tf, Map<String, ? extends Operand<?>> arguments) {
		if (!arguments.keySet().equals(this.inputs.stream().map(TensorSpec::name).collect(Collectors.toSet()))) {
			throw new TraceException(
					"The %s takes %s, but was given %s at %s.".formatted(this.id, this.inputs,
							new TreeSet<>(arguments.keySet()), SourceLines.current()),
					"Pass an operand for each input.");
		}
		List<Output<?>> given = OutputList
			.outputs(this.inputs.stream().<Operand<?>>map(input -> arguments.get(input.name())).toList());
		List<Output<?>> operands = new ArrayList<>();
		this.inputs.forEach(input -> operands.add(Importer.checked(tf, this.id, input, given.get(operands.size()))));
		this.resources.forEach(resource -> operands.add(Recorder.of(tf).resource(resource)));
		return new OutputList(this.outputs,
				Importer.apply(tf, Objects.requireNonNull(this.id.model()), this.program, operands));
	}

}
