package io.tensorflux.internal.trace;

import java.util.List;

import org.tensorflow.Output;
import org.tensorflow.op.Ops;

/** A branch, condition or loop body, as code to run or to trace. */
@FunctionalInterface
public interface CodeBlock {

	List<Output<?>> apply(Ops tf, List<Output<?>> arguments);

}
