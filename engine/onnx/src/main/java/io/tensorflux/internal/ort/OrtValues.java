package io.tensorflux.internal.ort;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

import ai.onnxruntime.OnnxTensor;
import org.jspecify.annotations.Nullable;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.internal.capi.NativeMemory;
import io.tensorflux.internal.capi.NativeTensors;
import io.tensorflux.internal.capi.Undo;
import io.tensorflux.internal.graph.SkippingControl;
import io.tensorflux.spi.CallControl;
import io.tensorflux.spi.OutputSize;

/** Tensors in native memory, with the names that a graph has for them. */
final class OrtValues implements AutoCloseable {

	private static final int MAX_KEPT_BYTES = 1 << 20;

	private final Map<String, OnnxTensor> tensors = new LinkedHashMap<>();

	/** One for each argument, and null for strings and what the graph does not read. */
	private final List<@Nullable Slot> slots = new ArrayList<>();

	private OrtValues() {
	}

	/** Joins the parts along their first axis. */
	static OrtValues of(List<String> names, List<List<Tensor>> parts) {
		OrtValues values = new OrtValues();
		return Undo.onFailure(values::close, () -> {
			for (int i = 0; i < names.size(); i++) {
				DType type = parts.get(0).get(i).type();
				if (type == DType.STRING && !names.get(i).isEmpty()) {
					values.addStrings(names.get(i), parts, i);
				}
				else {
					values.allocate(names.get(i), type, joinedDims(parts, i));
				}
			}
			values.fill(parts);
			return values;
		});
	}

	Map<String, OnnxTensor> byName() {
		return this.tensors;
	}

	/** ONNX Runtime copies strings, so their memory cannot be filled again. */
	static boolean areWorthKeeping(List<List<Tensor>> parts) {
		long bytes = 0;
		for (List<Tensor> part : parts) {
			for (Tensor value : part) {
				if (value.type() == DType.STRING) {
					return false;
				}
				bytes += value.byteSize();
			}
		}
		return bytes <= MAX_KEPT_BYTES;
	}

	/** Copies the values as they are now. None may be a string. */
	List<Tensor> copyOut(CallControl control) {
		Tensor[] copies = new Tensor[this.slots.size()];
		for (int i = 0; i < copies.length; i++) {
			Slot slot = Objects.requireNonNull(this.slots.get(i));
			int bytes = slot.memory.buffer().remaining();
			copies[i] = control.skips(i) ? SkippingControl.SKIPPED
					: NativeTensors.copyToHeap(new OutputSize(bytes, bytes), bytes, control,
							() -> Tensor.of(slot.type, slot.memory.buffer(), slot.dims));
		}
		return List.of(copies);
	}

	@Override
	public void close() {
		this.tensors.values().forEach(OnnxTensor::close);
		this.slots.stream().filter(Objects::nonNull).forEach(slot -> slot.memory.close());
	}

	private void addStrings(String name, List<List<Tensor>> parts, int argument) {

		this.slots.add(null);
		this.tensors.put(name, OrtTensors.ofStrings(parts.stream().map(part -> part.get(argument)).toList(),
				joinedDims(parts, argument)));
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
		this.slots.add(new Slot(memory, type, dims));

		this.tensors.put(name, OrtTensors.wrap(memory.buffer(), type, dims));
	}

	/** Returns false if the parts have other shapes. */
	boolean fill(List<List<Tensor>> parts) {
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
	private record Slot(NativeMemory memory, DType type, long[] dims) {
	}

}
