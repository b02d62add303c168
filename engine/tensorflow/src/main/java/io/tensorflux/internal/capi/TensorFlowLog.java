package io.tensorflux.internal.capi;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import com.sun.jna.Function;
import com.sun.jna.Library;
import com.sun.jna.Memory;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import org.tensorflow.TensorFlow;

import io.tensorflux.internal.support.ErrorText;

/**
 * Takes TensorFlow's own log off standard error, and gives it to {@link NativeLog}.
 * <p>
 * The C API reaches none of TensorFlow's loggers. The main one, TSL's, takes a C++ object
 * as a sink, so we lay one out by hand, and read the fields of its entries by offsets.
 * Those hold for TensorFlow 2.18 on Linux on x86-64. Any other build is told to log only
 * what is fatal. The other loggers are heard through {@link StandardError}.
 */
final class TensorFlowLog {

	private static final String MIN_LEVEL = "TF_CPP_MIN_LOG_LEVEL";

	private static final int WARNING = 1;

	private static final int FATAL = 3;

	/** The source files that report on the machine and its memory, and see no tensor. */
	private static final Pattern HARMLESS = Pattern
		.compile("(?:.*/)?(?:cpu_feature_guard|port|process_util|cpu_utils|mlir_graph_optimization_pass|dso_loader"
				+ "|cpu_allocator_impl|bfc_allocator|gpu_device|cudart_stub|cuda_diagnostics)\\.cc");

	/** The source files that report bad input, whose caller is told anyway. */
	private static final Pattern ABOUT_A_CALL = Pattern.compile(".*/(?:core/kernels/.*|lib/(?:jpeg|png|gif)/.*"
			+ "|(?:op_kernel|re2|local_rendezvous|example_proto\\w+)\\.cc)");

	private static final String FRAMEWORK = "libtensorflow_framework.so.2";

	private static final String KERNELS = "libtensorflow_cc.so.2";

	/** This is RTLD_LAZY with RTLD_NOLOAD, so the symbols stay bound as they are. */
	private static final Map<String, Integer> ALREADY_LOADED = Map.of(Library.OPTION_OPEN_FLAGS, 0x1 | 0x4);

	/** How Abseil starts a line: its severity, a time, a thread, a file and a line. */
	private static final Pattern ABSEIL_LINE = Pattern.compile("([IWEF])\\d{4} \\S+ +\\d+ (\\S+):(\\d{1,6})\\] ");

	/** How Abseil, TSL and Protocol Buffers start the line before an abort. */
	private static final Pattern FATAL_LINE = Pattern.compile("F\\d{4} |[-\\d]+ [:.\\d]+: F |\\[libprotobuf FATAL ");

	private TensorFlowLog() {
	}

	/**
	 * TensorFlow reads its level once, for its first line. It announces oneDNN while it
	 * loads, which is before it can be given a sink.
	 */
	static void beforeLoading(boolean mayUseOneDnn) {
		if (!isKnownPlatform()) {
			silence();
		}
		else if (mayUseOneDnn && System.getenv(MIN_LEVEL) == null) {
			CLibrary.setEnvironmentVariable(MIN_LEVEL, Integer.toString(WARNING));
		}
	}

	static void afterLoading() {
		CLibrary.tryCall(() -> {
			try {
				listenToPrints();
				if (Platform.isLinux()) {
					StandardError.redirect(List.of(FRAMEWORK, KERNELS), TensorFlowLog::readStandardError);
				}
				if (isKnownPlatform() && TensorFlow.version().startsWith("2.18.")) {
					redirectTsl();
					return;
				}
			}
			catch (UnsatisfiedLinkError | IOException otherBuild) {
				NativeLog.report(Level.DEBUG, "TensorFlow", true, () -> "Its log cannot be read: " + otherBuild);
			}
			silence();
		});
	}

	private static boolean isKnownPlatform() {
		return Platform.isLinux() && Platform.isIntel();
	}

	private static void silence() {
		if (!ErrorText.logsValues()) {
			CLibrary.setEnvironmentVariable(MIN_LEVEL, Integer.toString(FATAL));
		}
	}

