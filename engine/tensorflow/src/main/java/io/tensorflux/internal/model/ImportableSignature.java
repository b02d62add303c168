package io.tensorflux.internal.model;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

import org.tensorflow.Operand;
import org.tensorflow.op.Ops;

import io.tensorflux.OperandList;
import io.tensorflux.TensorSpec;
import io.tensorflux.TraceException;
import io.tensorflux.internal.call.SourceLines;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.model.ImportableProgram.Kind;
import io.tensorflux.internal.model.ImportableProgram.State;
import io.tensorflux.internal.session.ModelPart;
import io.tensorflux.internal.session.TraceResource;
import io.tensorflux.spi.FunctionId;

/**
 * A signature that is ready to be applied to operands. Each part of a ragged or sparse
 * tensor is an input or output of its own. The program takes the inputs, and then the
 * resources.
 */
public record ImportableSignature(FunctionId id, List<TensorSpec> inputs, List<String> outputs, Program program,
		List<TraceResource> resources) {

	/**
	 * Takes the signature's weights as constants. That is refused if calls can change
	 * them.
	 */
	static ImportableSignature withConstants(SignatureFunction function) {
		ImportableProgram importable = ImportableProgram.of(function.program());
		Set<String> written = function.model.writtenState();
		for (State state : importable.state()) {
			if (state.kind() != Kind.CONSTANT && written.contains(state.key())) {
				throw SourceLines.mistake(
						"The %s, applied at {line}, uses '%s', which calls of the model change. A function takes a model's state as constant."
							.formatted(function, state.name()),
						"Call it with Tensors, or apply a private copy from TfContext.loadTrainable.");
			}
		}
		return of(function, importable, (state, part) -> part);
	}

	/**
	 * The last argument chooses what stands for each piece of state, given its present
	 * value.
	 */
	public static ImportableSignature of(SignatureFunction function, ImportableProgram importable,
			BiFunction<State, ModelPart, TraceResource> choose) {
		List<State> state = importable.state();
		state.stream().filter(piece -> piece.kind() == Kind.OTHER).findFirst().ifPresent(piece -> {
			throw new TraceException("The %s keeps state in the op %s, which only its own session can reach."
				.formatted(function, piece.node().getOp()), "Call it with Tensors.");
		});
		List<ModelPart> parts = function.model.session
			.use(() -> function.model.parts.of(state, function.model.writtenState()));
		return new ImportableSignature(function.id(), function.bindings.inputTensors(),
				function.bindings.outputTensors().stream().map(TensorSpec::name).toList(), importable.program(),
				IntStream.range(0, state.size()).mapToObj(i -> choose.apply(state.get(i), parts.get(i))).toList());
	}

	/** Records a signature's ops in a trace or an eager scope. */
	@FunctionalInterface
	public interface OpsImporter {

		OperandList apply(Ops tf, ImportableSignature signature, Map<String, ? extends Operand<?>> arguments);

	}

}
