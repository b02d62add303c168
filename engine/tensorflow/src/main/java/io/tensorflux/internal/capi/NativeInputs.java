package io.tensorflux.internal.capi;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

import org.bytedeco.javacpp.BytePointer;
import org.jspecify.annotations.Nullable;
import org.tensorflow.internal.c_api.TF_TString;
import org.tensorflow.internal.c_api.TF_Tensor;
import org.tensorflow.proto.DataType;
import org.tensorflow.proto.NodeDef;

import io.tensorflux.DType;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TfException;
import io.tensorflux.internal.bounds.BoundedOp;
import io.tensorflux.internal.bounds.OpInput;

import static org.tensorflow.internal.c_api.global.tensorflow.TF_DeleteTensor;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_Dim;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_NumDims;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_StringGetDataPointer;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_StringGetSize;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorByteSize;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorData;
import static org.tensorflow.internal.c_api.global.tensorflow.TF_TensorType;

/**
 * The inputs of an op that is about to run, for its bounds rule. Each is fetched when it
 * is first asked for, and is read where it lies.
 */
public final class NativeInputs implements AutoCloseable {

	private final IntPredicate isMeasured;

	private final IntFunction<TF_Tensor> fetch;

	private final @Nullable View[] views;

	/** For a measured input, what is fetched is the result of its measure. */
	NativeInputs(BoundedOp op, IntPredicate isMeasured, IntFunction<TF_Tensor> fetch) {
		this.isMeasured = isMeasured;
		this.fetch = fetch;
		this.views = new View[op.inputTypes().size()];
	}

	/** Checks an eager op, and fails as the check in a graph does. */
	public static void check(NativeRuntime runtime, BoundedOp op, List<EagerHandle> handles) {
		try (NativeStatus status = new NativeStatus();
				NativeInputs inputs = new NativeInputs(op, op::needsMeasure, i -> {
					if (!op.needsMeasure(i)) {
						return handles.get(i).resolve(status);
					}
					NodeDef measure = op.measureOf(i);
					try (EagerHandle lengths = EagerCall
						.once(runtime, measure.getOp(), "", measure.getAttrMap(), List.of(handles.get(i)), 1)
						.get(0)) {
						return lengths.resolve(status);
					}
				})) {
			String refusal = op
				.refusal(i -> op.needsMeasure(i) ? inputs.get(i) : new Deferred(handles.get(i), () -> inputs.get(i)));
			if (refusal != null) {
				throw new TfException(StatusCode.INVALID_ARGUMENT, refusal, "");
			}
		}
	}

	OpInput get(int input) {
		return this.isMeasured.test(input) ? BoundedOp.measured(view(input)) : view(input);
	}

	TF_Tensor tensor(int input) {
		return view(input).tensor;
	}

	private View view(int input) {
		View view = this.views[input];
		if (view == null) {
			view = new View(this.fetch.apply(input));
			this.views[input] = view;
		}
		return view;
	}

	@Override
	public void close() {
		for (View view : this.views) {
			if (view != null) {
				TF_DeleteTensor(view.tensor);
			}
		}
	}

	/** An eager value is resolved only for its elements, as that copies it from a GPU. */
	private static final class Deferred implements OpInput {

		private final EagerHandle handle;

		private final Supplier<OpInput> elements;

		Deferred(EagerHandle handle, Supplier<OpInput> elements) {
			this.handle = handle;
			this.elements = elements;
		}

		@Override
		public double[] dims() {
			return Arrays.stream(this.handle.shape().asArray()).asDoubleStream().toArray();
		}

		@Override
		public double number(int index) {
			return this.elements.get().number(index);
		}

		@Override
		public ByteBuffer text(int index) {
			return this.elements.get().text(index);
		}

	}

	private static final class View implements OpInput {

		private final TF_Tensor tensor;

		private double @Nullable [] dims;

		private @Nullable ByteBuffer data;

		private DataType type = DataType.DT_INVALID;

		private int count;

		View(TF_Tensor tensor) {
			this.tensor = tensor;
		}

		@Override
		public double[] dims() {
			if (this.dims == null) {
				this.dims = new double[TF_NumDims(this.tensor)];
				Arrays.setAll(this.dims, axis -> (double) TF_Dim(this.tensor, axis));
			}
			return this.dims.clone();
		}

		@Override
		public double number(int index) {
			ByteBuffer values = data(index);
			return switch (this.type) {
				case DT_INT32 -> values.getInt(index * 4);
				case DT_INT64, DT_UINT64 -> (double) values.getLong(index * 8);
				case DT_FLOAT -> values.getFloat(index * 4);
				case DT_DOUBLE -> values.getDouble(index * 8);
				default -> {
					DType narrow = DType.find(this.type).orElseThrow();
					yield Tensor.of(narrow, values.slice(index * narrow.byteSize(), narrow.byteSize()))
						.cast(DType.FLOAT64)
						.toDouble();
				}
			};
		}

		@Override
		public double textLength(int index) {
			int first = data(index).get(index * BoundedOp.STRING_CELL);
			// A short string lies in its cell, which starts with its length times four.
			return ((first & 3) == 0) ? (first & 0xff) >> 2 : (double) TF_StringGetSize(string(index));
		}

		@Override
		public ByteBuffer text(int index) {
			long length = (long) textLength(index);
			return (length > 0) ? TF_StringGetDataPointer(string(index)).capacity(length).asByteBuffer()
					: ByteBuffer.allocate(0);
		}

		private TF_TString string(int index) {
			return new TF_TString(TF_TensorData(this.tensor)).position(index);
		}

		/** An index must not wrap around when it is turned into an offset. */
		private ByteBuffer data(int index) {
			ByteBuffer values = this.data;
			if (values == null) {
				this.type = NativeTensors.dataType(TF_TensorType(this.tensor));
				int length = (int) Math.min(TF_TensorByteSize(this.tensor), Integer.MAX_VALUE);
				values = (length > NativeTensors.SMALL) ? TF_TensorData(this.tensor).capacity(length).asByteBuffer()
						: ByteBuffer.allocate(length);
				if (length > 0 && !values.isDirect()) {
					new BytePointer(TF_TensorData(this.tensor)).get(values.array());
				}
				this.count = length / BoundedOp.bytesOf(this.type);
				this.data = values.order(ByteOrder.nativeOrder());
			}
			Objects.checkIndex(index, this.count);
			return values;
		}

	}

}
