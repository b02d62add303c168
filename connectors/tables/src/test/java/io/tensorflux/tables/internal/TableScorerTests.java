package io.tensorflux.tables.internal;

import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.tensorflow.types.TFloat32;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.spi.InputSpecs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TableScorerTests {

	private static final Path TESTDATA = Path.of("../../testdata");

	private final TfContext context = TfContext.create();

	private final GraphFunction pair = load("two_in_two_out");

	@AfterAll
	void close() {
		this.context.close();
	}

	@Test
	void aBlockAndSingleRowsBothGivePythonsAnswers() {
		JsonNode golden = JsonMapper.shared().readTree(TESTDATA.resolve("golden/payment_risk.json"));
		JsonNode inputs = golden.at("/request/inputs");
		List<String> names = List.copyOf(inputs.propertyNames());
		GraphFunction risk = load("payment_risk");
		List<Row> rows = rows(risk, names,
				IntStream.range(0, 3)
					.mapToObj(row -> names.stream()
						.map(name -> JsonMapper.shared().treeToValue(inputs.get(name).get(row), Object.class))
						.toArray())
					.toArray(Object[][]::new));
		TableScorer scorer = scorer(risk);
		List<RowAnswer> singly = rows.stream().map(row -> scorer.score(List.of(row)).get(0)).toList();
		for (List<RowAnswer> answers : List.of(scorer.score(rows), singly)) {
			for (int row = 0; row < 3; row++) {
				assertThat(cell(risk, answers.get(row), "flagged"))
					.isEqualTo(golden.at("/response/outputs/flagged/" + row).asBoolean());
				assertThat((Float) cell(risk, answers.get(row), "probability"))
					.isCloseTo((float) golden.at("/response/outputs/probability/" + row).asDouble(), within(1e-5f));
			}
		}
	}

	@Test
	void aFunctionThatMixesRowsSeesEachAlone() {
		GraphFunction centred = this.context.define("centred")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> tf.math.sub(in.<TFloat32>get(0), tf.math.mean(in.<TFloat32>get(0), tf.constant(0))));
		assertThat(scorer(centred).score(rows(centred, List.of("x"), new Object[][] { { 1 }, { 5 }, { 30 } })))
			.containsExactly(answer(0f), answer(0f), answer(0f));
	}

	@Test
	void aRowWithABadCellFailsAloneAndLeavesNothingInTheBlock() {
		List<RowAnswer> answers = scorer(this.pair)
			.score(rows(this.pair, List.of("a", "b"), new Object[][] { { List.of(1, 2), 3 }, { List.of(70, 80), null },
					{ List.of(7, 8, 9), 1 }, { null, 9 }, { List.of(4, 5), 6 } }));
		assertThat(cell(this.pair, answers.get(0), "sum")).isEqualTo(6f);
		assertThat(answers.get(1).problem()).contains("column 2 ('b')");
		assertThat(answers.get(2).problem()).contains("column 1 ('a')", "has the shape [3]");
		assertThat(answers.get(3).problem()).contains("column 1 ('a')", "missing");
		assertThat(cell(this.pair, answers.get(4), "sum")).isEqualTo(15f);
		assertThat(cell(this.pair, answers.get(4), "doubled")).isEqualTo(12);
	}

	@Test
	void aRowThatTensorFlowRefusesFailsAlone() {
		GraphFunction finite = this.context.define("finite")
			.input("x", DType.FLOAT32, -1)
			.body((tf, in) -> tf.debugging.checkNumerics(in.get(0), "not finite"));
		List<RowAnswer> answers = scorer(finite)
			.score(rows(finite, List.of("x"), new Object[][] { { 1 }, { Float.NaN }, { 3 } }));
		assertThat(answers).hasSize(3).startsWith(answer(1f)).endsWith(answer(3f));
		assertThat(answers.get(1).values()).isEmpty();
		assertThat(answers.get(1).problem()).contains("not finite");
	}

	@Test
	void anEmptyCellIsNaNOnlyIfThatIsDeclared() {
		List<Row> rows = rows(this.pair, List.of("a_0", "a_1", "b"), new Object[][] { { 1, null, 3 } });
		assertThat(scorer(this.pair).score(rows).get(0).problem()).contains("column 2 ('a_1')");
		TableScorer filling = new TableScorer(this.pair, CallOptions.streamed(), new Missing(true, ""));
		assertThat((Float) cell(this.pair, filling.score(rows).get(0), "sum")).isNaN();
	}

	@Test
	void aBlockEndsAtItsRowsOrItsBytes() {
		LongPredicate isFull = TableScorer.blockEnd(() -> 3);
		assertThat(LongStream.of(1, 1, 1, 1, 2 << 20, 1).mapToObj(isFull::test)).containsExactly(false, false, true,
				false, true, false);
	}

	private GraphFunction load(String model) {
		return this.context.load(TESTDATA.resolve("models").resolve(model)).function();
	}

	private static TableScorer scorer(GraphFunction function) {
		return new TableScorer(function, CallOptions.streamed(), Missing.REFUSED);
	}

	private static List<Row> rows(GraphFunction function, List<String> names, Object[][] cells) {
		ColumnBinding binding = new TableSignature(InputSpecs.of(function.signature().inputs()),
				function.signature().outputs(), Map.of())
			.bind(names);
		return Stream.of(cells).map(row -> new Row(binding, Arrays.asList(row))).toList();
	}

	private static RowAnswer answer(float value) {
		return new RowAnswer(List.of(value), null);
	}

	private static Object cell(GraphFunction function, RowAnswer answer, String output) {
		assertThat(answer.problem()).isNull();
		return answer.values()
			.get(function.signature().outputs().stream().map(TensorSpec::name).toList().indexOf(output));
	}

	private record Row(ColumnBinding binding, List<Object> cells) implements TableRow {

		@Override
		public Object value(int column, TensorSpec input) {
			return this.cells.get(column);
		}

	}

}
