package io.tensorflux.tracing;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TFloat32;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.Autodiff;
import io.tensorflux.DType;
import io.tensorflux.FunctionBuilder;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfOperands;
import io.tensorflux.internal.autodiff.GradientTableTests;
import io.tensorflux.internal.trace.OpRequest;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * Compares each rule with Python's where finite differences cannot judge: at zeros, ties,
 * borders, infinities and NaN. The cases come from make_gradient_edges.py.
 */
class GradientEdgesTests extends EngineTest {

	@Test
	void eagerGradientsArePythons() throws IOException {
		SoftAssertions softly = new SoftAssertions();
		for (JsonNode test : cases()) {
			compare(softly, test, this.context.eager(tf -> gradients(tf, test,
					arguments(test).stream().<Operand<?>>map(value -> TfOperands.constant(tf, value)).toList())));
		}
		softly.assertAll();
	}

	@Test
	void tracedGradientsArePythons() throws IOException {
		SoftAssertions softly = new SoftAssertions();
		for (JsonNode test : cases()) {
			List<Tensor> arguments = arguments(test);
			FunctionBuilder builder = this.context.define("case" + this.context.functions().size());
			IntStream.range(0, arguments.size()).forEach(i -> builder.input("x" + i));
			compare(softly, test,
					builder.body((tf, in) -> gradients(tf, test, in.toList())).call(arguments.toArray(Tensor[]::new)));
		}
		softly.assertAll();
	}

	/** Backward ops are reached through the ops whose gradients they are. */
	@Test
	void everyRuleThatComputesHasACase() throws IOException {
		Set<String> covered = cases().stream().map(test -> test.get("op").asString()).collect(Collectors.toSet());
		assertThat(GradientTableTests.opsWithARule())
			.filteredOn(type -> !covered.contains(type) && !type.matches(".*(Grad|Backprop).*|TensorList.*"))
			.containsExactlyInAnyOrder("Cast", "Snapshot", "EnsureShape", "ReadVariableOp", "ResourceGather",
					"CheckNumerics", "CheckNumericsV2", "BatchMatMulV3", "FusedBatchNormV2");
	}

	@Test
	void aCheckOfNumbersAlsoChecksTheGradient() {
		assertFails(() -> this.context.eager(tf -> {
			Operand<TFloat32> x = tf.constant(0f);
			return Autodiff.gradient(tf, tf.math.sqrt(tf.debugging.checkNumerics(x, "hidden")), x);
		}), StatusCode.INVALID_ARGUMENT, "gradient at the check 'hidden'");
	}

	private static List<JsonNode> cases() throws IOException {
		return Files.readAllLines(DATA.resolve("reference/gradient_edges.jsonl"))
			.stream()
			.map(JsonMapper.shared()::readTree)
			.toList();
	}

	/** Returns the op's inputs, and then the gradient that arrives at its output. */
	private static List<Tensor> arguments(JsonNode test) {
		return Stream
			.concat(test.get("inputs").valueStream().flatMap(GradientEdgesTests::parts),
					Stream.of(test.get("upstream")))
			.map(GradientEdgesTests::tensor)
			.toList();
	}

	private static Stream<JsonNode> parts(JsonNode input) {
		return input.has("list") ? input.get("list").valueStream() : Stream.of(input);
	}

	private static Tensor tensor(JsonNode stored) {
		double[] values = Arrays.stream(stored.get(2).asString().split(" "))
			.filter(word -> !word.isEmpty())
			.mapToDouble(word -> Double.parseDouble(word.replace("inf", "Infinity").replace("nan", "NaN")))
			.toArray();
		return Tensor.of(values)
			.cast(DType.valueOf(stored.get(0).asString().toUpperCase(Locale.ROOT)))
			.reshape(stored.get(1).valueStream().mapToLong(JsonNode::asLong).toArray());
	}

	/**
	 * Returns the gradients that Python has, of the first order and then of the second.
	 */
	private static List<Operand<?>> gradients(Ops tf, JsonNode test, List<Operand<?>> arguments) {
		OpRequest op = OpRequest.of(tf, test.get("op").asString());
		Iterator<Operand<?>> next = arguments.iterator();
		test.get("inputs").forEach(input -> op.list(parts(input).map(part -> next.next()).toList()));
		for (Map.Entry<String, JsonNode> attribute : test.get("attributes").properties()) {
			op.attr(attribute.getKey(), JsonMapper.shared().treeToValue(attribute.getValue(), Object.class));
		}
		List<Operand<?>> sources = arguments.subList(0, arguments.size() - 1)
			.stream()
			.filter(value -> value.type() == TFloat32.class)
			.toList();
		List<Operand<?>> results = new ArrayList<>(
				gradients(tf, OpRequest.of(tf, "Mul", op.first(), next.next()).first(), sources, test.get("first")));
		if (test.has("second")) {
			Operand<TFloat32> total = tf.math.addN(results.stream()
				.<Operand<TFloat32>>map(first -> tf
					.sum(tf.reshape(first.asOutput().expect(TFloat32.class), tf.array(-1)), tf.constant(0)))
				.toList());
			results.addAll(gradients(tf, total, sources, test.get("second")));
		}
		return results;
	}

	private static List<Operand<?>> gradients(Ops tf, Operand<?> y, List<Operand<?>> sources, JsonNode expected) {
		List<Operand<?>> wanted = IntStream.range(0, sources.size())
			.filter(i -> !expected.get(i).isNull())
			.<Operand<?>>mapToObj(sources::get)
			.toList();
		return wanted.isEmpty() ? List.of() : Autodiff.gradients(tf, y, wanted, Autodiff.Unconnected.ZERO).toList();
	}

	private static void compare(SoftAssertions softly, JsonNode test, Tensors actual) {
		List<Tensor> expected = Stream.of("first", "second")
			.flatMap(order -> test.path(order).valueStream())
			.filter(gradient -> !gradient.isNull())
			.map(GradientEdgesTests::tensor)
			.toList();
		for (int i = 0; i < expected.size(); i++) {
			float[] ours = actual.get(i).toFloatArray();
			float[] pythons = expected.get(i).toFloatArray();
			String name = "gradient " + i + " of " + test.get("op") + test.get("attributes");
			assertThat(actual.get(i).shape()).as(name).isEqualTo(expected.get(i).shape());
			softly
				.assertThat(IntStream.range(0, ours.length)
					.filter(at -> !agree(ours[at], pythons[at]))
					.mapToObj(at -> "at " + at + ": " + ours[at] + ", not " + pythons[at])
					.toList())
				.as(name)
				.isEmpty();
		}
	}

	private static boolean agree(float ours, float pythons) {
		return Float.isFinite(pythons) ? Math.abs(ours - pythons) <= 1e-5 + 1e-4 * Math.abs(pythons)
				: Float.compare(ours, pythons) == 0;
	}

}
