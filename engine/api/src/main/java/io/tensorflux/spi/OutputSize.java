package io.tensorflux.spi;

import io.tensorflux.DType;
import io.tensorflux.Tensor;

/**
 * The size of outputs that are still in native memory.
 *
 * @param bytes their content, counting four bytes for the length of each string
 * @param heapBytes an estimate of what they will take on the heap
 */
public record OutputSize(long bytes, long heapBytes) {

	public static final OutputSize NONE = new OutputSize(0, 0);

	/** What a string costs on the heap beside its bytes, while it is being copied. */
	private static final int STRING_OVERHEAD = 48;

	/** Returns the size of that many strings, which have that many bytes together. */
	public static OutputSize ofStrings(long count, long content) {
		return new OutputSize(content + count * Integer.BYTES, content + count * STRING_OVERHEAD);
	}

	/** Returns the size of an output that has been copied already. */
	public static OutputSize of(Tensor output) {
		return (output.type() == DType.STRING) ? ofStrings(output.size(), output.byteSize())
				: new OutputSize(output.byteSize(), output.byteSize());
	}

	public OutputSize plus(OutputSize other) {
		return new OutputSize(this.bytes + other.bytes, this.heapBytes + other.heapBytes);
	}

	/** Returns the share of that many rows, out of all the rows of a batch. */
	public OutputSize share(int rows, int allRows) {
		return new OutputSize(this.bytes * rows / allRows, this.heapBytes * rows / allRows);
	}

}
