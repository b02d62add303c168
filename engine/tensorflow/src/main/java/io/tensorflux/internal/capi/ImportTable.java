package io.tensorflux.internal.capi;

import java.io.IOException;
import java.nio.LongBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;
import org.jspecify.annotations.Nullable;

/**
 * The table through which a loaded 64-bit ELF library reaches the symbols of others. A
 * change to it affects that library alone.
 */
final class ImportTable {

	private static final int RTLD_NOW_IF_LOADED = 2 | 4;

	private static final int RTLD_DI_LINKMAP = 2;

	private static final long DT_PLTRELSZ = 2;

	private static final long DT_STRTAB = 5;

	private static final long DT_SYMTAB = 6;

	private static final long DT_JMPREL = 23;

	private static final long DT_RELA = 7;

	private static final long DT_RELASZ = 8;

	private static final long DT_FLAGS = 30;

	private static final long DF_BIND_NOW = 8;

	private static final long SYMBOL_BYTES = 24;

	private ImportTable() {
	}

	/**
	 * Returns where the library keeps the address of each of those functions that it
	 * calls. The result is empty if the library is not loaded, or if it looks functions
	 * up only when they are first called, which would undo a change.
	 */
	static Map<String, Pointer> find(String library, Set<String> functions) {
		return find(library, functions, DT_JMPREL, DT_PLTRELSZ);
	}

	/** Returns where the library keeps the address of another library's variable. */
	static @Nullable Pointer findVariable(String library, String variable) {
		return find(library, Set.of(variable), DT_RELA, DT_RELASZ).get(variable);
	}

	private static Map<String, Pointer> find(String library, Set<String> wanted, long table, long tableBytes) {
		// The handle is never closed, so the library stays where it is.
		Pointer handle = CLibrary.function("dlopen").invokePointer(new Object[] { library, RTLD_NOW_IF_LOADED });
		PointerByReference linkMap = new PointerByReference();
		if (handle == null
				|| CLibrary.function("dlinfo").invokeInt(new Object[] { handle, RTLD_DI_LINKMAP, linkMap }) != 0) {
			return Map.of();
		}
		long base = linkMap.getValue().getLong(0);
		Map<Long, Long> dynamic = new HashMap<>();
		for (Pointer tag = linkMap.getValue().getPointer(16); tag.getLong(0) != 0; tag = tag.share(16)) {
			dynamic.put(tag.getLong(0), tag.getLong(8));
		}
		long relocations = dynamic.getOrDefault(table, 0L);
		// glibc has turned the offsets of the dynamic section into addresses.
		if ((dynamic.getOrDefault(DT_FLAGS, 0L) & DF_BIND_NOW) == 0 || relocations <= base) {
			return Map.of();
		}
		Pointer symbols = new Pointer(dynamic.getOrDefault(DT_SYMTAB, 0L));
		Pointer names = new Pointer(dynamic.getOrDefault(DT_STRTAB, 0L));
		LongBuffer words = new Pointer(relocations).getByteBuffer(0, dynamic.getOrDefault(tableBytes, 0L))
			.asLongBuffer();
		Map<String, Pointer> slots = new HashMap<>();
		BitSet seen = new BitSet();
		// A relocation has three words: the slot, its symbol and type, and an addend.
		for (int i = 0; i < words.limit() && slots.size() < wanted.size(); i += 3) {
			int symbol = (int) (words.get(i + 1) >>> 32);
			if (!seen.get(symbol)) {
				seen.set(symbol);
				String name = names.getString(symbols.getInt(SYMBOL_BYTES * symbol));
				if (wanted.contains(name)) {
					slots.put(name, new Pointer(base + words.get(i)));
				}
			}
		}
		return slots;
	}

	/** Other threads may be using the slot, and see either address. */
	static void redirect(Pointer slot, Pointer target) throws IOException {
		long address = Pointer.nativeValue(slot);
		boolean isProtected = !isWritable(address);
		if (isProtected) {
			CLibrary.protectPage(address, CLibrary.READ_WRITE);
		}
		slot.setPointer(0, target);
		if (isProtected) {
			CLibrary.protectPage(address, CLibrary.READ);
		}
	}

	private static boolean isWritable(long address) throws IOException {
		return Files.readAllLines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)
			.stream()
			.map(line -> line.replace('-', ' ').split(" ", 3))
			.anyMatch(range -> Long.parseUnsignedLong(range[0], 16) <= address
					&& address < Long.parseUnsignedLong(range[1], 16) && range[2].startsWith("rw"));
	}

}
