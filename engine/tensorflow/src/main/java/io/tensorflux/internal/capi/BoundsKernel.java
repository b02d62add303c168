package io.tensorflux.internal.capi;

import java.lang.System.Logger.Level;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;

import com.google.protobuf.InvalidProtocolBufferException;
import com.sun.jna.Callback;
import com.sun.jna.CallbackThreadInitializer;
import com.sun.jna.Library;
import com.sun.jna.Platform;
import org.bytedeco.javacpp.Loader;
import org.bytedeco.javacpp.Pointer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TF_Buffer;
import org.tensorflow.internal.c_api.TF_Tensor;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.internal.bounds.BoundedOp;
import io.tensorflux.internal.bounds.BoundsPass;
import io.tensorflux.internal.bounds.SizeLimit;
import io.tensorflux.internal.graph.Attrs;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_INTERNAL;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_INVALID_ARGUMENT;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_RESOURCE_EXHAUSTED;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_SetStatus;

/**
 * The op that {@link BoundsPass} puts into graphs, with a kernel that is written in Java.
 * A check that is built from TensorFlow's own ops would take a dozen of them, and could
 * not read the header of a picture.
 * <p>
 * TF Java does not bind the C API for kernels, so JNA does. Pointers cross as longs,
 * which is cheapest, and every platform of TensorFlow has 64 bits.
 */
final class BoundsKernel {

	private static final System.Logger LOG = System.getLogger(BoundsKernel.class.getName());

	/** The kernels that TensorFlow has made, by the number that stands for each. */
	private static final Map<Long, BoundsKernel> KERNELS = new ConcurrentHashMap<>();

	private static final AtomicLong NEXT_ID = new AtomicLong();

	/** By default JNA would also make TensorFlow's symbols visible to other libraries. */
	private static final int RTLD_LAZY = 1;

	private static volatile com.sun.jna.@Nullable NativeLibrary library;

	private static boolean tried;

	private final BoundedOp op;

	/** The input of the checked op that comes first in the check, and is handed on. */
	private final int passed;

	private final BitSet measured = new BitSet();

	private BoundsKernel(NodeDef check) throws InvalidProtocolBufferException {
		this.op = BoundedOp.of(NodeDef.parseFrom(Attrs.get(check, "op").getS()), Attrs.get(check, "limit").getI());
		this.passed = (int) Attrs.get(check, "passed").getI();
		Attrs.integers(check, "measured").forEach(input -> this.measured.set(input.intValue()));
	}

	/** Tells TensorFlow about the op, once its library is loaded. */
	static synchronized void register() {
		if (tried) {
			return;
		}
		tried = true;
		try (NativeStatus status = new NativeStatus()) {
			CLibrary.chooseFolderForJna();
			library = findLibrary();
			long kernel = call("TF_NewKernelBuilder", BoundsPass.CHECK, "CPU", expose((Creation) BoundsKernel::create),
					expose((Computation) BoundsKernel::compute), expose((Deletion) KERNELS::remove));
			call("TF_RegisterOpDefinition", definition(), status.pointer.address());
			status.check();
			call("TF_RegisterKernelBuilder", BoundsPass.CHECK, kernel, status.pointer.address());
			status.check();
		}
		catch (LinkageError failure) {
			LOG.log(Level.WARNING, "This TensorFlow takes no kernel from Java, so " + SizeLimit.PROPERTY
					+ " does not hold in its graphs: " + failure);
		}
	}

	/** Which of TensorFlow's libraries has the functions depends on the platform. */
	private static com.sun.jna.NativeLibrary findLibrary() {
		Map<String, Object> options = Map.of(Library.OPTION_OPEN_FLAGS, Platform.isWindows() ? -1 : RTLD_LAZY);
		UnsatisfiedLinkError absent = new UnsatisfiedLinkError("No library of TensorFlow is known.");
		for (Map.Entry<String, String> loaded : new TreeMap<>(Loader.getLoadedLibraries()).entrySet()) {
			try {
				if (loaded.getKey().contains("tensorflow")) {
					com.sun.jna.NativeLibrary candidate = com.sun.jna.NativeLibrary.getInstance(loaded.getValue(),
							options);
					candidate.getFunction("TF_NewKernelBuilder");
					return candidate;
				}
			}
			catch (UnsatisfiedLinkError failure) {
				absent = failure;
			}
		}
		throw absent;
	}

