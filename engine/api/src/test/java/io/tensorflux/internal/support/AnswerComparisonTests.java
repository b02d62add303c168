package io.tensorflux.internal.support;

import java.util.List;

import org.junit.jupiter.api.Test;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

class AnswerComparisonTests {

	private static final List<Tensor> PRICE_AND_CHANCE = row(1e6f, 0.01f);

	private final AnswerComparison byElement = AnswerComparison.elementByElement(List.of(PRICE_AND_CHANCE));

	@Test
	void aSmallValueIsNotJudgedByTheLargeOneBesideIt() {
		List<Tensor> moved = row(1e6f, 0.02f);
		assertThat(this.byElement.deviation(PRICE_AND_CHANCE, moved)).isCloseTo(1, within(1e-6));
		assertThat(AnswerComparison.byLargestValue(true).deviation(PRICE_AND_CHANCE, moved)).isCloseTo(1e-8,
				within(1e-10));
	}

	@Test
	void aValueNearZeroIsJudgedByWhatIsUsualAtItsPlace() {
		AnswerComparison comparison = AnswerComparison.elementByElement(List.of(row(10)));
		assertThat(comparison.deviation(row(0), row(0.001f))).isCloseTo(0.001, within(1e-9));
		comparison.learn(row(0.1f));
		assertThat(comparison.deviation(row(0), row(0.001f))).isCloseTo(0.1, within(1e-6));
	}

	@Test
	void anotherShapeOrAOneSidedNanIsInfinitelyFar() {
		assertThat(this.byElement.deviation(PRICE_AND_CHANCE, row(1e6f))).isInfinite();
		assertThat(this.byElement.deviation(PRICE_AND_CHANCE, row(1e6f, Float.NaN))).isInfinite();
		assertThat(this.byElement.deviation(row(Float.NaN, 1), row(Float.NaN, 1.5f))).isEqualTo(0.5);
	}

	@Test
	void integersMustBeEqualOrCountByTheShareThatChanged() {
		List<Tensor> classes = List.of(Tensor.of(new int[] { 1, 2, 3, 4 }));
		List<Tensor> others = List.of(Tensor.of(new int[] { 1, 2, 3, 5 }));
		assertThat(AnswerComparison.elementByElement(List.of(classes)).deviation(classes, others)).isInfinite();
		assertThat(AnswerComparison.byLargestValue(true).deviation(classes, others)).isEqualTo(0.25);
		assertThat(AnswerComparison.byLargestValue(false).deviation(classes, others)).isZero();
	}

	@Test
	void aDifferenceSaysWhereItIs() {
		Tensor expected = Tensor.of(new float[] { 1, 2 });
		Tensor actual = Tensor.of(new float[] { 1, 2.5f });
		assertThat(AnswerComparison.difference(expected, actual, 0.3)).isEmpty();
		assertThat(AnswerComparison.difference(expected, actual, 0.2))
			.hasValue("element 1 differs by 2.5e-01 of the largest value");
		assertThat(AnswerComparison.difference(expected, actual, 0.2, 10)).isEmpty();
		assertThat(AnswerComparison.difference(expected, actual.cast(DType.FLOAT64), 1))
			.hasValue("it is float64[2], not float32[2]");
		assertThat(AnswerComparison.difference(Tensor.ragged(new int[][] { { 1 }, { 2, 3 } }),
				Tensor.ragged(new int[][] { { 1 }, { 2, 4 } }), 1))
			.hasValue("in row 1, element 1 differs");
	}

	@Test
	void floatsOfSixteenBitsMayDifferAHundredTimesAsMuch() {
		Tensor expected = Tensor.scalar(1f).cast(DType.FLOAT16);
		Tensor actual = Tensor.scalar(1.005f).cast(DType.FLOAT16);
		assertThat(AnswerComparison.difference(expected, actual, 1e-4)).isEmpty();
		assertThat(AnswerComparison.difference(expected, actual, 1e-5)).isPresent();
	}

	private static List<Tensor> row(float... values) {
		return List.of(Tensor.of(values, 1, values.length));
	}

}
