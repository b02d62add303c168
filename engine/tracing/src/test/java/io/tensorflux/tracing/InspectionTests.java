package io.tensorflux.tracing;

import java.util.List;

import org.junit.jupiter.api.Test;
import org.tensorflow.Operand;
import org.tensorflow.op.Op;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Control;
import io.tensorflux.DType;
import io.tensorflux.FunctionGraph;
import io.tensorflux.GraphFunction;
import io.tensorflux.GraphNode;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TracedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

class InspectionTests extends EngineTest {

	private TracedFunction sample() {
		return this.context.define("sample")
			.input("x", DType.FLOAT32, -1, 1)
			.input("y", DType.FLOAT32, -1, 1)
			.device("CPU:0")
			.body((tf, in) -> {
				Operand<TFloat32> square = tf.withName("square").math.square(in.get(0));
				Op check = tf.withName("check")
					.assertThat(tf.math.less(tf.size(square), tf.constant(3)), List.of(tf.constant("too many")));
				Operand<TFloat32> flat = tf.withControlDependencies(check)
					.withName("flat")
					.squeeze(square, org.tensorflow.op.core.Squeeze.axis(1L));
				return Control.cond(tf, tf.constant(true),
						t -> t.withName("scaled").math.mul(flat, t.withName("ten").constant(10f)), t -> flat);
			});
	}

	@Test
	void describesEachOperationOfATrace() {
		FunctionGraph graph = sample().graph();
		GraphNode flat = graph.operation("flat");
		assertThat(List.of(flat.type(), flat.device(), flat.nodeDef().getOp())).containsExactly("Squeeze",
				"/device:CPU:0", "Squeeze");
		assertThat(flat.inputs()).singleElement().hasToString("square:0 float32[-1, 1]");
		assertThat(flat.outputs().get(0).consumers()).extracting(GraphNode::type).containsExactly("If");
		assertThat(flat.controlInputs()).singleElement()
			.matches(GraphNode::isStateful)
			.extracting(GraphNode::name)
			.isEqualTo("check");
		GraphNode.Attribute axes = flat.attributes().get("squeeze_dims");
		assertThat(List.of(axes.type(), axes.isList(), axes.size(), axes.asList(Long.class)))
			.containsExactly("list(int)", true, 1, List.of(1L));
		assertThat(axes.definition().orElseThrow().hasDefaultValue()).isTrue();
		assertThatThrownBy(() -> axes.as(String.class)).hasMessageContaining("asList(Long.class)");
		assertThat(graph.operation("ten").attributes().get("value").as(Tensor.class)).isEqualTo(Tensor.scalar(10f));
		assertThat(graph.operation("scaled").caller()).map(GraphNode::type).contains("If");
	}

	@Test
	void derivesFunctionsFromATraceAndLeavesItAsItWas() {
		TracedFunction sample = sample();
		FunctionGraph graph = sample.graph();
		Tensor x = Tensor.of(new float[] { 3 }, 1, 1);
		Tensor y = Tensor.of(new float[] { 4 }, 1, 1);
		Tensor many = Tensor.zeros(DType.FLOAT32, 3, 1);
		assertThat(graph.returning("square").call(many, y).get("square")).isEqualTo(many);
		assertThat(graph.running("check").call(x, y).size()).isZero();
		assertThatThrownBy(() -> graph.running("check").call(many, y)).hasMessageContainingAll("too many",
				"InspectionTests.java");
		GraphFunction rewired = graph.rewiring("square", 0, "y");
		assertThat(rewired.call(x, y).single()).isEqualTo(vector(160));
		assertThat(rewired.graph().rewiring("scaled", 1, Tensor.scalar(2f)).call(x, y).single()).isEqualTo(vector(32));
		assertThat(sample.call(x, y).single()).isEqualTo(vector(90));
	}

	@Test
	void refusesEditsThatCannotWork() {
		FunctionGraph graph = sample().graph();
		assertFails(() -> graph.returning("scaled"), StatusCode.INVALID_ARGUMENT, "inside the If");
		assertFails(() -> graph.rewiring("square", 0, "square"), StatusCode.INVALID_ARGUMENT, "computed from");
		assertFails(() -> graph.rewiring("square", 0, Tensor.scalar(1)), StatusCode.INVALID_ARGUMENT, "float32[-1, 1]",
				"int32[]");
		assertFails(() -> graph.rewiring("square", 1, "y"), StatusCode.INVALID_ARGUMENT, "no input 1");
		assertFails(() -> graph.operation("squar"), StatusCode.NOT_FOUND, "square");
	}

	@Test
	void returnsAHiddenLayerOfASavedModel() {
		GraphFunction mlp = this.context.load(model("fashion_mlp")).function();
		Tensor image = Tensor.of(floats(json("golden/fashion_mlp.json").at("/request/inputs/pixels/0")), 1, 784);
		Tensors before = mlp.call(image);
		List<GraphNode> layers = mlp.graph().operations().stream().filter(node -> node.type().equals("Relu")).toList();
		assertThat(layers).extracting(layer -> layer.outputs().get(0).shape().get(1)).containsExactly(256L, 128L);
		assertThat(mlp.graph().returning(layers.get(0).name()).call(image).single().toFloatArray())
			.containsExactly(floats(json("reference/fashion_mlp_hidden.json")), within(1e-4f));
		assertThat(mlp.graph().running(layers.get(1).name()).call(image).size()).isZero();
		GraphFunction blind = mlp.graph().rewiring("Softmax", 0, Tensor.zeros(DType.FLOAT32, 1, 10));
		assertThat(blind.call(image).single().toFloatArray()).containsOnly(new float[] { 0.1f }, within(1e-6f));
		assertThat(blind.graph().returning("Softmax").call(image).single()).isEqualTo(blind.call(image).single());
		assertThat(mlp.call(image).single().toFloatArray()).containsExactly(before.single().toFloatArray(),
				within(1e-6f));
	}

	@Test
	void aDerivedFunctionSharesTheModelsTables() {
		FunctionGraph graph = this.context.load(model("text_embed")).function().graph();
		GraphNode lookup = graph.operations()
			.stream()
			.filter(node -> node.type().equals("LookupTableFindV2"))
			.findFirst()
			.orElseThrow();
		assertThat(graph.returning(lookup.name()).call(Tensor.of(new String[] { "good film" })).single().toLongArray())
			.containsExactly(2, 4);
	}

	@Test
	void listsTheOperationsInsideAModelsLoop() {
		assertThat(this.context.load(model("fashion_png")).function().graph().operations())
			.filteredOn(node -> node.type().equals("DecodeImage"))
			.singleElement()
			.satisfies(decode -> {
				assertThat(decode.caller().orElseThrow().type()).endsWith("While");
				assertThat(decode.attributes().get("channels").as(Long.class)).isOne();
			});
	}

}
