package io.tensorflux.internal.ort;

import java.lang.System.Logger.Level;
import java.util.Optional;

import org.apache.commons.lang3.exception.ExceptionUtils;

import io.tensorflux.internal.capi.MemoryGuard;
import io.tensorflux.internal.onnx.proto.OnnxModel;

/**
 * Loads ONNX Runtime when it is first needed. This class names none of its types, so that
 * it also works in an application that has excluded the library.
 */
public final class OrtLibrary {

	private static final System.Logger LOG = System.getLogger(OrtLibrary.class.getName());

	/** The symbol of the aligned form of C++'s {@code new}, which feeds the arenas. */
	private static final String ALIGNED_NEW = "_ZnwmSt11align_val_t";

	private static final Optional<String> WHY_UNAVAILABLE = load();

	private OrtLibrary() {
	}

	/** Returns why ONNX Runtime cannot be used in this process, if so. */
	public static Optional<String> whyUnavailable() {
		return WHY_UNAVAILABLE;
	}

	private static Optional<String> load() {
		if (OrtLibrary.class.getResource("/ai/onnxruntime/OrtEnvironment.class") == null) {
			LOG.log(Level.INFO, "ONNX Runtime is not on the class path, so models run on TensorFlow alone. "
					+ "Most run faster with the dependency com.microsoft.onnxruntime:onnxruntime.");
			return Optional.of("the library is not on the class path");
		}
		try {
			// A message's class checks the version of protobuf as it is initialised.
			Class.forName(OnnxModel.class.getName());
		}
		catch (ClassNotFoundException | LinkageError tooOld) {
			String reason = "protobuf-java is older than 4.33";
			LOG.log(Level.WARNING,
					"Models run on TensorFlow alone, since " + reason + ". Most run faster with a newer one.");
			return Optional.of(reason);
		}
		try {
			SharedEnvironment.keepUntilExit();
			MemoryGuard.watch("libonnxruntime.so.1", ALIGNED_NEW, frame -> true);
			return Optional.empty();
		}
		catch (ReflectiveOperationException | RuntimeException | LinkageError failure) {
			String cause = ExceptionUtils.getRootCauseMessage(failure);
			LOG.log(Level.WARNING, "ONNX Runtime did not load, so models run on TensorFlow alone: " + cause);
			return Optional.of("the library did not load: " + cause);
		}
	}

}
