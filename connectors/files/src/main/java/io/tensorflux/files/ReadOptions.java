package io.tensorflux.files;

import java.util.List;
import java.util.Map;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.TensorSpec;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.spi.InputSpecs;

/**
 * What reading a file must know of the function and of the user's choices.
 *
 * @param function the version that will answer
 * @param inputs its inputs
 * @param outputs its outputs
 * @param columns the columns that the user named for some inputs
 * @param decimalMark the decimal mark, if the user named it
 * @param pixelRange the range of pixels, if the user named it
 * @param missing what a missing number means
 */
record ReadOptions(GraphFunction function, InputSpecs inputs, List<TensorSpec> outputs,
		Map<String, List<String>> columns, @Nullable DecimalMark decimalMark, @Nullable PixelRange pixelRange,
		Missing missing) {

}
