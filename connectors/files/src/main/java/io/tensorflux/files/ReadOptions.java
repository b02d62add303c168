package io.tensorflux.files;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.tables.spi.TableSignature;

/**
 * What reading a file must know of the function and of the user's choices.
 *
 * @param function the version that will answer
 * @param signature its inputs and outputs as columns
 * @param hasChosenColumns whether the user named the columns of any input
 * @param decimalMark the decimal mark, if the user named it
 * @param pixelRange the range of pixels, if the user named it
 * @param missing what a missing number means
 */
record ReadOptions(GraphFunction function, TableSignature signature, boolean hasChosenColumns,
		@Nullable DecimalMark decimalMark, @Nullable PixelRange pixelRange, Missing missing) {

	InputSpecs inputs() {
		return this.signature.inputs();
	}

}
