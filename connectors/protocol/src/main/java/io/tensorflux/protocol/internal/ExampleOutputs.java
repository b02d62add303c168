package io.tensorflux.protocol.internal;

import java.util.List;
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

	/**
	 * Returns the one value for each example, or throws that the outputs are no
	 * regression.
	 */
	public static Tensor regression(Tensors outputs, int examples) {
		Tensor values = outputs.single();
		require("outputs", values, DType.FLOAT32, values.rank() <= 2 && values.size() == examples, examples);
		return values;
	}

	/**
	 * Returns the classes of each example, or throws that the outputs are no
	 * classification.
	 */
	public static List<List<ScoredClass>> classification(Tensors outputs, int examples) {
		Tensor any = outputs.get(0);
		outputs.toMap()
			.forEach((name, output) -> require(name, output, name.equals("scores") ? DType.FLOAT32 : DType.STRING,
					output.rank() == 2 && output.shape().equals(any.shape()), examples));
		String[] labels = outputs.toMap()
			.getOrDefault("classes", Tensor.zeros(DType.STRING, any.size()))
			.toStringArray();
		float[] scores = outputs.toMap().getOrDefault("scores", Tensor.zeros(DType.FLOAT32, any.size())).toFloatArray();
		return IntStream.range(0, examples)
			.mapToObj(example -> IntStream.range(example * any.dim(1), (example + 1) * any.dim(1))
				.mapToObj(i -> new ScoredClass(labels[i], scores[i]))
				.toList())
			.toList();
	}

	public static void writeRegression(JsonGenerator json, Tensors outputs, int examples) {
		PredictJson.writeFlat(json.writeStartObject().writeName("results"), "outputs", regression(outputs, examples));
		json.writeEndObject();
	}

	public static void writeClassification(JsonGenerator json, Tensors outputs, int examples) {
		List<List<ScoredClass>> results = classification(outputs, examples);
		json.writeStartObject().writeArrayPropertyStart("results");
		for (List<ScoredClass> classes : results) {
			json.writeStartArray();
			classes.forEach(
					one -> json.writeStartArray().writeString(one.label()).writeNumber(one.score()).writeEndArray());
			json.writeEndArray();
		}
		json.writeEndArray().writeEndObject();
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
