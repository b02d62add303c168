package io.tensorflux.internal.optimize;

import org.tensorflow.ndarray.Shape;
import org.tensorflow.proto.DataType;

import io.tensorflux.Tensor;
import io.tensorflux.internal.graph.GraphBody;

/** A value that is the same in every call. */
sealed interface Constant {

	Shape shape();

	DataType type();

	/** A value on the heap, which the graph will hold. */
	record Literal(Tensor value) implements Constant {

		@Override
		public Shape shape() {
			return this.value.shape();
		}

		@Override
		public DataType type() {
			return this.value.type().dataType();
		}

	}

	/**
	 * A large weight. It stays in native memory, which the rewritten graph shares with
	 * its model.
	 */
	record Stored(StoredWeight weight) implements Constant {

		@Override
		public Shape shape() {
			return GraphBody.shape(this.weight.definition(), 0);
		}

		@Override
		public DataType type() {
			return this.weight.type();
		}

	}

}
