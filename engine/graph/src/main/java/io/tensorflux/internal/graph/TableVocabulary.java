package io.tensorflux.internal.graph;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.spi.Vocabulary;

/** The keys of the lookup tables that an input goes into. */
public record TableVocabulary(List<Keys> tables) implements Vocabulary {

	@Override
	public long countUnknown(Tensor values) {
		if (values.isRagged()) {
			return IntStream.range(0, values.dim(0)).mapToLong(row -> countUnknown(values.row(row))).sum();
		}
		long unknown = 0;
		if (values.type() == DType.STRING) {
			for (byte[] text : values.toByteStrings()) {
				unknown += knows(text) ? 0 : 1;
			}
		}
		else {
			for (long number : wholeNumbers(values)) {
				unknown += knows(number) ? 0 : 1;
			}
		}
		return unknown;
	}

	@Override
	public Stream<String> entries() {
		return this.tables.stream()
			.flatMap(keys -> Stream.concat(
					Arrays.stream(keys.texts).map(text -> new String(text, StandardCharsets.UTF_8)),
					Arrays.stream(keys.numbers).mapToObj(Long::toString)));
	}

	private boolean knows(byte[] text) {
		for (Keys keys : this.tables) {
			if (Arrays.binarySearch(keys.texts, text, Arrays::compare) >= 0) {
				return true;
			}
		}
		return false;
	}

	private boolean knows(long number) {
		for (Keys keys : this.tables) {
			if (Arrays.binarySearch(keys.numbers, keys.casts.applyAsLong(number)) >= 0) {
				return true;
			}
		}
		return false;
	}

	/** Drops fractions, as the cast before a table does. NaN matches no key. */
	private static long[] wholeNumbers(Tensor values) {
		return values.type().isFloating() ? Arrays.stream(values.toDoubleArray())
			.mapToLong(value -> Double.isNaN(value) ? Long.MIN_VALUE : (long) value)
			.toArray() : values.toLongArray();
	}

	/**
	 * The keys of one table, sorted so that they can be searched.
	 *
	 * @param casts what the graph does to a number on its way from the input to the table
	 */
	@SuppressWarnings("ArrayRecordComponent")
	public record Keys(byte[][] texts, long[] numbers, LongUnaryOperator casts) {

		/** Takes a tensor of strings or integers. */
		public static Keys of(Tensor keys) {
			boolean isText = keys.type() == DType.STRING;
			byte[][] texts = isText ? keys.toByteStrings() : new byte[0][];
			long[] numbers = isText ? new long[0] : keys.toLongArray();
			Arrays.sort(texts, Arrays::compare);
			Arrays.sort(numbers);
			return new Keys(texts, numbers, LongUnaryOperator.identity());
		}

		public Keys after(LongUnaryOperator change) {
			return new Keys(this.texts, this.numbers, change);
		}

	}

}
