package org.tensorflow;

import org.bytedeco.javacpp.Pointer;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

/**
 * Lets Tensorflux supply the operations behind TF Java's operands. {@link Output} is
 * final and accepts only a package-private base class, so this one class has to live
 * here. Not API.
 */
public abstract class TensorfluxOperation extends AbstractOperation {

	/**
	 * Never dereferenced: TF Java only asks whether it is null, and rejects foreign
	 * operations before using theirs.
	 */
	private static final Pointer NOT_NULL = new Pointer() {
		{
			this.address = 1;
		}
	};

	protected TensorfluxOperation() {
	}

	protected abstract Shape outputShape(int index);

	protected abstract DataType outputType(int index);

	protected abstract Tensor outputValue(int index);

	@Override
	final Pointer getUnsafeNativeHandle(int index) {
		return NOT_NULL;
	}

	@Override
	final Shape shape(int index) {
		return outputShape(index);
	}

	@Override
	final DataType dtype(int index) {
		return outputType(index);
	}

	@Override
	final Tensor tensor(int index) {
		return outputValue(index);
	}

}
