package io.tensorflux.internal.ort;

import java.io.IOException;

import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;

import io.tensorflux.internal.capi.FloatMode;

/** Opens the sessions of one graph. */
@FunctionalInterface
interface SessionSource extends AutoCloseable {

	/**
	 * The first would hand a padding of zeros to a max pool, which ignores its padding.
	 * The others write a layer norm with a variance that cancels where the mean is large.
	 */
	String UNSAFE_REWRITES = "Pad_Fusion;LayerNormFusion;LayerNormFusionL1;LayerNormFusionL2;SimplifiedLayerNormFusion";

	/** Callers use {@link #open}. */
	OrtSession create(OrtSession.SessionOptions options) throws IOException, OrtException;

	/**
	 * The first session of a process sets the floating-point mode of the thread that
	 * opens it.
	 */
	default OrtSession open(OrtSession.SessionOptions options) throws IOException, OrtException {
		FloatMode.flushSubnormals();
		try {
			return create(options);
		}
		finally {
			FloatMode.restore();
		}
	}

	/** Opens a session with that many threads, the caller's included. */
	default OrtSession open(int threads) throws IOException, OrtException {
		try (OrtSession.SessionOptions options = options(threads)) {
			return open(options);
		}
	}

	/** Tells whether opening a session later takes little time and memory. */
	default boolean isSmall() {
		return false;
	}

	@Override
	default void close() {
	}

	/** Returns what all our sessions have in common. The caller closes it. */
	static OrtSession.SessionOptions options(int threads) throws OrtException {
		OrtSession.SessionOptions options = new OrtSession.SessionOptions();
		options.setIntraOpNumThreads(threads);
		// A failure is reported to its caller, and its text may hold the caller's values.
		options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
		options.addConfigEntry("session.set_denormal_as_zero", FloatMode.canChange() ? "1" : "0");
		options.addConfigEntry("optimization.disable_specified_optimizers", UNSAFE_REWRITES);
		// A plan of the memory would be kept for each shape that callers ever send.
		options.setMemoryPatternOptimization(false);
		// The pool's threads spin between the ops of a call, and then sleep.
		options.addConfigEntry("session.intra_op.allow_spinning", "1");
		options.addConfigEntry("session.force_spinning_stop", "1");
		return options;
	}

}
