package io.tensorflux.internal.rows;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.internal.graph.GraphBody;
import io.tensorflux.internal.graph.Program;
import io.tensorflux.spi.RowProof;

import static io.tensorflux.internal.graph.Graphs.constant;
import static io.tensorflux.internal.graph.Graphs.floats;
import static io.tensorflux.internal.graph.Graphs.op;
import static io.tensorflux.internal.graph.Graphs.program;
import static org.assertj.core.api.Assertions.assertThat;

class RowProofTests {

	private static final List<TensorSpec> INPUTS = List.of(TensorSpec.of("x", DType.FLOAT32, -1, 3));

	@ParameterizedTest
	@CsvSource({ "Sum, 1, PROVEN", "Cumsum, 1, PROVEN", "Sum, 0, MIXED", "Cumsum, 0, MIXED" })
	void anOpMayWorkAlongAnyAxisButThatOfTheRows(String type, int axis, RowProof.Outcome outcome) {
		assertThat(prove(constant("axis", Tensor.scalar(axis)), op("y", type, "x axis")).outcome()).isEqualTo(outcome);
	}

	@Test
	void aProofKnowsTheShapesOfTheOutputs() {
		RowProof proof = prove(constant("w", Tensor.zeros(DType.FLOAT32, 3, 5)), op("y", "MatMul", "x w"));
		assertThat(proof.outputs().get(0).asArray()).containsExactly(-1, 5);
	}

	@Test
	void anOpWithoutARuleEndsTheProof() {
		RowProof proof = prove(op("y", "Diag", "x"));
		assertThat(proof.outcome()).isEqualTo(RowProof.Outcome.UNKNOWN);
		assertThat(proof.reason()).isEqualTo("its op Diag (y) is not known to keep rows apart");
	}

	@Test
	void aConditionIsAssertedBeforeItsOp() {
		Program program = program("y", floats("x", -1, 3),
				op("y", "Cast", "x", "SrcT", DataType.DT_FLOAT, "DstT", DataType.DT_UINT8));
		assertThat(RowsPass.prove(program, INPUTS, List.of("y")).outcome()).isEqualTo(RowProof.Outcome.UNKNOWN);
		RowProof proof = RowsPass.proveWithConditions(program, INPUTS, List.of("y"));
		assertThat(proof.outcome()).isEqualTo(RowProof.Outcome.PROVEN);
		Map<String, NodeDef> checked = GraphBody.byName(BatchChecks.add(program, proof.conditions()).main().nodes());
		assertThat(GraphBody.controlInputs(checked.get("y")))
			.extracting(input -> GraphBody.find(checked, input).getOp())
			.containsExactly("Assert");
	}

	private static RowProof prove(NodeDef... ops) {
		NodeDef[] all = Stream.concat(Stream.of(floats("x", -1, 3)), Stream.of(ops)).toArray(NodeDef[]::new);
		return RowsPass.prove(program("y", all), INPUTS, List.of("y"));
	}

}
