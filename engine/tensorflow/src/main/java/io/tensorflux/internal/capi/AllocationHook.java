package io.tensorflux.internal.capi;

import java.io.IOException;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.LongPredicate;
import java.util.function.LongSupplier;

import com.sun.jna.Callback;
import com.sun.jna.CallbackThreadInitializer;
import com.sun.jna.Function;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;

/**
 * Lets Java decide on the large allocations of a native library. A call into Java takes
 * microseconds, so a few instructions stand between the library and its allocator. They
 * pass a small allocation on, and take a larger one from a credit. Only the one that
 * overdraws the credit is put to the {@link Policy}.
 *
 * <pre>
 * if (size &gt;= least &amp;&amp; (credit -= size) &lt; 0) {
 *     long answer = callback(size, alignment, framePointer);
 *     if (answer &gt; 0) return answer;
 *     if (answer &lt; 0) size |= 1L &lt;&lt; 63;
 * }
 * return allocator(size, alignment);
 * </pre>
 *
 * A refusal asks the allocator for an impossible size, so it fails in its own way, with
 * null or a C++ exception. A callback that throws answers zero, so a fault in Java leaves
 * the library as it was.
 */
final class AllocationHook {

	private static final long LEAST_COUNTED = 64 << 10;

	/** The last two are C++'s {@code new}. A kernel does not survive their failure. */
	private static final List<String> FOR_WORKING_MEMORY = List.of("malloc", "_Znwm", "_Znam");

	/** The addresses of the counters, the callback and the allocator follow the code. */
	private static final int ADDRESSES = 128;

	/** The credit is often written, so it has a cache line of its own. */
	private static final int CREDIT = 128;

	private static final String X86_64 = """
			4c8b1d79000000    mov r11, [counters]
			493b3b            cmp rdi, [r11]
			7c26              jl allocate
			f04929bb80000000  lock sub [r11 + CREDIT], rdi
			7d1c              jge allocate
			575656            push rdi, rsi, rsi
			4889ea            mov rdx, rbp
			ff1566000000      call [callback]
			5e5e5f            pop rsi, rsi, rdi
			4885c0            test rax, rax
			7408              jz allocate
			7801              js refuse
			c3                ret
			480fbaef3f        refuse: bts rdi, 63
			ff2558000000      allocate: jmp [allocator]
			""";

	private static final String ARM_64 = """
			10040058  ldr x16, counters
			110240f9  ldr x17, [x16]
			1f0011eb  cmp x0, x17
			ab020054  b.lt allocate
			10020291  add x16, x16, CREDIT
			117e5fc8  again: ldxr x17, [x16]
			310200eb  subs x17, x17, x0
			117e0fc8  stxr w15, x17, [x16]
			afffff35  cbnz w15, again
			ea010054  b.ge allocate
			fd7bbea9  stp x29, x30, [sp, -32]!
			e00701a9  stp x0, x1, [sp, 16]
			e2031daa  mov x2, x29
			b0020058  ldr x16, callback
			00023fd6  blr x16
			1f0000f1  cmp x0, 0
			f10300aa  mov x17, x0
			e00741a9  ldp x0, x1, [sp, 16]
			fd7bc2a8  ldp x29, x30, [sp], 32
			a0000054  b.eq allocate
			6b000054  b.lt refuse
			e00311aa  mov x0, x17
			c0035fd6  ret
			000041b2  refuse: orr x0, x0, 1 << 63
			90010058  allocate: ldr x16, allocator
			00021fd6  br x16
			""";

	/** Each line has the bytes of some instructions, and then what they mean. */
	private static final Map<String, String> LISTINGS = Map.of("x86-64", X86_64, "aarch64", ARM_64);

	private static final CallbackThreadInitializer AS_DAEMON = new CallbackThreadInitializer(true, true,
			"tensorflux-allocation");

	private final Policy policy;

	/** It is never freed, since the libraries stay loaded for good. */
	private final Pointer counters;

	AllocationHook(Policy policy) throws IOException {
		this.policy = policy;
		this.counters = CLibrary.newPage();
		setEnabled(false);
	}

	static boolean isSupported() {
		return Platform.isLinux() && LISTINGS.containsKey(Platform.ARCH);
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
	void install(String library, String forTensors, LongPredicate mayFail) throws IOException {
		Set<String> allocators = new HashSet<>(FOR_WORKING_MEMORY);
		allocators.add(forTensors);
		Map<String, Pointer> slots = ImportTable.find(library, allocators);
		if (!slots.containsKey(forTensors)) {
			throw new IOException("its allocator was not found");
		}
		Function memalign = CLibrary.function("memalign");
		// An exception of new must not pass through Java, so the C functions stand in.
		Function malloc = CLibrary.function("malloc");
		Allocator tensors = (size, alignment, frame) -> this.policy.allocate(size, () -> mayFail.test(frame),
				() -> memalign.invokeLong(new Object[] { (long) alignment, size }));
		Allocator workingMemory = (size, unused, frame) -> this.policy.allocate(size, () -> false,
				() -> malloc.invokeLong(new Object[] { size }));
		for (Map.Entry<String, Pointer> slot : slots.entrySet()) {
			ImportTable.redirect(slot.getValue(), assemble(slot.getKey().equals(forTensors) ? tensors : workingMemory,
					slot.getValue().getPointer(0)));
		}
	}

	private Pointer assemble(Allocator callback, Pointer allocator) throws IOException {
		byte[] code = HexFormat.of().parseHex(LISTINGS.getOrDefault(Platform.ARCH, "").replaceAll(" .*\n", ""));
		Pointer page = CLibrary.newPage();
		page.write(0, code, 0, code.length);
		page.write(ADDRESSES, new Pointer[] { this.counters, JnaTables.expose(callback, AS_DAEMON), allocator }, 0, 3);
		// Linux also brings the instruction cache up to date as a page becomes
		// executable.
		CLibrary.protectPage(Pointer.nativeValue(page), CLibrary.READ_EXECUTE);
		return page;
	}

	/**
	 * Decides on an allocation that has overdrawn the credit, on the thread that asks.
	 */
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
		long allocate(long size, BooleanSupplier mayFail, LongSupplier allocator);

	}

	/** JNA needs it to be public. */
	@FunctionalInterface
	public interface Allocator extends Callback {

		long invoke(long size, int alignment, long frame);

	}

}
