package io.tensorflux.internal.onnxfile;

import java.util.List;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.internal.model.MergedRows;
import io.tensorflux.spi.RowProof;
import io.tensorflux.spi.SavedSignature;

import static org.assertj.core.api.Assertions.assertThat;

class OnnxRowsPassTests extends OnnxFileTest {

	@ParameterizedTest
	@ValueSource(
			strings = { "dense", "convolution", "attention", "lstm", "merged_steps", "embedding", "pieces", "resized" })
	void provenRowsAnswerTheSameAloneAndMerged(String name) {
		SavedSignature function = load(name);
		assertThat(function.rowProof().outcome()).as(function.rowProof().reason()).isEqualTo(RowProof.Outcome.PROVEN);
		assertAnswersAsPython(function, name);
		assertThat(function.signature().outputs().get(0).accepts(function.call(X).single())).isTrue();
		assertThat(MergedRows.assertSameAsAlone(function, List.of(X.rows(0, 1), X.rows(1, 2), X.rows(2, 3)))).isTrue();
	}

	@ParameterizedTest
	@CsvSource({ "centred,MIXED,ReduceMean (mean) works across rows", "softmax_of_rows,MIXED,Softmax",
			"running_total,MIXED,CumSum", "quantised,MIXED,DynamicQuantizeLinear",
			"scaled_by_count,UNKNOWN,uses the size of the batch", "scrambled,UNKNOWN,keep each row whole",
			"reversed,UNKNOWN,Slice", "unknown_op,UNKNOWN,MeanVarianceNormalization" })
	void otherGraphsAreAnsweredAndSayWhyTheyAreNotProven(String name, RowProof.Outcome outcome, String reason) {
		SavedSignature function = load(name);
		assertThat(function.rowProof().outcome()).isEqualTo(outcome);
		assertThat(function.rowProof().reason()).contains(reason);
		assertAnswersAsPython(function, name);
	}

	@ParameterizedTest
	@CsvSource({ "one_row,MIXED,no batch axis of open length", "count_to,MIXED,no batch axis",
			"noise,UNKNOWN,random numbers", "divide_in_loop,UNKNOWN,Loop", "divide_in_function,PROVEN,keeps rows apart",
			"classifier,PROVEN,keeps rows apart" })
	void inputsLoopsAndFunctionsAreJudged(String name, RowProof.Outcome outcome, String reason) {
		RowProof proof = load(name).rowProof();
		assertThat(proof.outcome()).isEqualTo(outcome);
		assertThat(proof.reason()).contains(reason);
	}

}
