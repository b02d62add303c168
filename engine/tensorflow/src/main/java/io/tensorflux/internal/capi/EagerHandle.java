package io.tensorflux.internal.capi;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;
import java.util.Arrays;
import java.util.List;

import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TFE_TensorHandle;
import org.tensorflow.internal.c_api.TF_Tensor;
import org.tensorflow.ndarray.Shape;

import io.tensorflux.ClosedException;
import io.tensorflux.Tensor;
import io.tensorflux.spi.CallControl;

import static org.tensorflow.internal.c_api.global.tensorflow.TFE_DeleteTensorHandle;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_NewTensorHandle;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_TensorHandleCopySharingTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_TensorHandleDim;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_TensorHandleNumDims;
import static org.tensorflow.internal.c_api.global.tensorflow.TFE_TensorHandleResolve;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorByteSize;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorData;

/**
 * A value inside the eager context. Its owner closes it, on a thread and at a time when
 * nobody is using it.
 */
public final class EagerHandle implements AutoCloseable {

	private final NativeRuntime runtime;

	private @Nullable TFE_TensorHandle pointer;

	EagerHandle(NativeRuntime runtime, TFE_TensorHandle pointer) {
		this.runtime = runtime;
		this.pointer = pointer;
		runtime.liveObjects.increment();
	}

	/** Copies a tensor into the context. */
	public static EagerHandle of(NativeRuntime runtime, Tensor tensor) {
		try (NativeStatus status = new NativeStatus()) {
			return new EagerHandle(runtime, copyIn(runtime, tensor, status));
		}
	}

	public Tensor read() {
		try (NativeStatus status = new NativeStatus()) {
			return copyOut(pointer(), status, CallControl.NONE);
		}
	}

	public static List<Tensor> readAndClose(List<EagerHandle> values) {
		try {
			return values.stream().map(EagerHandle::read).toList();
		}
		finally {
			values.forEach(EagerHandle::close);
		}
	}

	/** Writes the values of a tensor of numbers as they lie in memory. */
	public void writeTo(WritableByteChannel file) throws IOException {
		try (NativeStatus status = new NativeStatus()) {
			TF_Tensor tensor = resolve(status);
			try {
				ByteBuffer values = TF_TensorData(tensor).capacity(TF_TensorByteSize(tensor)).asByteBuffer();
				while (values.hasRemaining()) {
					file.write(values);
				}
			}
			finally {
				TF_DeleteTensor(tensor);
			}
		}
	}

	public Shape shape() {
		TFE_TensorHandle handle = pointer();
		try (NativeStatus status = new NativeStatus()) {
			long[] dims = new long[status.check(TFE_TensorHandleNumDims(handle, status.pointer))];
			Arrays.setAll(dims, axis -> TFE_TensorHandleDim(handle, axis, status.pointer));
			return Shape.of(dims);
		}
	}

	@Override
	public void close() {
		if (this.pointer != null) {
			TFE_DeleteTensorHandle(this.pointer);
			this.pointer = null;
			this.runtime.liveObjects.decrement();
		}
	}

	TFE_TensorHandle pointer() {
		if (this.pointer == null) {
			throw new ClosedException("A value was used after it was freed.", "Keep Tensors, not operands.");
		}
		return this.pointer;
	}

	/** Returns a native tensor that shares the value's memory. The caller deletes it. */
	TF_Tensor resolve(NativeStatus status) {
		return status.check(TFE_TensorHandleResolve(pointer(), status.pointer));
	}

	/** Returns another handle on the same memory, which is closed on its own. */
	public EagerHandle share() {
		try (NativeStatus status = new NativeStatus()) {
			return new EagerHandle(this.runtime,
					status.check(TFE_TensorHandleCopySharingTensor(pointer(), status.pointer)));
		}
	}

	static TFE_TensorHandle copyIn(NativeRuntime runtime, Tensor tensor, NativeStatus status) {
		TF_Tensor copy = NativeTensors.copyIn(tensor, runtime.context, status);
		try {
			return status.check(TFE_NewTensorHandle(copy, status.pointer));
		}
		finally {
			TF_DeleteTensor(copy);
		}
	}

	static Tensor copyOut(TFE_TensorHandle handle, NativeStatus status, CallControl control) {
		TF_Tensor tensor = status.check(TFE_TensorHandleResolve(handle, status.pointer));
		try {
			return NativeTensors.copyOut(tensor, control);
		}
		finally {
			TF_DeleteTensor(tensor);
		}
	}

}
