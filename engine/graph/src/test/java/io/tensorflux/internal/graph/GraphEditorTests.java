package io.tensorflux.internal.graph;

import java.util.Map;

import org.junit.jupiter.api.Test;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.TfException;

import static io.tensorflux.internal.graph.Graphs.body;
import static io.tensorflux.internal.graph.Graphs.floats;
import static io.tensorflux.internal.graph.Graphs.op;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class GraphEditorTests {

	private final GraphEditor editor = new GraphEditor(
			body("y a", floats("x", 2), op("a", "Neg", "x"), op("b", "Abs", "x"), op("y", "AddV2", "a a ^a")));

	@Test
	void anAddedOpGetsANameThatNoOpHasHad() {
		this.editor.prune();
		assertThat(this.editor.add("b", "Abs", Map.of(), "x")).isEqualTo("b_1:0");
		assertThat(this.editor.add("b", "Abs", Map.of(), "x")).isEqualTo("b_2:0");
		assertThat(this.editor.add("c", "Abs", Map.of(), "x")).isEqualTo("c:0");
	}

	@Test
	void redirectingMovesReadersAndResultsButNotControlInputs() {
		this.editor.redirect(Map.of("a:0", "b:0"));
		assertThat(this.editor.node("y").getInputList()).containsExactly("b:0", "b:0", "^a");
		assertThat(this.editor.outputs).containsExactly("y:0", "b:0");
		assertThat(this.editor.readers("b")).containsExactly("y");
	}

	@Test
	void aReplacedOpKeepsItsPlaceAndStopsReadingItsOldInputs() {
		assertThat(this.editor.readers("x")).containsExactly("a", "b");
		this.editor.edit(this.editor.node("a"), node -> node.setInput(0, "b:0"));
		assertThat(this.editor.readers("x")).containsExactly("b");
		assertThat(this.editor.nodes().keySet()).containsExactly("x", "a", "b", "y");
	}

	@Test
	void pruningKeepsArgumentsAndWhatTargetsNeed() {
		this.editor.outputs.clear();
		this.editor.targets.add("b");
		assertThat(this.editor.prune().nodes()).extracting(NodeDef::getName).containsExactly("x", "b");
		assertThat(this.editor.readers("x")).containsExactly("b");
		this.editor.targets.clear();
		assertThat(this.editor.prune().nodes()).extracting(NodeDef::getName).containsExactly("x");
	}

	@Test
	void aMissingOpIsNamed() {
		assertThatThrownBy(() -> this.editor.node("z:1")).isInstanceOf(TfException.class)
			.hasMessageContaining("The graph has no 'z'.");
	}

}
