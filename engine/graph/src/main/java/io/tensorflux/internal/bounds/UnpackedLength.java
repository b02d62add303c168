package io.tensorflux.internal.bounds;

import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Counts the bytes that a zlib or gzip file unpacks to, by RFC 1950 to 1952. It adds up
 * the length of each repetition where an {@code Inflater} would copy it, which for a bomb
 * takes seconds. It accepts all that zlib does, and stops only where that must stop too.
 */
final class UnpackedLength {

	private static final int MAX_CODE_BITS = 15;

	private static final int END_OF_BLOCK = 256;

	/** The order in which a block lists the code that its other codes are written in. */
	private static final int[] HEADER_ORDER = { 16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15 };

	private static final Code FIXED_LITERALS = fixedLiterals();

	private static final Code FIXED_DISTANCES = fixedDistances();

	private final ByteBuffer file;

	private final long limit;

	private int position;

	/** The bits that are read but not used, with the next one lowest. */
	private long window;

	private int windowBits;

	private long length;

	private UnpackedLength(ByteBuffer file, long limit) {
		this.file = file;
		this.limit = limit;
	}

	/** Returns the length up to any damage, or else some length past the limit. */
	static long of(ByteBuffer file, boolean isGzip, long limit) {
		UnpackedLength counter = new UnpackedLength(file, limit);
		try {
			if (isGzip) {
				counter.members();
			}
			else {
				counter.skipBytes(2);
				counter.blocks();
			}
			return counter.length;
		}
		catch (IndexOutOfBoundsException damaged) {
			// The kernel gets no further, and tells the caller why.
			return counter.length;
		}
	}

	private void members() {
		while (this.length <= this.limit && bits(16) == 0x8b1f) {
			int flags = bits(16) >> 8;
			skipBytes(6);
			if ((flags & 4) != 0) {
				skipBytes(bits(16));
			}
			// A name and a comment each end with a zero.
			for (int texts = Integer.bitCount(flags & 24); texts > 0;) {
				texts -= (bits(8) == 0) ? 1 : 0;
			}
			skipBytes(flags & 2);
			blocks();
			skipBytes(8);
		}
	}

	private void blocks() {
		for (boolean isLast = false; !isLast && this.length <= this.limit;) {
			isLast = bits(1) == 1;
			switch (bits(2)) {
				case 0 -> {
					skipBytes(0);
					int stored = bits(16);
					skipBytes(2 + stored);
					this.length += stored;
				}
				case 1 -> symbols(FIXED_LITERALS, FIXED_DISTANCES);
				case 2 -> blockWithOwnCodes();
				default -> throw new IndexOutOfBoundsException("No block has this type");
			}
		}
	}

	private void blockWithOwnCodes() {
		int literals = bits(5) + 257;
		int[] widths = new int[literals + bits(5) + 1];
		int[] headerWidths = new int[HEADER_ORDER.length];
		for (int i = 0, count = bits(4) + 4; i < count; i++) {
			headerWidths[HEADER_ORDER[i]] = bits(3);
		}
		Code header = new Code(headerWidths);
		for (int i = 0; i < widths.length;) {
			int symbol = next(header);
			int repeats = switch (symbol) {
				case 16 -> 3 + bits(2);
				case 17 -> 3 + bits(3);
				case 18 -> 11 + bits(7);
				default -> 1;
			};
			Arrays.fill(widths, i, i + repeats, (symbol < 16) ? symbol : ((symbol == 16) ? widths[i - 1] : 0));
			i += repeats;
		}
		symbols(new Code(Arrays.copyOf(widths, literals)),
				new Code(Arrays.copyOfRange(widths, literals, widths.length)));
	}

