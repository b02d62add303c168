package io.tensorflux.internal.capi;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;

import org.tensorflow.internal.c_api.TFE_CancellationManager;
import org.tensorflow.internal.c_api.TFE_Op;
import org.tensorflow.internal.c_api.TFE_TensorHandle;
import org.tensorflow.proto.AttrValue;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphKind;

import static org.tensorflow.internal.c_api.global.tensorflow.TFE_CancellationManagerStartCancel;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_DeleteCancellationManager;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_DeleteOp;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_DeleteTensorHandle;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_Execute;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_NewCancellationManager;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_NewOp;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_OpAddInput;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_OpSetAttrValueProto;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_OpSetCancellationManager;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_OpSetDevice;

/**
 * An op or a registered function with its attributes, ready to be run in the eager
 * context from any thread.
 */
public final class EagerCall {

	private final NativeRuntime runtime;

	private final String type;

	private final String device;

	private final Map<String, byte[]> attributes = new HashMap<>();

	private final int outputCount;

	private final GraphKind kind;

	/** The attributes must be complete: TensorFlow does not infer those of lists. */
	public EagerCall(NativeRuntime runtime, String type, String device, Map<String, AttrValue> attributes,
			int outputCount, GraphKind kind) {
		this.runtime = runtime;
		this.type = type;
		this.device = device;
		attributes.forEach((name, value) -> this.attributes.put(name, value.toByteArray()));
		this.outputCount = outputCount;
		this.kind = kind;
	}

	/** Runs one op that neither loops nor waits. The caller closes the results. */
	public static List<Handle> once(NativeRuntime runtime, String type, Map<String, AttrValue> attributes,
			List<Handle> inputs, int outputCount) {
		return new EagerCall(runtime, type, "", attributes, outputCount, GraphKind.STRAIGHT).run(inputs,
				runtime.deadline());
	}

	/** Runs it on values in the context. The caller closes the results. */
	public List<Handle> run(List<Handle> inputs, Deadline deadline) {
		return execute(List.of(), inputs, deadline, (handle, status) -> new Handle(this.runtime, handle));
	}

	/** Runs it on tensors, followed by values in the context. */
	public List<Tensor> call(List<Tensor> arguments, List<Handle> captured, Deadline deadline) {
		return execute(arguments, captured, deadline, (handle, status) -> {
			try {
				return Handle.copyOut(handle, status, deadline.control);
			}
			finally {
				TFE_DeleteTensorHandle(handle);
			}
		});
	}

	private <R> List<R> execute(List<Tensor> arguments, List<Handle> captured, Deadline deadline,
			BiFunction<TFE_TensorHandle, Status, R> takeOver) {
		Frame frame = this.runtime.borrowFrame(this.outputCount);
		Status status = frame.status;
		TFE_Op op = null;
		int unclaimed = this.outputCount;
		try {
			op = status.check(TFE_NewOp(this.runtime.context, this.type, status.pointer));
			describe(op, status);
			for (Tensor argument : arguments) {
				TFE_TensorHandle handle = Handle.copyIn(this.runtime, argument, status);
				TFE_OpAddInput(op, handle, status.pointer);
				TFE_DeleteTensorHandle(handle);
				status.check();
			}
			for (Handle handle : captured) {
				TFE_OpAddInput(op, handle.pointer(), status.pointer);
				status.check();
			}
			switch (this.kind) {
				case STRAIGHT -> start(op, frame);
				case WAITS -> startWatched(op, frame, deadline);
				case LOOPS -> startInTurn(op, frame, deadline);
			}
			List<R> results = new ArrayList<>(this.outputCount);
			for (unclaimed = 0; unclaimed < this.outputCount;) {
				results.add(takeOver.apply(new TFE_TensorHandle(frame.takeOutput(unclaimed++)), status));
			}
			return results;
		}
		finally {
			while (unclaimed < this.outputCount) {
				TFE_DeleteTensorHandle(new TFE_TensorHandle(frame.takeOutput(unclaimed++)));
			}
			TFE_DeleteOp(op);
			this.runtime.returnFrame(frame);
		}
	}

	private void describe(TFE_Op op, Status status) {
		if (!this.device.isEmpty()) {
			TFE_OpSetDevice(op, this.device, status.pointer);
			status.check();
		}
		this.attributes.forEach((name, value) -> {
			try (NativeBytes bytes = new NativeBytes(value)) {
				TFE_OpSetAttrValueProto(op, name, bytes.pointer, bytes.length, status.pointer);
				status.check();
			}
		});
	}

	private void startInTurn(TFE_Op op, Frame frame, Deadline deadline) {
		deadline.acquire(this.runtime.loopPermits);
		try {
			startWatched(op, frame, deadline);
		}
		finally {
			this.runtime.loopPermits.release();
		}
	}

	private void startWatched(TFE_Op op, Frame frame, Deadline deadline) {
		TFE_CancellationManager manager = TFE_NewCancellationManager();
		try {
			TFE_OpSetCancellationManager(op, manager, frame.status.pointer);
			this.runtime.watchdog.watch(deadline, () -> TFE_CancellationManagerStartCancel(manager),
					() -> start(op, frame));
		}
		finally {
			TFE_DeleteCancellationManager(manager);
		}
	}

	private void start(TFE_Op op, Frame frame) {
		frame.count.put(this.outputCount);
		TFE_Execute(op, frame.outputs, frame.count, frame.status.pointer);
		frame.status.check();
	}

}
