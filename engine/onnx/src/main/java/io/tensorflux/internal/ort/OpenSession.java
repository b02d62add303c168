package io.tensorflux.internal.ort;

import java.lang.System.Logger.Level;
import java.util.Arrays;
import java.util.List;

import ai.onnxruntime.NodeInfo;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import ai.onnxruntime.TensorInfo;

import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.HeapTrimmer;

/**
 * A session with its arena. That keeps the working memory of the largest calls, until the
 * {@link HeapTrimmer} asks for it.
 */
final class OpenSession {

	private static final System.Logger LOG = System.getLogger(OpenSession.class.getName());

	private final OrtSession session;

	private final Runnable leaveTrimmer;

	private boolean isClosed;

	OpenSession(OrtSession session, HeapTrimmer trimmer) {
		this.session = session;
		this.leaveTrimmer = trimmer.addArena(this::releaseArena);
	}

	OrtSession session() {
		return this.session;
	}

	synchronized void close() {
		this.isClosed = true;
		this.leaveTrimmer.run();
		try {
			this.session.close();
		}
		catch (OrtException failure) {
			throw OrtGraph.explain(failure);
		}
	}

	/**
	 * Only the end of a run can shrink an arena. So this makes a run that is stopped
	 * before its first op, with the one valid input that it needs to get that far.
	 */
	private synchronized void releaseArena() {
		if (this.isClosed) {
			return;
		}
		try (OrtSession.RunOptions options = new OrtSession.RunOptions(); OrtValues input = firstInput()) {
			options.addRunConfigEntry("memory.enable_memory_arena_shrinkage", "cpu:0");
			options.setTerminate(true);
			this.session.run(input.byName(), options).close();
		}
		catch (OrtException stopped) {
			LOG.log(Level.TRACE, "The run that shrinks an arena has ended", stopped);
		}
	}

	private OrtValues firstInput() throws OrtException {
		for (NodeInfo input : this.session.getInputInfo().values()) {
			if (input.getInfo() instanceof TensorInfo tensor) {
				long[] dims = Arrays.stream(tensor.getShape()).map(size -> (size < 0) ? 1 : size).toArray();
				return OrtValues.of(List.of(input.getName()),
						List.of(List.of(Tensor.zeros(OrtTensors.ourType(tensor), dims))));
			}
		}
		return OrtValues.of(List.of(), List.of(List.of()));
	}

}
