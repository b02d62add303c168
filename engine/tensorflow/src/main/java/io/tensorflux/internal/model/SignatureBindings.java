package io.tensorflux.internal.model;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.tensorflow.proto.DataType;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

import io.tensorflux.FunctionSignature;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.InputSpecs;

/**
 * All inputs and outputs of a signature, each sorted by name.
 *
 * @param targets the ops that a call runs although no output needs them
 * @param optional the names of the inputs that may be left out
 */
record SignatureBindings(List<TensorBinding> inputs, List<TensorBinding> outputs, List<String> targets,
		Set<String> optional) {

	static SignatureBindings of(SignatureDef stored, List<String> targets, Set<String> optional,
			Function<String, DataType> typeOf) {
		Function<Map<String, TensorInfo>, List<TensorBinding>> bind = infos -> new TreeMap<>(infos).entrySet()
			.stream()
			.map(entry -> TensorBinding.of(entry.getKey(), entry.getValue(), typeOf))
			.toList();
		return new SignatureBindings(bind.apply(stored.getInputsMap()), bind.apply(stored.getOutputsMap()), targets,
				optional);
	}

	FunctionSignature signature() {
		return new FunctionSignature(this.inputs.stream().map(TensorBinding::spec).toList(),
				this.outputs.stream().map(TensorBinding::spec).toList());
	}

	InputSpecs inputSpecs() {
		return new InputSpecs(signature().inputs(), this.optional,
				this.inputs.stream()
					.filter(input -> input.form() != TensorBinding.Form.DENSE)
					.map(input -> input.spec().name())
					.collect(Collectors.toSet()));
	}

	List<String> feeds() {
		return this.inputs.stream().flatMap(input -> input.tensors().stream()).toList();
	}

	/** Returns each input's name by the position of the feed with its values. */
	Map<Integer, String> valueFeeds() {
		Map<Integer, String> names = new TreeMap<>();
		int first = 0;
		for (TensorBinding input : this.inputs) {
			names.put(first + ((input.form() == TensorBinding.Form.SPARSE) ? 1 : 0), input.spec().name());
			first += input.tensors().size();
		}
		return names;
	}

	List<String> fetches() {
		return this.outputs.stream().flatMap(output -> output.tensors().stream()).toList();
	}

	/** Describes each tensor that is fed. The parts of a composite one are numbered. */
	List<TensorSpec> inputTensors() {
		return this.inputs.stream().flatMap(TensorBinding::parts).toList();
	}

	/** Describes each tensor that is fetched, numbered in the same way. */
	List<TensorSpec> outputTensors() {
		return this.outputs.stream().flatMap(TensorBinding::parts).toList();
	}

	SignatureBindings without(Set<String> leftOut) {
		return new SignatureBindings(
				this.inputs.stream().filter(input -> !leftOut.contains(input.spec().name())).toList(), this.outputs,
				this.targets, Set.of());
	}

	SignatureBindings returningOnly(Set<String> wanted) {
		List<String> names = this.outputs.stream().map(output -> output.spec().name()).toList();
		wanted.stream().filter(name -> !names.contains(name)).findFirst().ifPresent(name -> {
			throw new UnknownNameException("The signature has no output '" + ErrorText.shorten(name) + "'.", names);
		});
		return new SignatureBindings(this.inputs,
				this.outputs.stream().filter(output -> wanted.contains(output.spec().name())).toList(), this.targets,
				this.optional);
	}

	/**
	 * Returns the bindings of an edited copy of the graph, which takes every input and
	 * gives those results.
	 */
	SignatureBindings derived(List<TensorSpec> results) {
		return new SignatureBindings(this.inputs, append(List.of(), results), List.of(), Set.of());
	}

	/** Returns the bindings of an edited copy that also takes and gives those tensors. */
	SignatureBindings withState(List<TensorSpec> state) {
		return new SignatureBindings(append(this.inputs, state), append(this.outputs, state), this.targets,
				this.optional);
	}

	private static List<TensorBinding> append(List<TensorBinding> first, List<TensorSpec> dense) {
		return Stream
			.concat(first.stream(),
					dense.stream()
						.map(spec -> new TensorBinding(spec, TensorBinding.Form.DENSE, List.of(spec.name()),
								List.of(Objects.requireNonNull(spec.type())))))
			.toList();
	}

	List<Tensor> toGraph(List<Tensor> arguments) {
		return IntStream.range(0, arguments.size())
			.mapToObj(i -> this.inputs.get(i).toGraph(arguments.get(i)))
			.flatMap(List::stream)
			.toList();
	}

	List<Tensor> fromGraph(List<Tensor> fetched, CallControl control) {
		List<Tensor> results = new ArrayList<>();
		int next = 0;
		for (TensorBinding output : this.outputs) {
			results.add(control.skips(next) ? SkippingControl.SKIPPED
					: output.fromGraph(fetched.subList(next, next + output.tensors().size()), control));
			next += output.tensors().size();
		}
		return results;
	}

}
