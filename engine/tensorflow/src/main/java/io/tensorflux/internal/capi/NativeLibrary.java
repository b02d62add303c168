package io.tensorflux.internal.capi;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

import org.bytedeco.javacpp.Loader;
import org.tensorflow.TensorFlow;
import org.tensorflow.internal.c_api.TF_Status;

import io.tensorflux.ConfigurationException;
import io.tensorflux.NativeLibraryException;

/** Loads TensorFlow's native library, and says why when that fails. */
final class NativeLibrary {

	private static final String ONEDNN = "TF_ENABLE_ONEDNN_OPTS";

	private static final String ONEDNN_ALLOCATOR = "TF_ONEDNN_USE_SYSTEM_ALLOCATOR";

	/**
	 * The symbol of {@code tsl::port::AlignedMalloc}. Both libraries have a copy.
	 */
	private static final String ALIGNED_MALLOC = "_ZN3tsl4port13AlignedMallocEmi";

	/**
	 * The symbols of {@code OpKernelContext::allocate_tensor} and
	 * {@code allocate_output}, which fail the op if they get no memory. Some kernels,
	 * such as the parser of examples, also make tensors without them, and would write to
	 * a null pointer.
	 */
	private static final String CHECKS_ITS_TENSORS = "_ZN10tensorflow15OpKernelContext15allocate_";

	/**
	 * The symbol of {@code TfAllocatorAdapter::Allocate}, which gives a compiled function
	 * its buffers, and fails the call if it gets no memory.
	 */
	private static final String XLA_BUFFERS = "_ZN15stream_executor18TfAllocatorAdapter8Allocate";

	private static boolean loaded;

	private static final Set<String> CUSTOM_OPS = ConcurrentHashMap.newKeySet();

	private NativeLibrary() {
	}

	/**
	 * TensorFlow reads its choice of kernels from the environment once, as it loads. It
	 * would turn oneDNN on for recent processors, but those kernels turn NaNs into
	 * numbers and can end the process on an empty tensor.
	 */
	static synchronized void load(boolean allowsOneDnn) {
		if (loaded) {
			return;
		}
		// JavaCPP otherwise caps the whole process at four times the heap, which a big
		// model beside a small heap exceeds.
		System.getProperties().putIfAbsent("org.bytedeco.javacpp.maxPhysicalBytes", "0");
		if (!allowsOneDnn && System.getenv(ONEDNN) == null) {
			CLibrary.setEnvironmentVariable(ONEDNN, "0");
		}
		// oneDNN's own allocator never gives memory back, and makes all calls wait ten
		// seconds when one is refused.
		if (System.getenv(ONEDNN_ALLOCATOR) == null) {
			CLibrary.setEnvironmentVariable(ONEDNN_ALLOCATOR, "true");
		}
		TensorFlowLog.beforeLoading(allowsOneDnn || System.getenv(ONEDNN) != null);
		try {
			TensorFlow.version();
			TensorFlowLog.afterLoading();
			loaded = true;
		}
		catch (LinkageError failure) {
			throw diagnose(failure);
		}
		// A user who has chosen TensorFlow's capped allocator has set a limit of their
		// own.
		String capped = System.getenv("TF_CPU_ALLOCATOR_USE_BFC");
		if (!"true".equalsIgnoreCase(capped) && !"1".equals(capped)) {
			Stream.of("libtensorflow_framework.so.2", "libtensorflow_cc.so.2")
				.forEach(library -> MemoryGuard.watch(library, ALIGNED_MALLOC,
						frame -> NativeStack.hasCaller(frame, CHECKS_ITS_TENSORS, XLA_BUFFERS)));
		}
	}

	/** Runs work under the lock of loading, since a second lock could deadlock. */
	static synchronized <T> T loadAnd(Supplier<T> work) {
		load(false);
		return work.get();
	}

	static synchronized void loadOps(Path library) {
		try {
			Set<String> known = NativeOpRegistry.refresh().keySet();
			TensorFlow.loadLibrary(library.toAbsolutePath().toString());
			NativeOpRegistry.refresh().keySet().stream().filter(op -> !known.contains(op)).forEach(CUSTOM_OPS::add);
		}
		catch (UnsatisfiedLinkError failure) {
			throw new ConfigurationException("The op library " + library + " did not load: " + failure.getMessage(),
					"Check the path, and build the library for TensorFlow " + TensorFlow.version()
							+ " on this platform.",
					failure);
		}
	}

	/**
	 * Tells whether an op came from a library, so that nothing is known of its kernel.
	 */
	static boolean isCustomOp(String type) {
		return CUSTOM_OPS.contains(type);
	}

	private static NativeLibraryException diagnose(LinkageError failure) {
		String platform = Loader.getPlatform();
		String file = System.mapLibraryName("jnitensorflow");
		if (Stream.of("/", "-gpu/")
			.allMatch(flavour -> TF_Status.class.getResource(platform + flavour + file) == null)) {
			return new NativeLibraryException(
					"TensorFlow's native library for " + platform
							+ " is not on the class path. The starter brings only the one for the machine that builds.",
					"Add org.tensorflow:tensorflow-core-native with the classifier " + platform
							+ ". It exists for linux-x86_64, linux-x86_64-gpu, linux-arm64, macosx-arm64 and windows-x86_64.",
					failure);
		}
		String cacheFix = "Set -Dorg.bytedeco.javacpp.cachedir to a writable folder with 700 MB free, on a file system that allows execution.";
		try {
			return new NativeLibraryException(
					"TensorFlow's native library could not be unpacked into, or loaded from, " + Loader.getCacheDir()
							+ ": " + Objects.requireNonNullElse(failure.getCause(), failure),
					cacheFix + " On Linux the library needs glibc, which Alpine lacks.", failure);
		}
		catch (IOException unwritable) {
			return new NativeLibraryException(
					"TensorFlow's native library must be unpacked into a cache, but neither ~/.javacpp/cache nor the temporary folder is writable.",
					cacheFix, failure);
		}
	}

}
