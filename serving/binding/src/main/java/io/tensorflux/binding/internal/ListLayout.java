package io.tensorflux.binding.internal;

import java.util.Collections;
import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.serving.spi.batch.Rows;

/** Tells how the tensors of one call for many items relate to those of one row. */
record ListLayout(FunctionSignature signature) {

	boolean hasBatchAxis(String input) {
		TensorSpec spec = find(this.signature.inputs(), input);
		return spec != null && Rows.hasBatchAxis(spec);
	}

	/** Returns an input for a value that the items share: it once, or it for each. */
	Tensor shared(String input, Tensor value, int count) {
		TensorSpec spec = find(this.signature.inputs(), input);
		if (spec == null || Rows.hasBatchAxis(spec)) {
			return Tensor.ragged(Collections.nCopies(count, value));
		}
		return (value.rank() < spec.shape().numDimensions()) ? Rows.asBatch(value) : value;
	}

	/** Returns what all items get of an output, or null if it has a row for each. */
	@Nullable Tensor common(String output, Tensor value, int count) {
		TensorSpec spec = find(this.signature.outputs(), output);
		if (spec != null && !Rows.hasBatchAxis(spec)) {
			return Rows.hasRows(value, 1) ? Rows.asRow(value) : value;
		}
		if (!Rows.hasRows(value, count)) {
			throw new InvalidInputException(
					"The output '%s' has the shape %s, which is not one row for each of %s items.".formatted(output,
							value.shape(), count),
					"Leave it out of the answer, or call the model with Tensors.");
		}
		return null;
	}

	private static @Nullable TensorSpec find(List<TensorSpec> specs, String name) {
		for (TensorSpec spec : specs) {
			if (spec.name().equals(name)) {
				return spec;
			}
		}
		return null;
	}

}
