package io.tensorflux;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

import org.tensorflow.Operand;
import org.tensorflow.op.Op;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt32;

/**
 * A bounded first-in, first-out queue of tensor tuples, shared between Java threads and
 * functions. It lives as long as its context.
 * <p>
 * A timeout of zero that is passed to a method means no wait. A wait ends with a
 * {@link TfException} at the timeout (the context's, unless one is given), on an
 * interrupt, or when the context closes. An operation that ends so has added or taken
 * nothing. For that, a call that uses {@code dequeueMany} has the queue's consuming end
 * to itself until it returns.
 */
public interface TfQueue {

	/** Returns its name. */
	String name();

	/** Returns what each element consists of. */
	List<TensorSpec> element();

	/** Returns the number of elements in it. */
	int size();

	/**
	 * Adds an element, waiting while the queue is full.
	 * @throws ClosedException if the queue is closed
	 */
	void enqueue(Tensors element);

	/** Adds an element, waiting at most that long. */
	void enqueue(Tensors element, Duration timeout);

	/**
	 * Takes the oldest element, waiting for one. Returns nothing once the queue is closed
	 * and empty.
	 */
	Optional<Tensors> dequeue();

	/** Takes the oldest element, waiting at most that long. */
	Optional<Tensors> dequeue(Duration timeout);

	/**
	 * Takes that many elements, stacked, once all are there. From a closed queue it takes
	 * what is left, if anything. The elements' shapes must be fully known, and the count
	 * within the capacity.
	 */
	Optional<Tensors> dequeueMany(int count);

	/** Takes that many elements, waiting at most that long. */
	Optional<Tensors> dequeueMany(int count, Duration timeout);

	/**
	 * Refuses further elements, those that are waiting for room included. Those already
	 * in it can still be taken.
	 */
	void close();

	/** Adds an element from inside a function. */
	Op enqueue(Ops tf, Operand<?>... element);

	/**
	 * Takes an element inside a function. If the queue is closed and empty, the call
	 * fails with {@link StatusCode#OUT_OF_RANGE}.
	 */
	OperandList dequeue(Ops tf);

	/** Takes that many elements inside a function, as {@link #dequeueMany(int)} does. */
	OperandList dequeueMany(Ops tf, int count);

	/** Reads the size inside a function. */
	Operand<TInt32> size(Ops tf);

	/** Closes the queue from inside a function. */
	Op close(Ops tf);

}