	private void symbols(Code literals, Code distances) {
		for (int symbol = next(literals); symbol != END_OF_BLOCK
				&& this.length <= this.limit; symbol = next(literals)) {
			if (symbol < END_OF_BLOCK) {
				this.length++;
				continue;
			}
			// Past the first eight, each four symbols cover twice the lengths of the
			// last.
			int step = symbol - END_OF_BLOCK - 1;
			int extraBits = step / 4 - 1;
			this.length += (step < 8) ? 3 + step
					: ((step >= 28) ? 258 : 3 + ((4 + step % 4) << extraBits) + bits(extraBits));
			bits(Math.max(0, next(distances) / 2 - 1));
		}
	}

	private int next(Code code) {
		fill();
		int entry = code.shortCodes[(int) this.window & (code.shortCodes.length - 1)];
		if (entry != 0) {
			drop(entry & 15);
			return entry >> 4;
		}
		int place = 0;
		for (int width = 1, skipped = 0; width <= MAX_CODE_BITS; width++) {
			place = 2 * place + bits(1);
			if (place < code.counts[width]) {
				return code.symbols[skipped + place];
			}
			place -= code.counts[width];
			skipped += code.counts[width];
		}
		throw new IndexOutOfBoundsException("No symbol has this code");
	}

	private int bits(int count) {
		fill();
		int value = (int) this.window & ((1 << count) - 1);
		drop(count);
		return value;
	}

	private void fill() {
		while (this.windowBits < 16 && this.position < this.file.limit()) {
			this.window |= (this.file.get(this.position++) & 0xffL) << this.windowBits;
			this.windowBits += 8;
		}
	}

	private void drop(int count) {
		if (count > this.windowBits) {
			throw new IndexOutOfBoundsException("The file is cut off");
		}
		this.window >>>= count;
		this.windowBits -= count;
	}

	/** Drops the rest of the present byte first. */
	private void skipBytes(int count) {
		this.position += count - this.windowBits / 8;
		this.window = 0;
		this.windowBits = 0;
	}

	private static Code fixedLiterals() {
		int[] widths = new int[288];
		Arrays.fill(widths, 8);
		Arrays.fill(widths, 144, 256, 9);
		Arrays.fill(widths, 256, 280, 7);
		return new Code(widths);
	}

	private static Code fixedDistances() {
		int[] widths = new int[32];
		Arrays.fill(widths, 5);
		return new Code(widths);
	}

	/** A Huffman code, made from the width of each symbol's code. */
	private static final class Code {

		private static final int SHORT_BITS = 9;

		/** How many codes have each width. */
		final int[] counts = new int[MAX_CODE_BITS + 1];

		/** The symbols in the order of their codes. */
		final int[] symbols;

		/**
		 * For the next bits, a symbol times 16 plus its width, or zero for a long code.
		 */
		final int[] shortCodes = new int[1 << SHORT_BITS];

		Code(int[] widths) {
			this.symbols = new int[widths.length];
			for (int width : widths) {
				this.counts[width]++;
			}
			int[] nextPlace = new int[MAX_CODE_BITS + 1];
			int[] nextCode = new int[MAX_CODE_BITS + 1];
			for (int width = 1; width < MAX_CODE_BITS; width++) {
				nextPlace[width + 1] = nextPlace[width] + this.counts[width];
				nextCode[width + 1] = 2 * (nextCode[width] + this.counts[width]);
			}
			for (int symbol = 0; symbol < widths.length; symbol++) {
				if (widths[symbol] > 0) {
					this.symbols[nextPlace[widths[symbol]]++] = symbol;
					addIfShort(symbol, widths[symbol], nextCode[widths[symbol]]++);
				}
			}
		}

		/** A code is written with its highest bit first, and any bits may follow it. */
		private void addIfShort(int symbol, int width, int code) {
			for (int bits = Integer.reverse(code) >>> (Integer.SIZE - width); width <= SHORT_BITS
					&& bits < this.shortCodes.length; bits += 1 << width) {
				this.shortCodes[bits] = 16 * symbol + width;
			}
		}

	}

}
