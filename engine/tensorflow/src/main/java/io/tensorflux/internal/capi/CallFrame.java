package io.tensorflux.internal.capi;

import java.nio.ByteOrder;
import java.nio.LongBuffer;

import org.bytedeco.javacpp.IntPointer;
import org.bytedeco.javacpp.LongPointer;
import org.bytedeco.javacpp.Pointer;
import org.bytedeco.javacpp.PointerPointer;

/**
 * Scratch space for one call: a status, and arrays of pointers for what goes in and comes
 * out. Frames are pooled, not tied to threads.
 */
final class CallFrame {

	final NativeStatus status = new NativeStatus();

	final int capacity;

	final PointerPointer<Pointer> inputs;

	final PointerPointer<Pointer> outputs;

	final IntPointer count = new IntPointer(NativeBytes.allocate(Integer.BYTES));

	private final LongBuffer inputAddresses;

	private final LongBuffer outputAddresses;

	CallFrame(int capacity) {
		this.capacity = capacity;
		this.inputs = new PointerPointer<>(NativeBytes.allocate((long) capacity * Long.BYTES));
		this.outputs = new PointerPointer<>(NativeBytes.allocate((long) capacity * Long.BYTES));
		this.inputAddresses = addresses(this.inputs, capacity);
		this.outputAddresses = addresses(this.outputs, capacity);
	}

	private static LongBuffer addresses(Pointer array, int length) {
		return new LongPointer(array).capacity(length).asByteBuffer().order(ByteOrder.nativeOrder()).asLongBuffer();
	}

	void setInput(int index, Pointer value) {
		this.inputAddresses.put(index, value.address());
	}

	/** Takes over what TensorFlow left in an output slot, which may be a null pointer. */
	Pointer takeOutput(int index) {
		long address = this.outputAddresses.get(index);
		this.outputAddresses.put(index, 0);
		return new Address(address);
	}

	void free() {
		this.status.close();
		Pointer.free(this.count);
		Pointer.free(this.inputs);
		Pointer.free(this.outputs);
	}

	/** A pointer made without a trip through JNI. */
	private static final class Address extends Pointer {

		Address(long value) {
			this.address = value;
		}

	}

}
