package io.tensorflux.internal.optimize;

import java.io.IOException;
import java.nio.channels.WritableByteChannel;
import java.util.List;
import java.util.Map;

import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.DataType;

import io.tensorflux.Tensor;
import io.tensorflux.spi.Lease;

/** A model's weight, which never changes and lies outside the heap. */
public interface StoredWeight extends CapturedState {

	DataType type();

	/** Returns the memory that is left for copies of its model's weights. */
	RewriteBudget budget();

	/** Copies it to the heap. */
	Tensor read();

	/** Writes its values as they lie in memory, without a copy on the heap. */
	void writeTo(WritableByteChannel file) throws IOException;

	/**
	 * Runs an op on it and on further inputs, without a copy on the heap. The caller
	 * closes the lease once a compiled graph holds the result.
	 */
	Lease<StoredWeight> apply(String op, Map<String, AttrValue> attributes, List<Tensor> further);

}
