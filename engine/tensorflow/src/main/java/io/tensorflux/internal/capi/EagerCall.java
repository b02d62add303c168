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
import io.tensorflux.TfException;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.internal.graph.OpCatalog;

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
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_TensorHandleNumElements;

/**
 * An op or a registered function with its attributes, ready to be run in the eager
 * context from any thread. Each argument is a {@link Tensor} or a {@link EagerHandle},
 * and the captured handles follow the arguments.
 */
public final class EagerCall {

	/** The device of the ops that work on files and datasets. */
	public static final String CPU = "/device:CPU:0";

	private final NativeRuntime runtime;

	private final String type;

	private final String device;

	private final Map<String, byte[]> attributes = new HashMap<>();

	private final int outputCount;

	private final GraphKind kind;

	private final VirtualCallers virtualCallers;

	/** The attributes must be complete: TensorFlow does not infer those of lists. */
	public EagerCall(NativeRuntime runtime, String type, String device, Map<String, AttrValue> attributes,
			int outputCount, GraphKind kind) {
		this.runtime = runtime;
		this.type = type;
		this.device = device;
		attributes.forEach((name, value) -> this.attributes.put(name, value.toByteArray()));
		this.outputCount = outputCount;
		this.kind = kind;
		// Ops of one type take similar times, unless they call functions.
		this.virtualCallers = (OpCatalog.find(type) == null
				|| attributes.values().stream().anyMatch(EagerCall::namesFunction)) ? new VirtualCallers(runtime, true)
						: runtime.virtualCallersOfOps.computeIfAbsent(type, key -> new VirtualCallers(runtime, true));
	}

	/** Runs one op that neither loops nor waits. An empty device means any. */
	public static List<EagerHandle> once(NativeRuntime runtime, String type, String device,
			Map<String, AttrValue> attributes, List<?> inputs, int outputCount) {
		return new EagerCall(runtime, type, device, attributes, outputCount, GraphKind.STRAIGHT).run(inputs, List.of(),
				runtime.deadline());
	}

	/** Runs it, and leaves the results in the context. The caller closes them. */
	public List<EagerHandle> run(List<?> arguments, List<EagerHandle> captured, Deadline deadline) {
		return execute(arguments, captured, deadline, (handle, status) -> new EagerHandle(this.runtime, handle));
	}

	/** Runs it, and copies the results to the heap. */
	public List<Tensor> call(List<?> arguments, List<EagerHandle> captured, Deadline deadline) {
		return execute(arguments, captured, deadline, (handle, status) -> {
			try {
				return EagerHandle.copyOut(handle, status, deadline.control());
			}
			finally {
				TFE_DeleteTensorHandle(handle);
			}
		});
	}

	private <R> List<R> execute(List<?> arguments, List<EagerHandle> captured, Deadline deadline,
			BiFunction<TFE_TensorHandle, NativeStatus, R> takeOver) {
		CallFrame frame = this.runtime.borrowFrame(this.outputCount);
		NativeStatus status = frame.status;
		TFE_Op op = null;
		int unclaimed = this.outputCount;
		try {
			op = status.check(TFE_NewOp(this.runtime.context, this.type, status.pointer));
			if (!this.device.isEmpty()) {
				TFE_OpSetDevice(op, this.device, status.pointer);
				status.check();
			}
			for (Map.Entry<String, byte[]> attribute : this.attributes.entrySet()) {
				try (NativeBytes bytes = new NativeBytes(attribute.getValue())) {
					TFE_OpSetAttrValueProto(op, attribute.getKey(), bytes.pointer, bytes.length, status.pointer);
					status.check();
				}
			}
			addInputs(op, arguments, status);
			addInputs(op, captured, status);
			switch (this.kind) {
				case STRAIGHT -> startStraight(op, frame, arguments, deadline);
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

	private void addInputs(TFE_Op op, List<?> inputs, NativeStatus status) {
		for (Object input : inputs) {
			if (input instanceof EagerHandle handle) {
				TFE_OpAddInput(op, handle.pointer(), status.pointer);
			}
			else {
				TFE_TensorHandle copy = EagerHandle.copyIn(this.runtime, (Tensor) input, status);
				TFE_OpAddInput(op, copy, status.pointer);
				TFE_DeleteTensorHandle(copy);
			}
			status.check();
		}
	}

	private void startStraight(TFE_Op op, CallFrame frame, List<?> arguments, Deadline deadline) {
		this.virtualCallers.call(() -> size(arguments, frame.status), deadline.control(), () -> {
			start(op, frame);
			return frame;
		});
	}

	private static long size(List<?> arguments, NativeStatus status) {
		return arguments.stream()
			.mapToLong(argument -> (argument instanceof EagerHandle handle)
					? TFE_TensorHandleNumElements(handle.pointer(), status.pointer) : ((Tensor) argument).byteSize())
			.sum();
	}

	private static boolean namesFunction(AttrValue value) {
		return value.hasFunc() || value.getList().getFuncCount() > 0;
	}

	private void startInTurn(TFE_Op op, CallFrame frame, Deadline deadline) {
		deadline.acquire(this.runtime.loopPermits);
		try {
			startWatched(op, frame, deadline);
		}
		finally {
			this.runtime.loopPermits.release();
		}
	}

	private void startWatched(TFE_Op op, CallFrame frame, Deadline deadline) {
		TFE_CancellationManager manager = TFE_NewCancellationManager();
		try {
			TFE_OpSetCancellationManager(op, manager, frame.status.pointer);
			this.runtime.watchdog.watch(deadline, () -> TFE_CancellationManagerStartCancel(manager),
					() -> this.runtime.offload(() -> start(op, frame)));
		}
		finally {
			TFE_DeleteCancellationManager(manager);
		}
	}

	private void start(TFE_Op op, CallFrame frame) {
		frame.count.put(this.outputCount);
		TFE_Execute(op, frame.outputs, frame.count, frame.status.pointer);
		this.runtime.trimmer.working();
		try {
			frame.status.check();
		}
		catch (TfException failure) {
			throw MemoryGuard.explain(failure);
		}
	}

}
