package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;

/** A graph that was written by layer, on ONNX Runtime's own Java API. */
final class OnnxRuntimePeer implements AutoCloseable {

	private final OrtEnvironment environment = OrtEnvironment.getEnvironment();

	private final OrtSession session;

	OnnxRuntimePeer(Path file, Threading threading) throws OrtException {
		try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
			if (threading == Threading.ONE_THREAD) {
				options.setIntraOpNumThreads(1);
			}
			if (threading == Threading.ALL_CORES) {
				options.setIntraOpNumThreads(Runtime.getRuntime().availableProcessors());
				options.addConfigEntry("session.intra_op.allow_spinning", "1");
				options.addConfigEntry("session.force_spinning_stop", "1");
			}
			this.session = this.environment.createSession(file.toString(), options);
		}
	}

	float[] call(Rows rows) {
		try (OnnxTensor input = rows.forOnnxRuntime(this.environment);
				OrtSession.Result result = this.session.run(Map.of("x", input))) {
			return ((OnnxTensor) result.get(0)).getFloatBuffer().array();
		}
		catch (OrtException failure) {
			throw new IllegalStateException(failure);
		}
	}

	@Override
	public void close() throws OrtException {
		this.session.close();
	}

	/** The settings among which a user who tunes it would choose. */
	enum Threading {

		DEFAULTS, ONE_THREAD, ALL_CORES;

		@Override
		public String toString() {
			return name().toLowerCase(Locale.ROOT).replace('_', ' ');
		}

	}

}
