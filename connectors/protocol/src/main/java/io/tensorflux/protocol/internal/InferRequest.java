package io.tensorflux.protocol.internal;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.internal.support.ErrorText;

/**
 * The inputs and the wanted outputs of one request of the Open Inference Protocol. HTTP
 * and gRPC fill it as they read, so that both apply the same rules.
 */
public final class InferRequest {

	private final FunctionSignature signature;

	private final Map<String, Tensor> inputs = new TreeMap<>();

	/** For each wanted output, how many top classes replace it, or zero. */
	private final Map<String, Long> outputs = new LinkedHashMap<>();

	public InferRequest(FunctionSignature signature) {
		this.signature = signature;
	}

	public TensorSpec input(String name) {
		return find(name, "input", this.signature.inputs());
	}

	public void addInput(TensorSpec input, Tensor value) {
		if (this.inputs.put(input.name(), value) != null) {
			throw BinaryTensors.mistake(input, "is given twice");
		}
	}

	public Map<String, Tensor> inputs() {
		return this.inputs;
	}

	/** Asks for an output, or for that many of its top classes if that is positive. */
	public void addOutput(String name, long classes) {
		this.outputs.put(find(name, "output", this.signature.outputs()).name(), classes);
	}

	/** Returns the names of the wanted outputs, or null if the request named none. */
	public @Nullable Set<String> wantedOutputs() {
		return this.outputs.isEmpty() ? null : Set.copyOf(this.outputs.keySet());
	}

	/** Passes on the wanted outputs, which are all of them if the request named none. */
	public void forEachOutput(Tensors results, BiConsumer<String, Tensor> writer) {
		if (this.outputs.isEmpty()) {
			this.signature.outputs().forEach(output -> this.outputs.put(output.name(), 0L));
		}
		this.outputs.forEach((name, classes) -> {
			Tensor whole = rectangular(name, results.get(name));
			writer.accept(name, (classes > 0) ? TopClasses.of(name, whole, (int) Math.min(Integer.MAX_VALUE, classes),
					OpenInferenceModels.hasBatchAxis(this.signature)) : whole);
		});
	}

	public static Tensor rectangular(String name, Tensor output) {
		if (output.isRagged()) {
			throw new InvalidInputException("The output '" + name + "' is ragged, which this protocol cannot carry.",
					"Send one row at a time, or use /v1/models/NAME:predict.");
		}
		return output;
	}

	public static void requireDatatype(TensorSpec input, String given) {
		String wanted = BinaryTensors.datatype(Objects.requireNonNull(input.type()));
		if (!wanted.equals(given)) {
			throw BinaryTensors.mistake(input,
					"expects the datatype " + wanted + ", but its datatype is " + ErrorText.shorten(given));
		}
	}

	/** Returns the error for a parameter that would change the answer if ignored. */
	public static InvalidInputException unsupported(String parameter) {
		return new InvalidInputException("The parameter " + parameter + " is not supported.",
				"Send the tensors in the request, and each request by itself.");
	}

	private static TensorSpec find(String name, String role, List<TensorSpec> specs) {
		return specs.stream()
			.filter(spec -> spec.name().equals(name))
			.findFirst()
			.orElseThrow(
					() -> new InvalidInputException("The model has no " + role + " '" + ErrorText.shorten(name) + "'.",
							"Its " + role + "s are " + specs + "."));
	}

}
