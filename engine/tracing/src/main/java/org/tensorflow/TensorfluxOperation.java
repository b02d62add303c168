package org.tensorflow;

import org.bytedeco.javacpp.Pointer;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

/**
 * Lets Tensorflux supply the operations behind TF Java's operands. {@link Output} is
 * final and accepts only a package-private base class, so this one class has to live
 * here. Not API.
 * <p>
 * It splits a package between two jars, which is why the module path is not supported.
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

	/** These three are declared again so that another package can implement them. */
	@Override
	protected abstract Shape shape(int index);

	@Override
	protected abstract DataType dtype(int index);

	@Override
	protected abstract Tensor tensor(int index);

	@Override
	final Pointer getUnsafeNativeHandle(int index) {
		return NOT_NULL;
	}

}
