package io.tensorflux.internal.capi;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

import com.sun.jna.Function;
import com.sun.jna.Memory;
import com.sun.jna.Pointer;

/**
 * Finds what a loaded library does not export, in the symbol table of its 64-bit ELF
 * file. TensorFlow's has a million symbols with 150 MB of names. So only the names of
 * one-byte variables are searched, and then those of the neighbours of the one that was
 * wanted, which the linker took from the same source files.
 */
final class HiddenSymbols {

	private static final int SYMBOL_TABLE = 2;

	private static final int LOCAL_VARIABLE = 1;

	private static final int SECTION_BYTES = 64;

	private static final int SYMBOL_BYTES = 24;

	private static final int SYMBOLS_AT_ONCE = 4096;

	private static final int NEIGHBOURS = 200;

	private static final int MAX_NAME_BYTES = 160;

	private final RandomAccessFile file;

	private long symbols;

	private long count;

	private long names;

	private HiddenSymbols(RandomAccessFile file) throws IOException {
		this.file = file;
		ByteBuffer header = read(0, SECTION_BYTES);
		ByteBuffer sections = read(header.getLong(40), header.getChar(60) * SECTION_BYTES);
		for (int at = 0; at < sections.limit(); at += SECTION_BYTES) {
			if (sections.getInt(at + 4) == SYMBOL_TABLE) {
				this.symbols = sections.getLong(at + 24);
				this.count = sections.getLong(at + 32) / SYMBOL_BYTES;
				this.names = sections.getLong(sections.getInt(at + 40) * SECTION_BYTES + 24);
			}
		}
	}

	/**
	 * Returns the addresses of a one-byte variable and its neighbours by their names, or
	 * nothing if the library has no such symbol.
	 * @param exported any address inside the library
	 */
	static Map<String, Pointer> around(Pointer exported, String variable) throws IOException {
		try (Memory library = new Memory(32)) {
			// This gives the library's path, and then the address at which it starts.
			if (Function.getFunction("libdl.so.2", "dladdr").invokeInt(new Object[] { exported, library }) == 0) {
				return Map.of();
			}
			try (RandomAccessFile file = new RandomAccessFile(library.getPointer(0).getString(0), "r")) {
				return new HiddenSymbols(file).find(variable, library.getPointer(8));
			}
		}
	}

	private Map<String, Pointer> find(String variable, Pointer start) throws IOException {
		for (long first = 0; first < this.count; first += SYMBOLS_AT_ONCE) {
			ByteBuffer some = readSymbols(first, SYMBOLS_AT_ONCE);
			for (int at = 0; at < some.limit(); at += SYMBOL_BYTES) {
				if (some.get(at + 4) == LOCAL_VARIABLE && some.getLong(at + 16) == 1
						&& name(some, at).equals(variable)) {
					return addresses(Math.max(0, first + at / SYMBOL_BYTES - NEIGHBOURS), start);
				}
			}
		}
		return Map.of();
	}

	private Map<String, Pointer> addresses(long first, Pointer start) throws IOException {
		ByteBuffer some = readSymbols(first, 2 * NEIGHBOURS);
		Map<String, Pointer> addresses = new HashMap<>();
		for (int at = 0; at < some.limit(); at += SYMBOL_BYTES) {
			addresses.put(name(some, at), start.share(some.getLong(at + 8)));
		}
		return addresses;
	}

	/** The compiler may have added a dot and a number to a name. */
	private String name(ByteBuffer some, int at) throws IOException {
		String text = new String(read(this.names + Integer.toUnsignedLong(some.getInt(at)), MAX_NAME_BYTES).array(),
				StandardCharsets.ISO_8859_1);
		int end = text.indexOf('\0');
		String name = (end < 0) ? text : text.substring(0, end);
		return name.endsWith(".0") ? name.substring(0, name.length() - 2) : name;
	}

	private ByteBuffer readSymbols(long first, int most) throws IOException {
		return read(this.symbols + first * SYMBOL_BYTES, (int) Math.min(most, this.count - first) * SYMBOL_BYTES);
	}

	private ByteBuffer read(long offset, int length) throws IOException {
		byte[] bytes = new byte[length];
		this.file.seek(offset);
		this.file.readFully(bytes);
		return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
	}

}
