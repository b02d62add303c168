package io.tensorflux.files;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

import org.jspecify.annotations.Nullable;

import io.tensorflux.Examples;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.Utf8;
import io.tensorflux.serving.spi.Invoker;

/**
 * A TFRecord file of {@code tf.Example} records, whose features are the columns. A model
 * that parses examples gets each record as it is.
 */
final class TfRecordTable extends KeyedTable {

	private static final int HEADER_BYTES = Long.BYTES + Integer.BYTES;

	/** The format adds this to each rotated checksum. */
	private static final int CHECKSUM_MASK = 0xa282ead8;

	private final InputStream bytes;

	private final boolean takesExamples;

	private long number;

	TfRecordTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		this.bytes = file.bytes();
		this.takesExamples = !options.hasChosenColumns()
				&& Invoker.of(options.function()).served(options.function()).takesWholeExamples();
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		byte[] header = this.bytes.readNBytes(HEADER_BYTES);
		if (header.length == 0) {
			return null;
		}
		this.number++;
		if (!isIntact(header, HEADER_BYTES)) {
			throw new InvalidInputException("Record " + this.number + " has a damaged length.",
					"Check that it is a TFRecord file.");
		}
		long length = ByteBuffer.wrap(header).order(ByteOrder.LITTLE_ENDIAN).getLong();
		if (length < 0 || length > MAX_ROW) {
			this.bytes.skipNBytes(length + Integer.BYTES);
			return badRow(this.number, "The record has " + length + " bytes, and the limit is " + MAX_ROW + ".", null);
		}
		byte[] checked = this.bytes.readNBytes((int) length + Integer.BYTES);
		if (!isIntact(checked, (int) length + Integer.BYTES)) {
			return badRow(this.number, "The record's checksum is wrong.", null);
		}
		try {
			byte[] record = Arrays.copyOf(checked, (int) length);
			Tensors features = Examples.decode(record);
			Stream<Object> cells = Stream.concat(features.values().stream().map(TfRecordTable::cell),
					Stream.of((Object) record));
			RowLayout layout = this.takesExamples
					? RowLayout.forOnlyInput(this, features.names(), features.size(), "the record")
					: layout(features.names());
			return new SourceRow(layout, this.number, cells.toArray(), null, 0);
		}
		catch (InvalidInputException noExample) {
			return badRow(this.number, noExample.problem(), null);
		}
	}

	/** Tells whether a file that starts so has plain records. */
	static boolean isHeader(byte[] start) throws EOFException {
		return start.length == HEADER_BYTES && isIntact(start, HEADER_BYTES);
	}

	/** Returns a list of the feature's values, or its only value. */
	private static Object cell(Tensor feature) {
		List<?> values = switch (feature.type()) {
			case INT64 -> Arrays.stream(feature.toLongArray()).boxed().toList();
			case STRING -> Stream.of(feature.toByteStrings()).map(Utf8::textIfPossible).toList();
			default -> Arrays.stream(feature.toDoubleArray()).mapToObj(value -> (float) value).toList();
		};
		return (values.size() == 1) ? values.get(0) : values;
	}

	/** Tells whether the last four bytes are the checksum of the others. */
	private static boolean isIntact(byte[] checked, int wanted) throws EOFException {
		if (checked.length < wanted) {
			throw new EOFException();
		}
		CRC32C checksum = new CRC32C();
		checksum.update(checked, 0, wanted - Integer.BYTES);
		return Integer.rotateRight((int) checksum.getValue(), 15) + CHECKSUM_MASK == ByteBuffer.wrap(checked)
			.order(ByteOrder.LITTLE_ENDIAN)
			.getInt(wanted - Integer.BYTES);
	}

}
