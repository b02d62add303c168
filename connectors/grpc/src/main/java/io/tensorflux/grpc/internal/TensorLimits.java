package io.tensorflux.grpc.internal;

import java.util.Arrays;

import io.tensorflux.TensorSpec;
import io.tensorflux.protocol.internal.BinaryTensors;
import io.tensorflux.protocol.internal.RequestMemory;

/**
 * Checks the shape that a request declares, before any memory is allocated for it.
 *
 * @param maxRank the most dimensions that a tensor may have
 * @param memory what the request is charged to
 */
record TensorLimits(int maxRank, RequestMemory memory) {

	/**
	 * Returns how many elements a shape has. It is a double, since a shape may overflow
	 * anything else.
	 */
	double count(TensorSpec spec, long[] dims) {
		if (dims.length > this.maxRank) {
			throw BinaryTensors.mistake(spec, "has more than " + this.maxRank + " dimensions, which is the limit");
		}
		if (Arrays.stream(dims).anyMatch(dim -> dim < 0)) {
			throw BinaryTensors.mistake(spec, "has a negative length in its shape " + Arrays.toString(dims));
		}
		return BinaryTensors.count(dims, this.memory::charge);
	}

	/**
	 * Charges for a tensor that is filled by repeating values. It may be no larger than a
	 * message could be.
	 */
	void reserve(String what, double bytes) {
		this.memory.requireBodySize(what, (long) bytes);
		this.memory.charge((long) bytes);
	}

}
