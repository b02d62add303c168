package io.tensorflux.protocol.internal;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

import tools.jackson.core.JsonGenerator;

import io.tensorflux.DType;
import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.PredictJson;

/** Checks and shapes the answers to classify and regress, for HTTP and gRPC. */
public final class ExampleOutputs {

	private ExampleOutputs() {
	}

	/** Throws unless a signature fits classify, or regress if the flag is false. */
	public static void check(String name, FunctionSignature signature, boolean classify) {
		List<String> outputs = signature.outputs().stream().map(TensorSpec::name).toList();
		boolean fits = classify ? !outputs.isEmpty() && List.of("classes", "scores").containsAll(outputs)
				: outputs.equals(List.of("outputs"));
		if (!fits || signature.inputs().size() != 1
				|| !signature.inputs().get(0).name().equals(PredictJson.EXAMPLES_INPUT)) {
			throw new InvalidInputException(
					"The signature '%s' is %s, but to %s it needs the one input '%s' and %s.".formatted(name, signature,
							classify ? "classify" : "regress", PredictJson.EXAMPLES_INPUT,
							classify ? "the outputs 'classes', 'scores' or both" : "the one output 'outputs'"),
					"Name another with signature_name, or use :predict.");
		}
	}

	/** Returns one value for each example, or throws if the outputs do not fit. */
	public static Tensor regression(Tensors outputs, int examples) {
		Tensor values = outputs.single();
		require("outputs", values, DType.FLOAT32, values.rank() <= 2 && values.size() == examples, examples);
		return values;
	}

	/** Returns the classes of each example, or throws if the outputs do not fit. */
	public static List<List<ScoredClass>> classification(Tensors outputs, int examples) {
		Tensor any = outputs.get(0);
		Map<String, Tensor> byName = outputs.toMap();
		byName.forEach((name, output) -> require(name, output, name.equals("scores") ? DType.FLOAT32 : DType.STRING,
				output.rank() == 2 && output.shape().equals(any.shape()), examples));
		String[] labels = byName.getOrDefault("classes", Tensor.zeros(DType.STRING, any.size())).toStringArray();
		float[] scores = byName.getOrDefault("scores", Tensor.zeros(DType.FLOAT32, any.size())).toFloatArray();
		return IntStream.range(0, examples)
			.mapToObj(example -> IntStream.range(example * any.dim(1), (example + 1) * any.dim(1))
				.mapToObj(i -> new ScoredClass(labels[i], scores[i]))
				.toList())
			.toList();
	}

	/** Writes the reply to classify, or to regress if the flag is false. */
	public static void write(JsonGenerator json, Tensors outputs, int examples, boolean classify) {
		json.writeStartObject().writeName("results");
		if (classify) {
			json.writeStartArray();
			for (List<ScoredClass> classes : classification(outputs, examples)) {
				json.writeStartArray();
				classes.forEach(one -> json.writeStartArray()
					.writeString(one.label())
					.writeNumber(one.score())
					.writeEndArray());
				json.writeEndArray();
			}
			json.writeEndArray();
		}
		else {
			PredictJson.writeFlat(json, "outputs", regression(outputs, examples));
		}
		json.writeEndObject();
	}

	private static void require(String name, Tensor output, DType type, boolean shapeFits, int examples) {
		if (output.type() != type || !shapeFits || output.rank() == 0 || output.dim(0) != examples) {
			throw new InvalidInputException(
					"The signature's output '%s' is %s%s, but should be one row of %s for each of the %s examples."
						.formatted(name, output.type(), output.shape(), type, examples),
					"Use :predict.");
		}
	}

	/** One class of one example. */
	public record ScoredClass(String label, float score) {
	}

}
