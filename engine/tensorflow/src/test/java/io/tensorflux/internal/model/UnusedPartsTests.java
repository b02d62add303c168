package io.tensorflux.internal.model;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.GraphDef;
import org.tensorflow.proto.MetaGraphDef;
import org.tensorflow.proto.NodeDef;
import org.tensorflow.proto.SavedModel;
import org.tensorflow.proto.SignatureDef;
import org.tensorflow.proto.TensorInfo;

import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.FunctionDefs;
import io.tensorflux.internal.graph.GraphBody;

import static org.assertj.core.api.Assertions.assertThat;

/** A session keeps only those parts of an export that calls can use. */
class UnusedPartsTests extends RuntimeTest {

	@Test
	void aKerasExportKeepsOneOfItsTwoCopiesOfEachWeight() {
		LoadedModel model = (LoadedModel) this.runtime.load(model("fashion_mlp"));
		List<NodeDef> variables = model.graphDef()
			.getNodeList()
			.stream()
			.filter(node -> node.getOp().equals("VarHandleOp") && !node.getName().startsWith("tensorflux_"))
			.toList();
		List<String> tests = variables.stream().map(variable -> {
			String name = variable.getName();
			model.session.extend(GraphDef.newBuilder()
				.addNode(variable.toBuilder().removeAttr("_class"))
				.addNode(GraphBody.node("held", "VarIsInitializedOp", Map.of(), List.of(name)))
				.build(), "test/" + name, Map.of(name, name));
			return "test/" + name + "/held";
		}).toList();
		List<Tensor> held = model.use(() -> EagerHandle
			.readAndClose(model.session.runOnce(List.of(), List.of(), tests, List.of(), Duration.ZERO)));
		assertThat(held).hasSize(12).filteredOn(Tensor::toBoolean).hasSize(6);
	}

	/** Python exports them so from {@code tf.Variable(..., name="")}. */
	@Test
	void variablesWithoutNamesStayApartWhileOthersAreFreed(@TempDir Path folder) throws IOException {
		Path named = model("fashion_mlp").resolve("1");
		FileUtils.copyDirectory(named.toFile(), folder.toFile());
		SavedModel.Builder file = SavedModel.parseFrom(Files.readAllBytes(named.resolve("saved_model.pb"))).toBuilder();
		file.getMetaGraphsBuilder(0)
			.getGraphDefBuilder()
			.getNodeBuilderList()
			.stream()
			.filter(node -> node.getOp().equals("VarHandleOp"))
			.forEach(node -> node.removeAttr("shared_name"));
		Files.write(folder.resolve("saved_model.pb"), file.build().toByteArray());
		Tensor black = Tensor.of(new float[784], 1, 784);
		assertThat(this.runtime.load(folder).function().call(black))
			.isEqualTo(this.runtime.load(named).function().call(black));
	}

	@Test
	void theFunctionThatSavesIsLeftOut() {
		LoadedModel model = (LoadedModel) this.runtime.load(model("fashion_mlp"));
		assertThat(FunctionDefs.library(model.graphDef()).keySet()).anyMatch(name -> name.contains("traced_restore"))
			.noneMatch(name -> name.contains("traced_save"));
	}

	@Test
	void aVariableStaysIfAnInitialiserUsesItOrASignatureDoesThroughAnotherOp() {
		MetaGraphDef.Builder definition = MetaGraphDef.newBuilder()
			.putSignatureDef("serve",
					SignatureDef.newBuilder().putOutputs("y", TensorInfo.newBuilder().setName("y:0").build()).build());
		definition.getGraphDefBuilder()
			.addAllNode(List.of(variable("weight", "w"), variable("alias", "w"), variable("keys", "k"),
					variable("moment", "m"), read("y", "alias"), read("init", "keys"),
					GraphBody.node("restore", "NoOp", Map.of(), List.of("^weight", "^keys", "^moment"))));
		Initialisation steps = new Initialisation(List.of(new Initialisation.Step(List.of("restore"), Map.of()),
				new Initialisation.Step(List.of("init"), Map.of())), true);
		assertThat(new ServingGraph(definition.build(), steps, Set.of("CPU")).discards)
			.containsExactly("moment/tensorflux_discard");
	}

	private static NodeDef variable(String name, String sharedName) {
		return GraphBody.node(name, "VarHandleOp", Attrs.map("dtype", DataType.DT_FLOAT, "shared_name", sharedName),
				List.of());
	}

	private static NodeDef read(String name, String variable) {
		return GraphBody.node(name, "ReadVariableOp", Attrs.map("dtype", DataType.DT_FLOAT), List.of(variable));
	}

}