	private static long definition() {
		long builder = call("TF_NewOpDefinitionBuilder", BoundsPass.CHECK);
		BiConsumer<String, List<String>> add = (part, specs) -> specs
			.forEach(spec -> call("TF_OpDefinitionBuilderAdd" + part, builder, spec));
		add.accept("Input", List.of("value: T", "others: Tothers"));
		add.accept("Output", List.of("output: T"));
		add.accept("Attr", List.of("T: type", "Tothers: list(type) >= 0", "op: string", "limit: int", "passed: int",
				"measured: list(int)"));
		call("TF_OpDefinitionBuilderSetShapeInferenceFunction", builder, expose((Computation) (context, status) -> {
			long shape = call("TF_NewShapeHandle");
			call("TF_ShapeInferenceContextGetInput", context, 0, shape, status);
			call("TF_ShapeInferenceContextSetOutput", context, 0, shape, status);
			call("TF_DeleteShapeHandle", shape);
		}));
		return builder;
	}

	/** The result means nothing if the function has none. */
	private static long call(String function, Object... arguments) {
		return Objects.requireNonNull(library).getFunction(function).invokeLong(arguments);
	}

	/** A thread of TensorFlow stays attached to the JVM, since attaching is slow. */
	private static com.sun.jna.Pointer expose(Callback callback) {
		return JnaTables.expose(callback, new CallbackThreadInitializer(true, false, "tensorflow"));
	}

	/** A kernel that cannot be made has a number too, and fails each call. */
	private static long create(long construction) {
		long id = NEXT_ID.incrementAndGet();
		try {
			KERNELS.put(id, new BoundsKernel(
					NativeBytes.take(NodeDef.parser(), status -> status.check(new TF_Buffer(new Address(
							call("TF_OpKernelConstruction_GetNodeDef", construction, status.pointer.address())))))));
		}
		catch (InvalidProtocolBufferException | RuntimeException | Error failure) {
			LOG.log(Level.ERROR, "A check of a tensor's size could not be set up", failure);
		}
		return id;
	}

	/** Nothing may be thrown, because JNA would drop it and let the op run. */
	private static void compute(long id, long context) {
		try (NativeStatus status = new NativeStatus()) {
			try {
				String refusal = Objects.requireNonNull(KERNELS.get(id)).check(context, status);
				if (refusal == null) {
					return;
				}
				TF_SetStatus(status.pointer, TF_INVALID_ARGUMENT, refusal);
			}
			catch (RuntimeException | Error failure) {
				TF_SetStatus(status.pointer,
						(failure instanceof OutOfMemoryError) ? TF_RESOURCE_EXHAUSTED : TF_INTERNAL,
						"The size of a tensor could not be checked: " + failure);
			}
			call("TF_OpKernelContext_Failure", context, status.pointer.address());
		}
	}

	private @Nullable String check(long context, NativeStatus status) {
		long[] out = new long[1];
		try (NativeInputs inputs = new NativeInputs(this.op, this.measured::get, input -> {
			int place = (input == this.passed) ? 0 : ((input < this.passed) ? input + 1 : input);
			call("TF_GetInput", context, place, out, status.pointer.address());
			return status.check(new TF_Tensor(new Address(out[0])));
		})) {
			String refusal = this.op.refusal(inputs::get);
			if (refusal == null) {
				call("TF_SetOutput", context, 0, inputs.tensor(this.passed).address(), status.pointer.address());
				status.check();
			}
			return refusal;
		}
	}

	interface Creation extends Callback {

		long invoke(long construction);

	}

	interface Computation extends Callback {

		void invoke(long first, long second);

	}

	interface Deletion extends Callback {

		void invoke(long kernel);

	}

	/** Hands JavaCPP a pointer that it did not make. */
	private static final class Address extends Pointer {

		Address(long address) {
			this.address = address;
		}

	}

}
