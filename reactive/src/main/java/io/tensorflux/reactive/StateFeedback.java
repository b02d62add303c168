package io.tensorflux.reactive;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

import io.tensorflux.ConfigurationException;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.UnknownNameException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.spi.SavedSignature;

/** Puts a key's state into the calls of one version of a function, and takes it out. */
final class StateFeedback {

	final ServedFunction function;

	private final KeyedState options;

	/** The saved value of each variable that the function takes as an argument. */
	private final Map<String, Tensor> variables;

	private final Map<String, TensorSpec> inputs = new TreeMap<>();

	/** The inputs that hold state, and the outputs that they get it from. */
	private final List<String> stateInputs;

	private final List<String> stateOutputs;

	/** The first values that are known without the user. */
	private final Tensors usualFirst;

	/** The names in the last input. The next one nearly always has the same. */
	private List<String> allNames = List.of();

	private List<String> rowNames = List.of();

	private List<String> stateNames = List.of();

	private boolean leavesContextAlone;

	/** Throws if the function lacks an input or output that is to be fed. */
	StateFeedback(ServedFunction function, KeyedState options) {
		this.function = function;
		this.options = options;
		this.variables = (function.function() instanceof SavedSignature saved) ? saved.variableArguments() : Map.of();
		Map<String, Tensor> defaults = new TreeMap<>(this.variables);
		function.inputSpecs().specs().forEach(spec -> this.inputs.put(spec.name(), spec));
		// The outputs of a function that has not been traced yet are not known.
		List<String> outputs = function.signature().outputs().stream().map(TensorSpec::name).toList();
		options.outputsByInput.forEach((input, output) -> {
			TensorSpec row = Rows.rowOf(spec(input));
			if (!outputs.isEmpty() && !outputs.contains(output)) {
				throw new UnknownNameException("The %s has no output '%s'.".formatted(function.id(), output), outputs);
			}
			if (row.type() != null && !row.shape().hasUnknownDimension()
					&& !function.inputSpecs().optional().contains(input)) {
				defaults.put(input, Tensor.zeros(row.type(), row.shape().asArray()));
			}
		});
		Map<String, String> fed = new TreeMap<>(options.outputsByInput);
		this.variables.keySet().forEach(name -> fed.put(name, name));
		this.stateInputs = List.copyOf(fed.keySet());
		this.stateOutputs = List.copyOf(fed.values());
		this.usualFirst = Tensors.of(defaults);
	}

	/** Returns the state of a key that has none. */
	Tensors first(Object key) {
		Tensors first = this.usualFirst;
		Tensors given = this.options.first.apply(key);
		for (int i = 0; given != null && i < given.size(); i++) {
			String name = given.names().get(i);
			if (!this.stateInputs.contains(name)) {
				throw new UnknownNameException("The %s has no state '%s'.".formatted(this.function.id(), name),
						this.stateInputs);
			}
			first = first.with(name, given.get(i));
		}
		for (String name : this.stateInputs) {
			if (!first.names().contains(name) && !this.function.inputSpecs().optional().contains(name)) {
				throw new ConfigurationException(
						"The state %s cannot start from zeros, as its type or shape is open.".formatted(spec(name)),
						"Give its first value to KeyedState.startingWith.");
			}
		}
		return first;
	}

	/** Tells whether this version may go on from a state that another one left. */
	boolean continues(Tensors state) {
		return this.options.acrossVersions && state.names().equals(this.stateInputs) && this.stateInputs.stream()
			.allMatch(name -> spec(name).accepts(state.get(name)) || Rows.rowOf(spec(name)).accepts(state.get(name)));
	}

	/** Returns a row together with its key's state. */
	Tensors join(Tensors row, Tensors state) {
		if (!row.names().equals(this.rowNames) || !state.names().equals(this.stateNames)) {
			nameInputs(row, state);
		}
		Tensor[] values = new Tensor[this.allNames.size()];
		Arrays.setAll(values, i -> (i < row.size()) ? row.get(i) : state.get(i - row.size()));
		return Tensors.of(this.allNames, List.of(values));
	}

	/** Returns the input for a row that has been joined with its state. */
	CallInput input(Tensors row) {
		requireSeparable(row);
		// The scheduler would give each open first axis a length of 1, and that is wrong
		// for a variable, or for a state that has the axis already.
		boolean whole = !this.variables.isEmpty();
		for (int i = 0; !whole && i < row.size(); i++) {
			String name = row.names().get(i);
			whole = this.stateInputs.contains(name) && Rows.hasBatchAxis(spec(name))
					&& !needsBatchAxis(name, row.get(i));
		}
		return whole ? CallInput.whole(asArguments(row)) : CallInput.row(row);
	}

	private void nameInputs(Tensors row, Tensors state) {
		for (String name : row.names()) {
			if (this.stateInputs.contains(name)) {
				throw new InvalidInputException("The row has '" + name + "', which comes from its key's state.",
						"Leave it out, and give its first value to KeyedState.startingWith.");
			}
		}
		this.rowNames = row.names();
		this.stateNames = state.names();
		this.allNames = List.copyOf(Stream.concat(row.names().stream(), state.names().stream()).toList());
	}

	/** Throws for a function whose state all keys would share. */
	private void requireSeparable(Tensors row) {
		if (this.leavesContextAlone || !(this.function.function() instanceof ManagedFunction managed)) {
			return;
		}
		if (managed.changesContext(asArguments(row))) {
			throw new UnsupportedSignatureException(
					"The %s changes a variable or queue of the context, which cannot be copied for each key."
						.formatted(this.function.id()),
					"Have it take and return its state, and use KeyedState.feeding; or export it as a model.");
		}
		this.leavesContextAlone = true;
	}

	/** Returns the answer that {@link TfOperators#infer} would give for a joined row. */
	Tensors answer(Tensors row, CallOutput output) {
		Tensors results = output.get();
		if (output.input().kind() == CallInput.Kind.ROW) {
			return results;
		}
		Map<String, Tensor> own = results.toMap();
		own.keySet().removeAll(this.variables.keySet());
		boolean axisAdded = row.names().stream().anyMatch(name -> needsBatchAxis(name, row.get(name)));
		return Tensors.of(own).map(value -> (axisAdded && Rows.hasRows(value, 1)) ? Rows.asRow(value) : value);
	}

	/** Returns the state after a row, from its answer and from all that the call gave. */
	Tensors next(Tensors answer, CallOutput output) {
		Tensor[] values = new Tensor[this.stateOutputs.size()];
		Arrays.setAll(values, i -> (this.variables.containsKey(this.stateOutputs.get(i)) ? output.get() : answer)
			.get(this.stateOutputs.get(i)));
		return Tensors.of(this.stateInputs, List.of(values));
	}

	private Tensors asArguments(Tensors row) {
		Map<String, Tensor> arguments = row.toMap();
		arguments.replaceAll((name, value) -> needsBatchAxis(name, value) ? Rows.asBatch(value) : value);
		return Tensors.of(arguments);
	}

	private boolean needsBatchAxis(String name, Tensor value) {
		TensorSpec spec = this.inputs.get(name);
		return spec != null && !this.variables.containsKey(name) && (spec.shape().numDimensions() != value.rank()
				|| (Rows.hasBatchAxis(spec) && !this.stateInputs.contains(name)));
	}

	private TensorSpec spec(String input) {
		TensorSpec spec = this.inputs.get(input);
		if (spec == null) {
			throw new UnknownNameException("The %s has no input '%s'.".formatted(this.function.id(), input),
					this.inputs.keySet());
		}
		return spec;
	}

}