	/** With a listener, {@code tf.print} no longer writes to the standard streams. */
	private static void listenToPrints() {
		NativeLibrary library = Platform.isLinux() ? NativeLibrary.getInstance(KERNELS, ALREADY_LOADED)
				: Platform.isMac() ? NativeLibrary.getProcess() : NativeLibrary.getInstance("tensorflow");
		library.getFunction("TF_RegisterLogListener").invokeVoid(new Object[] { LastingCallbacks.of(arguments -> {
			Pointer text = (Pointer) arguments[0];
			NativeLog.report(Level.INFO, "A print op", false, () -> NativeLog.read(text, text.indexOf(0, (byte) 0)));
		}, Pointer.class) });
	}

	/** Each library has a copy of this logger, though both may be bound to the same. */
	private static void redirectTsl() {
		Pointer sink = newSink();
		for (String library : List.of(FRAMEWORK, KERNELS)) {
			// A std::vector is returned through a hidden argument, as three addresses.
			try (Memory earlier = new Memory(3L * Native.POINTER_SIZE)) {
				call(library, "_ZN3tsl13TFGetLogSinksEv", earlier);
				for (long slot = earlier.getLong(0); slot < earlier.getLong(8); slot += Native.POINTER_SIZE) {
					call(library, "_ZN3tsl15TFRemoveLogSinkEPNS_9TFLogSinkE", new Pointer(slot).getPointer(0));
				}
			}
			call(library, "_ZN3tsl12TFAddLogSinkEPNS_9TFLogSinkE", sink);
		}
	}

	private static Function function(String library, String symbol) {
		return NativeLibrary.getInstance(library, ALREADY_LOADED).getFunction(symbol);
	}

	private static void call(String library, String symbol, Object... arguments) {
		function(library, symbol).invokeVoid(arguments);
	}

	/**
	 * Makes an object that is never freed. It points to its virtual methods: two
	 * destructors, the one that takes an entry, and one that flushes.
	 */
	private static Pointer newSink() {
		Pointer doNothing = function(FRAMEWORK, "_ZN3tsl9TFLogSink12WaitTillSentEv");
		Pointer send = LastingCallbacks.of(arguments -> readTsl((Pointer) arguments[1]), Pointer.class, Pointer.class);
		Pointer sink = new Pointer(Native.malloc(5L * Native.POINTER_SIZE));
		Pointer[] words = { sink.share(Native.POINTER_SIZE), doNothing, doNothing, send, doNothing };
		sink.write(0, words, 0, words.length);
		return sink;
	}

	/** A {@code TFLogEntry} has a severity, a file's name, a line and a text. */
	private static void readTsl(Pointer entry) {
		report(entry.getInt(0), NativeLog.read(entry.getPointer(8), entry.getLong(16)), entry.getInt(40),
				() -> NativeLog.read(entry.getPointer(48), entry.getLong(56)));
	}

	private static void readStandardError(String text) {
		Matcher abseil = ABSEIL_LINE.matcher(text);
		if (FATAL_LINE.matcher(text).lookingAt()) {
			NativeLog.lastWords("TensorFlow", text);
		}
		else if (abseil.lookingAt()) {
			report("IWEF".indexOf(abseil.group(1)), "/" + abseil.group(2), Integer.parseInt(abseil.group(3)),
					() -> text.substring(abseil.end()));
		}
		else {
			NativeLog.report(Level.DEBUG, "A library of TensorFlow", false, () -> text);
		}
	}

	private static void report(int severity, String file, int line, Supplier<String> text) {
		String place = "TensorFlow at " + file.substring(file.lastIndexOf('/') + 1) + ":" + line;
		if (severity >= FATAL) {
			NativeLog.lastWords(place, text.get());
			return;
		}
		Level level = (severity < WARNING || ABOUT_A_CALL.matcher(file).matches()) ? Level.DEBUG
				: (severity == WARNING) ? Level.WARNING : Level.ERROR;
		NativeLog.report(level, place, HARMLESS.matcher(file).matches(), text);
	}

}
