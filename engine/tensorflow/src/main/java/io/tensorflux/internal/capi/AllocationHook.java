package io.tensorflux.internal.capi;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongSupplier;

import com.sun.jna.Callback;
import com.sun.jna.CallbackReference;
import com.sun.jna.CallbackThreadInitializer;
import com.sun.jna.Function;
import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import com.sun.jna.ptr.PointerByReference;

/**
 * Lets Java decide on the large allocations of a native library. A call into Java takes
 * microseconds, so a few instructions stand between the library and its allocator. They
 * pass a small allocation on, and take a larger one from a credit. Only the one that
 * overdraws the credit is put to the {@link Policy}.
 *
 * <pre>
 * if (size &gt;= least &amp;&amp; (credit -= size) &lt; 0) {
 *     long answer = callback(arguments);
 *     if (answer != 0) return answer - 1;
 * }
 * return allocator(arguments);
 * </pre>
 *
 * A callback that throws answers zero, so a fault in Java leaves the library as it was.
 */
final class AllocationHook {

	/** Tells whether the instructions here suit this process. */
	static final boolean IS_SUPPORTED = Platform.isLinux() && Platform.ARCH.equals("x86-64");

	private static final long LEAST_COUNTED = 64 << 10;

	/** It takes the size last, and returns an error number. */
	private static final String POSIX = "posix_memalign";

	/** The last two are C++'s {@code new}. A kernel does not survive their failure. */
	private static final List<String> FOR_WORKING_MEMORY = List.of("malloc", "_Znwm", "_Znam");

	/** The addresses of the counters, the callback and the allocator follow the code. */
	private static final int ADDRESSES = 128;

	/** The credit is often written, so it has a cache line of its own. */
	private static final int CREDIT = 128;

	/** The two gaps take the register with the size, which is rdi or rdx. */
	private static final String X86_64 = String.join("", //
			"4c8b1d79000000", // mov r11, [counters]
			"493b%02x", // cmp size, [r11]
			"7c1f", // jl allocate
			"f04929%02x80000000", // lock sub [r11 + CREDIT], size
			"7d15", // jge allocate
			"575652", // push rdi, rsi, rdx
			"ff1569000000", // call [callback]
			"5a5e5f", // pop rdx, rsi, rdi
			"4885c0", // test rax, rax
			"7404", // jz allocate
			"48ffc8", // dec rax
			"c3", // ret
			"ff255f000000"); // allocate: jmp [allocator]

	private static final long ENOMEM = 12;

	private static final CallbackThreadInitializer AS_DAEMON = new CallbackThreadInitializer(true, true,
			"tensorflux-allocation");

	private final Policy policy;

	/** It is never freed, since the libraries stay loaded for good. */
	private final Pointer counters;

	/** JNA frees a callback that Java no longer refers to. */
	private final List<Callback> callbacks = new ArrayList<>();

	AllocationHook(Policy policy) throws IOException {
		this.policy = policy;
		this.counters = CLibrary.newPage();
		setEnabled(false);
	}

	/** While it is off, no native code calls Java, so this class may be unloaded. */
	void setEnabled(boolean enabled) {
		this.counters.setLong(0, enabled ? LEAST_COUNTED : Long.MAX_VALUE);
	}

	/** Lets that many more bytes be allocated before the policy is asked again. */
	void setCredit(long bytes) {
		this.counters.setLong(CREDIT, bytes);
	}

	/** Hooks into a loaded library. See {@link MemoryGuard#watch}. */
	void install(String library, String forTensors) throws IOException {
		Set<String> allocators = new HashSet<>(FOR_WORKING_MEMORY);
		allocators.add(forTensors);
		Map<String, Pointer> slots = ImportTable.find(library, allocators);
		if (!slots.containsKey(forTensors)) {
			throw new IOException("its allocator was not found");
		}
		for (Map.Entry<String, Pointer> slot : slots.entrySet()) {
			Pointer allocator = slot.getValue().getPointer(0);
			boolean isPosix = slot.getKey().equals(POSIX);
			boolean mayFail = slot.getKey().equals(forTensors);
			// An exception of new must not pass through Java, so malloc stands in for it.
			Function function = mayFail ? Function.getFunction(allocator) : CLibrary.function("malloc");
			Allocator callback = isPosix ? likePosix(function) : likeMalloc(function, mayFail);
			Native.setCallbackThreadInitializer(callback, AS_DAEMON);
			this.callbacks.add(callback);
			ImportTable.redirect(slot.getValue(), assemble(isPosix ? 2 : 0, callback, allocator));
		}
	}

	private Allocator likePosix(Function allocator) {
		return (result, alignment, size) -> {
			long address = this.policy.allocate(size, true, () -> {
				PointerByReference memory = new PointerByReference();
				return (allocator.invokeInt(new Object[] { memory, alignment, size }) == 0)
						? Pointer.nativeValue(memory.getValue()) : 0;
			});
			if (address == Policy.UNCHANGED) {
				return 0;
			}
			if (address == Policy.REFUSED) {
				return ENOMEM + 1;
			}
			new Pointer(result).setLong(0, address);
			return 1;
		};
	}

	/** It takes the size first, perhaps with an alignment, and returns the address. */
	private Allocator likeMalloc(Function allocator, boolean mayFail) {
		return (size, alignment, unused) -> {
			long address = this.policy.allocate(size, mayFail,
					() -> allocator.invokeLong(new Object[] { size, alignment }));
			if (address == Policy.UNCHANGED) {
				return 0;
			}
			return ((address == Policy.REFUSED) ? 0 : address) + 1;
		};
	}

	private Pointer assemble(int sizeArgument, Callback callback, Pointer allocator) throws IOException {
		int register = ((sizeArgument == 0) ? 7 : 2) << 3;
		byte[] code = HexFormat.of().parseHex(X86_64.formatted(0x03 | register, 0x83 | register));
		Pointer page = CLibrary.newPage();
		page.write(0, code, 0, code.length);
		page.write(ADDRESSES, new Pointer[] { this.counters, CallbackReference.getFunctionPointer(callback), allocator },
				0, 3);
		CLibrary.protectPage(Pointer.nativeValue(page), CLibrary.READ_EXECUTE);
		return page;
	}

	/** Decides on an allocation that has overdrawn the credit, on the thread that asks. */
	@FunctionalInterface
	interface Policy {

		/** The library's own allocator is to be called. */
		long UNCHANGED = 0;

		/** The allocation fails. This is only for one that may. */
		long REFUSED = -1;

		/**
		 * Returns one of the constants, or the address that the allocator gave, which is
		 * zero if it had no memory.
		 */
		long allocate(long size, boolean mayFail, LongSupplier allocator);

	}

	/** JNA needs it to be public. */
	@FunctionalInterface
	public interface Allocator extends Callback {

		long invoke(long first, long second, long third);

	}

}
