package io.tensorflux.internal.ort;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

import ai.onnxruntime.OnnxTensor;
import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.NativeMemory;
import io.tensorflux.internal.capi.NativeTensors;
import io.tensorflux.internal.capi.Undo;

/**
 * The arguments of one call in native memory. Small ones are filled again by the next
 * call of the same shapes, which saves a fifth of a small call.
 */
final class OrtInputs implements AutoCloseable {

	private static final int MAX_KEPT_BYTES = 64 << 10;

	private final Map<String, OnnxTensor> tensors = new LinkedHashMap<>();

	/** One for each argument, and null for one that the graph does not read. */
	private final List<@Nullable Slot> slots = new ArrayList<>();

	private long bytes;

	private OrtInputs() {
	}

	/**
	 * Joins the parts along their first axis. It fills the spare inputs, or else closes
	 * them.
	 */
	static OrtInputs of(List<String> names, List<List<Tensor>> parts, @Nullable OrtInputs spare) {
		if (spare != null && spare.fill(parts)) {
			return spare;
		}
		Optional.ofNullable(spare).ifPresent(OrtInputs::close);
		OrtInputs inputs = new OrtInputs();
		return Undo.onFailure(inputs::close, () -> {
			for (int i = 0; i < names.size(); i++) {
				inputs.allocate(names.get(i), parts.get(0).get(i).type(), joinedDims(parts, i));
			}
			inputs.fill(parts);
			return inputs;
		});
	}

	Map<String, OnnxTensor> byName() {
		return this.tensors;
	}

	boolean isWorthKeeping() {
		return this.bytes <= MAX_KEPT_BYTES;
	}

	@Override
	public void close() {
		this.tensors.values().forEach(OnnxTensor::close);
		this.slots.stream().filter(Objects::nonNull).forEach(slot -> slot.memory.close());
	}

	private void allocate(String name, DType type, long[] dims) {
		if (name.isEmpty()) {
			this.slots.add(null);
			return;
		}
		long size = Arrays.stream(dims).reduce(type.byteSize(), Math::multiplyExact);
		if (size > Integer.MAX_VALUE) {
			throw NativeTensors.tooLarge(size);
		}
		NativeMemory memory = new NativeMemory((int) size);
		this.slots.add(new Slot(memory, dims));
		this.bytes += size;
		this.tensors.put(name, OrtTensors.wrap(memory.buffer(), type, dims));
	}

	private boolean fill(List<List<Tensor>> parts) {
		for (int i = 0; i < this.slots.size(); i++) {
			Slot slot = this.slots.get(i);
			if (slot != null) {
				if (!Arrays.equals(slot.dims, joinedDims(parts, i))) {
					return false;
				}
				ByteBuffer target = slot.memory.buffer().duplicate();
				for (List<Tensor> part : parts) {
					target.put(part.get(i).toBuffer());
				}
			}
		}
		return true;
	}

	private static long[] joinedDims(List<List<Tensor>> parts, int argument) {
		Tensor first = parts.get(0).get(argument);
		long[] dims = new long[first.rank()];
		Arrays.setAll(dims, first::dim);
		for (int i = 1; i < parts.size(); i++) {
			dims[0] += parts.get(i).get(argument).dim(0);
		}
		return dims;
	}

	@SuppressWarnings("ArrayRecordComponent")
	private record Slot(NativeMemory memory, long[] dims) {
	}

}
