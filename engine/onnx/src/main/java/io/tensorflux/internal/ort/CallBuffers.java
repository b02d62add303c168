package io.tensorflux.internal.ort;

import java.util.List;
import java.util.Optional;
import java.util.Set;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import org.jspecify.annotations.Nullable;

import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.FloatMode;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.spi.CallControl;

/**
 * The native memory of one call, which a later call of the same shapes fills again. From
 * its second use on, it also has room for the results. ONNX Runtime takes as long to hand
 * a new result to Java as to run a small model.
 * <p>
 * With that room, one row of a small dense network takes 6.7 microseconds, not 11.4.
 */
final class CallBuffers implements AutoCloseable {

	/** A small result is always copied, so that room can be made for it. */
	private static final int LEAST_SKIPPED_ELEMENTS = 1024;

	private final OrtValues inputs;

	private @Nullable OrtValues results;

	private boolean isReused;

	private CallBuffers(OrtValues inputs) {
		this.inputs = inputs;
	}

	/**
	 * Joins the parts along their first axis. It fills the spare buffers, or else closes
	 * them.
	 */
	static CallBuffers of(List<String> names, List<List<Tensor>> parts, @Nullable CallBuffers spare) {
		if (spare != null && spare.inputs.fill(parts)) {
			spare.isReused = true;
			return spare;
		}
		Optional.ofNullable(spare).ifPresent(CallBuffers::close);
		return new CallBuffers(OrtValues.of(names, parts));
	}

	boolean hasRoomForResults() {
		return this.results != null;
	}

	/** Expects the next results to have the shapes of these. */
	void makeRoomFor(Set<String> names, List<Tensor> answer) {
		if (this.isReused && this.results == null && !answer.contains(SkippingControl.SKIPPED)
				&& OrtValues.areWorthKeeping(List.of(answer))) {
			this.results = OrtValues.of(List.copyOf(names), List.of(answer));
		}
	}

	void dropRoomForResults() {
		Optional.ofNullable(this.results).ifPresent(OrtValues::close);
		this.results = null;
	}

	/** It fails if there is room for the results and they have other shapes. */
	OrtSession.Result run(OrtSession session, Set<String> outputs, OrtSession.@Nullable RunOptions options)
			throws OrtException {
		FloatMode.flushSubnormals();
		try {
			return (this.results != null) ? session.run(this.inputs.byName(), Set.of(), this.results.byName(), options)
					: session.run(this.inputs.byName(), outputs, options);
		}
		finally {
			FloatMode.restore();
		}
	}

	List<Tensor> copyOut(OrtSession.Result result, CallControl control) {
		if (this.results != null) {
			return this.results.copyOut(control);
		}
		Tensor[] copies = new Tensor[result.size()];
		for (int i = 0; i < copies.length; i++) {
			OnnxTensor value = (OnnxTensor) result.get(i);
			copies[i] = (control.skips(i) && value.getInfo().getNumElements() >= LEAST_SKIPPED_ELEMENTS)
					? SkippingControl.SKIPPED : OrtTensors.copyOut(value, control);
		}
		return List.of(copies);
	}

	@Override
	public void close() {
		this.inputs.close();
		dropRoomForResults();
	}

}
