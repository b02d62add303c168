package io.tensorflux.internal.model;

import java.util.List;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.ManagedFunction;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

/** Compares the outcome of rows in one call with that of each row alone. */
public final class MergedRows {

	private MergedRows() {
	}

	/** Runs the rows as the scheduler does. */
	static Tensors merge(ManagedFunction function, List<Tensor> rows) {
		String input = function.signature().inputs().get(0).name();
		return function.run(rows.stream().map(row -> Tensors.of(input, row)).toList(), true, CallControl.NONE);
	}

	/**
	 * Returns false if the batch fails, which is allowed since its rows then run alone.
	 * Otherwise each row must pass alone too, with the same answer.
	 */
	public static boolean assertSameAsAlone(ManagedFunction function, List<Tensor> rows) {
		Tensors merged;
		try {
			merged = merge(function, rows);
		}
		catch (TfException refused) {
			return false;
		}
		for (int index = 0; index < rows.size(); index++) {
			Tensor row = rows.get(index);
			assertThatCode(() -> function.call(row)).as("%s on %s alone", function, row).doesNotThrowAnyException();
			Tensors alone = function.call(row);
			for (String name : alone.names()) {
				assertThat(merged.get(name).dim(0)).as("%s", function).isEqualTo(rows.size());
				Tensor share = merged.get(name).rows(index, index + 1);
				assertThat(share.shape()).as("%s", function).isEqualTo(alone.get(name).shape());
				assertThat(share.cast(DType.FLOAT64).toDoubleArray()).as("%s on %s", function, row)
					.usingElementComparator((a, b) -> isClose(a, b) ? 0 : Double.compare(a, b))
					.containsExactly(alone.get(name).cast(DType.FLOAT64).toDoubleArray());
			}
		}
		return true;
	}

	private static boolean isClose(double a, double b) {
		return Math.abs(a - b) <= 1e-3 * Math.max(1, Math.min(Math.abs(a), Math.abs(b)));
	}

}
