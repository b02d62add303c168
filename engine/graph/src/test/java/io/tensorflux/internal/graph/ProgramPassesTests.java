package io.tensorflux.internal.graph;

import java.util.List;
import java.util.Map;
import java.util.Set;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.Tensor;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.spi.Vocabulary;

import static io.tensorflux.internal.graph.Graphs.body;
import static io.tensorflux.internal.graph.Graphs.call;
import static io.tensorflux.internal.graph.Graphs.constant;
import static io.tensorflux.internal.graph.Graphs.floats;
import static io.tensorflux.internal.graph.Graphs.op;
import static io.tensorflux.internal.graph.Graphs.program;
import static io.tensorflux.internal.graph.Graphs.variable;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class ProgramPassesTests {

	private static final NodeDef HANDLE = GraphBody.placeholder("h", DataType.DT_RESOURCE, Shape.scalar());

	@Test
	void inliningLeavesNoCallAndRenamesOnlyWhatClashes() {
		GraphBody function = body("y", floats("x", 2), op("y", "Neg", "x"));
		GraphBody main = InliningPass
			.apply(new Program(body("second", floats("in", 2), call("first", "f", "in"), call("second", "f", "first")),
					Map.of("f", function)))
			.main();
		Map<String, NodeDef> nodes = GraphBody.byName(main.nodes());
		assertThat(main.nodes()).noneMatch(OpTrait.CALL::matches);
		assertThat(GraphBody.source(nodes, main.outputs().get(0))).isEqualTo("y_1:0");
		assertThat(GraphBody.source(nodes, nodes.get("y_1").getInput(0))).isEqualTo("y:0");
		assertThat(GraphBody.source(nodes, nodes.get("y").getInput(0))).isEqualTo("in:0");
	}

	@ParameterizedTest
	@CsvSource({ "Identity, ResourceGather", "StopGradient, GatherV2" })
	void aGatherReadsFromTheVariableUnlessAGradientIsStoppedBetween(String between, String gather) {
		Program program = program("y", floats("ids", -1), variable("v"), op("read", "ReadVariableOp", "v"),
				op("table", between, "read"), constant("axis", Tensor.scalar(0)),
				op("y", "GatherV2", "table ids axis"));
		assertThat(GraphBody.byName(RowReadsPass.apply(program).main().nodes()).get("y").getOp()).isEqualTo(gather);
	}

	@ParameterizedTest
	@CsvSource({ "ReadVariableOp, false, STRAIGHT", "Assert, false, STRAIGHT", "RandomUniform, true, STRAIGHT",
			"AssignAdd, true, STRAIGHT", "QueueDequeueV2, true, WAITS", "While, false, LOOPS" })
	void effectsAreFoundInsideFunctions(String type, boolean writes, GraphKind kind) {
		Effects effects = Effects
			.of(new Program(body("y", call("y", "f", "")), Map.of("f", body("op", op("op", type, "")))));
		assertThat(effects.stateWriter().isPresent()).isEqualTo(writes);
		assertThat(effects.kind()).isEqualTo(kind);
	}

	@ParameterizedTest
	@ValueSource(strings = { "Identity", "IdentityN", "StopGradient", "Enter" })
	void aWriteIsTracedToItsVariableThroughACallAndAnOpThatPassesTheHandleOn(String between) {
		GraphBody function = body("x ^write", floats("x"), HANDLE, op("write", "AssignVariableOp", "h x"));
		GraphBody main = body("y", variable("read"), variable("written"), op("x", "ReadVariableOp", "read"),
				op("passed", between, "written"), call("y", "f", "x passed"));
		assertThat(WrittenState.of(new Program(main, Map.of("f", function)))).filteredOn(OpTrait.VARIABLE::matches)
			.extracting(NodeDef::getName)
			.containsExactly("written");
	}

	@Test
	void onlyAWriteThatNoAnswerShowsIsRemoved() {
		Program program = program("y ^advance ^count", floats("x"), variable("seed"), variable("total"),
				op("advance", "AssignAddVariableOp", "seed x"), op("count", "AssignAddVariableOp", "total x"),
				op("y", "ReadVariableOp", "total"));
		Set<OpPlace> unread = UnreadWrites.find(program);
		assertThat(unread).containsExactly(new OpPlace(OpPlace.MAIN, "advance"));
		assertThat(WrittenState.of(UnreadWrites.remove(program, unread))).filteredOn(OpTrait.VARIABLE::matches)
			.extracting(NodeDef::getName)
			.containsExactly("total");
	}

	@ParameterizedTest
	@CsvSource({ "EagerPyFunc, calls back into Python", "Invented, is unknown here",
			"CudnnRNN, has no kernel for CPU" })
	void anOpThatCannotRunIsNamedWithItsPlace(String type, String reason) {
		RunnablePass pass = new RunnablePass(Map.of("f", body("inner", op("inner", type, ""))), Set.of("CPU"));
		assertThatThrownBy(() -> pass.check(body("outer", call("outer", "f", ""))))
			.isInstanceOf(UnsupportedSignatureException.class)
			.hasMessageContaining("Its op %s, at outer/inner, %s", type, reason);
	}

	@ParameterizedTest
	@CsvSource({ "Squeeze, true", "PreventGradient, true", "StringLower, false" })
	void anInputHasAVocabularyOnlyIfItReachesTheTableUnchanged(String between, boolean found) {
		LookupPass pass = new LookupPass(program("y", floats("words", -1), HANDLE, op("keys", between, "words"),
				op("y", "LookupTableFindV2", "h keys")));
		Map<String, Vocabulary> vocabularies = pass.vocabularies(Map.of(0, "words"),
				Map.of(1, TableVocabulary.Keys.of(Tensor.of(new String[] { "a", "b" }))));
		assertThat(vocabularies.values())
			.extracting(known -> known.countUnknown(Tensor.of(new String[] { "b", "c", "d" })))
			.isEqualTo(found ? List.of(2L) : List.of());
	}

}
