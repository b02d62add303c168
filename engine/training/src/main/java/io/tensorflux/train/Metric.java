package io.tensorflux.train;

import java.util.Arrays;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.internal.support.Shapes;

/** A measure of how well scores predict labels, over all rows at once. */
public enum Metric {

	/**
	 * The share of rows whose highest score is at their label. Labels are class numbers,
	 * or one-hot rows. A single score for each row is a probability, which says yes above
	 * one half.
	 */
	ACCURACY,

	/**
	 * The area under the ROC curve: the chance that a row labelled 1 scores higher than
	 * one labelled 0, with ties counting half. It is exact, and NaN if either label is
	 * absent. Each row has one score, or two of which the second counts by how far it
	 * exceeds the first.
	 */
	AUC;

	/**
	 * Measures scores of the shape [rows] or [rows, classes].
	 * @throws InvalidInputException if the labels do not fit them
	 */
	public double of(Tensor labels, Tensor scores) {
		int rows = (scores.rank() == 1 || scores.rank() == 2) ? scores.dim(0) : 0;
		if (rows == 0 || scores.size() == 0 || labels.rank() == 0 || labels.dim(0) != rows
				|| (labels.size() != rows && labels.size() != scores.size())) {
			throw new InvalidInputException(
					"The metric got labels of shape %s for scores of shape %s.".formatted(Shapes.text(labels.shape()),
							Shapes.text(scores.shape())),
					"Give at least one row of scores, and one label for each row.");
		}
		double[] given = labels.cast(DType.FLOAT64).toDoubleArray();
		double[] classes = (given.length == rows) ? given : highest(given, rows);
		double[] values = scores.cast(DType.FLOAT64).toDoubleArray();
		int classCount = Math.max(2, values.length / rows);
		if (Arrays.stream(classes).anyMatch(label -> label < 0 || label >= classCount || label != Math.rint(label))
				|| (this == AUC && classCount > 2)) {
			throw new InvalidInputException("The labels are not all class numbers below "
					+ ((this == AUC) ? 2 : classCount) + ", or there are scores for more classes.",
					"Count the classes from 0.");
		}
		if (Arrays.stream(values).anyMatch(Double::isNaN)) {
			return Double.NaN;
		}
		if (this == AUC) {
			return area(classes, (values.length == rows) ? values
					: IntStream.range(0, rows).mapToDouble(row -> values[2 * row + 1] - values[2 * row]).toArray());
		}
		double[] predicted = (values.length == rows)
				? Arrays.stream(values).map(score -> (score > 0.5) ? 1 : 0).toArray() : highest(values, rows);
		return IntStream.range(0, rows).filter(row -> predicted[row] == classes[row]).count() / (double) rows;
	}

	private static double[] highest(double[] values, int rows) {
		int width = values.length / rows;
		return IntStream.range(0, rows)
			.mapToDouble(row -> IntStream.range(0, width)
				.reduce(0,
						(best, column) -> (values[row * width + column] > values[row * width + best]) ? column : best))
			.toArray();
	}

	/**
	 * Walks up both sorted lists, counting the negatives below and level with each
	 * positive.
	 */
	private static double area(double[] classes, double[] scores) {
		IntFunction<double[]> sorted = label -> IntStream.range(0, scores.length)
			.filter(row -> classes[row] == label)
			.mapToDouble(row -> scores[row])
			.sorted()
			.toArray();
		double[] negatives = sorted.apply(0);
		double[] positives = sorted.apply(1);
		double wins = 0;
		int below = 0;
		int notAbove = 0;
		for (double positive : positives) {
			while (below < negatives.length && negatives[below] < positive) {
				below++;
			}
			while (notAbove < negatives.length && negatives[notAbove] <= positive) {
				notAbove++;
			}
			wins += (below + (double) notAbove) / 2;
		}
		return wins / ((double) negatives.length * positives.length);
	}

}
