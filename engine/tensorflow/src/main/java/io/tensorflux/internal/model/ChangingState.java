package io.tensorflux.internal.model;

import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.CarriedState;
import io.tensorflux.internal.graph.OpTrait;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.internal.model.ImportableProgram.Kind;
import io.tensorflux.internal.model.ImportableProgram.State;
import io.tensorflux.internal.support.Shapes;

/**
 * The state that calls of one loaded model change. It keeps the saved values of the
 * variables, because the first call or warm-up overwrites them, and the model's files may
 * be gone by the time that they are needed.
 */
final class ChangingState {

	/** A signature that changes more trains its weights, and a copy would be wasted. */
	private static final long MAX_ELEMENTS = 4 << 20;

	private static final System.Logger LOG = System.getLogger(ChangingState.class.getName());

	private final Map<String, Tensor> savedValues = new ConcurrentHashMap<>();

	private final Map<String, Object> identities = new ConcurrentHashMap<>();

	/**
	 * Reads the variables that a signature changes. Call it before any signature runs.
	 */
	void remember(Program signature, ModelParts parts) {
		try {
			List<State> variables = written(signature).stream().filter(piece -> piece.kind() == Kind.VARIABLE).toList();
			if (variables.stream().mapToLong(piece -> Math.max(0, shape(piece.node()).size())).sum() <= MAX_ELEMENTS) {
				Iterator<Tensor> values = parts.readVariables(variables).iterator();
				variables.forEach(piece -> this.savedValues.put(piece.key(), values.next()));
			}
		}
		catch (RuntimeException unreadable) {
			// The model still answers ordinary calls, and refuses only to be copied.
			LOG.log(System.Logger.Level.DEBUG, "A model's variables cannot be read", unreadable);
		}
	}

	/** Returns an object for each variable or table that carries into later answers. */
	List<Object> carriedBy(Program signature) {
		// A queue is left out, since it exists to be shared.
		return signature.main().outputs().isEmpty() ? List.of()
				: written(CarriedState.shownWrites(signature)).stream()
					.filter(piece -> piece.kind() != Kind.OTHER)
					.map(piece -> this.identities.computeIfAbsent(piece.key(), key -> new Object()))
					.toList();
	}

	/** Returns each variable that a function changes, or throws if one has no copy. */
	List<Variable> variablesOf(SignatureFunction function, Program program) {
		Set<String> inFunctions = program.reachableFunctions()
			.values()
			.stream()
			.flatMap(body -> body.nodes().stream())
			.filter(OpTrait.VARIABLE::matches)
			.map(Attrs::sharedName)
			.collect(Collectors.toSet());
		return written(program).stream().map(piece -> {
			Tensor saved = this.savedValues.get(piece.key());
			if (saved == null || inFunctions.contains(piece.name())) {
				throw new UnsupportedSignatureException(
						"The %s changes its %s '%s', which cannot be copied for each key. Only a model's saved variables can, with up to %s numbers or texts in all."
							.formatted(function, piece.node().getOp(), piece.name(), MAX_ELEMENTS),
						"Export it with that state as an input and an output, and use KeyedState.feeding.");
			}
			return new Variable(piece.node(), new TensorSpec(piece.name() + ":0", saved.type(), shape(piece.node())),
					saved);
		}).toList();
	}

	private static Collection<State> written(Program signature) {
		Map<String, State> byKey = new TreeMap<>();
		ImportableProgram.of(signature)
			.state()
			.stream()
			.filter(piece -> piece.written() && piece.kind() != Kind.CONSTANT)
			.forEach(piece -> byKey.put(piece.key(), piece));
		return byKey.values();
	}

	private static Shape shape(NodeDef variable) {
		return Shapes.fromProto(Attrs.get(variable, "shape").getShape());
	}

	/** A variable as an input, under the name that Python gives it. */
	record Variable(NodeDef node, TensorSpec spec, Tensor saved) {
	}

}
