package io.tensorflux.files;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.codecs.spi.Missing;
import io.tensorflux.spi.InputSpecs;
import io.tensorflux.tables.internal.TableSignature;

/** What reading a file must know of the version that answers and the user's choices. */
record ReadOptions(GraphFunction function, TableSignature signature, boolean hasChosenColumns,
		@Nullable DecimalMark decimalMark, @Nullable PixelRange pixelRange, Missing missing) {

	InputSpecs inputs() {
		return this.signature.inputs();
	}

	ReadOptions withSignature(TableSignature other) {
		return new ReadOptions(this.function, other, this.hasChosenColumns, this.decimalMark, this.pixelRange,
				this.missing);
	}

	/** Returns the mark of numbers that a format with types holds as text. */
	DecimalMark markInText() {
		return (this.decimalMark != null) ? this.decimalMark : DecimalMark.USUAL;
	}

	record PixelRange(float black, float white) {
	}

}
