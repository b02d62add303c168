package io.tensorflux.reactive;

import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;

import io.tensorflux.GraphFunction;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;

/** Calls a function on rows, together where that works. */
final class RowBatches {

	private final GraphFunction function;

	RowBatches(GraphFunction function) {
		this.function = function;
	}

	static boolean alike(Tensors a, Tensors b) {
		boolean alike = a.names().equals(b.names());
		for (int i = 0; alike && i < a.size(); i++) {
			alike = a.get(i).type() == b.get(i).type() && a.get(i).shape().equals(b.get(i).shape());
		}
		return alike;
	}

	static long byteSize(Tensors row) {
		return row.values().stream().mapToLong(Tensor::byteSize).sum();
	}

	/**
	 * Hands over one answer for each of these alike rows, in order, up to the first row
	 * that fails alone.
	 */
	void answer(List<Tensors> rows, Consumer<Tensors> answers) {
		Tensors first = rows.get(0);
		if (rows.size() == 1) {
			answers.accept(this.function.call(first.map(tensor -> Tensor.stack(List.of(tensor))))
				.map(output -> hasRows(output, 1) ? output.row(0) : output));
			return;
		}
		Tensors outputs;
		try {
			outputs = this.function.call(Tensors.of(first.names(),
					IntStream.range(0, first.size())
						.mapToObj(i -> Tensor.stack(rows.stream().map(row -> row.get(i)).toList()))
						.toList()));
		}
		catch (TfException failure) {
			if (failure.code() != StatusCode.INVALID_ARGUMENT) {
				throw failure;
			}
			answer(rows.subList(0, rows.size() / 2), answers);
			answer(rows.subList(rows.size() / 2, rows.size()), answers);
			return;
		}
		if (outputs.values().stream().allMatch(output -> hasRows(output, rows.size()))) {
			IntStream.range(0, rows.size()).forEach(row -> answers.accept(outputs.map(output -> output.row(row))));
		}
		else {
			rows.forEach(row -> answer(List.of(row), answers));
		}
	}

	private static boolean hasRows(Tensor output, int count) {
		return output.rank() > 0 && output.dim(0) == count;
	}

}
