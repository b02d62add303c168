package io.tensorflux.spi;

/**
 * The size of outputs that are still inside TensorFlow.
 *
 * @param bytes their content, counting four bytes for the length of each string
 * @param heapBytes an estimate of what they will take on the heap
 */
public record OutputSize(long bytes, long heapBytes) {

	public static final OutputSize NONE = new OutputSize(0, 0);

	public OutputSize plus(OutputSize other) {
		return new OutputSize(this.bytes + other.bytes, this.heapBytes + other.heapBytes);
	}

	/** Returns the share of that many rows, out of all the rows of a batch. */
	public OutputSize share(int rows, int allRows) {
		return new OutputSize(this.bytes * rows / allRows, this.heapBytes * rows / allRows);
	}

}
