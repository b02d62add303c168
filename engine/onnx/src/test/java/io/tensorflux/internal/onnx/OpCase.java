package io.tensorflux.internal.onnx;

import java.util.Arrays;
import java.util.List;
import java.util.function.Function;

import org.tensorflow.Operand;

import io.tensorflux.DType;

/** A few ops on one argument, which ONNX Runtime is expected to run. */
record OpCase(String name, DType type, List<Long> shape, Function<RawOps, Operand<?>> body) {

	static OpCase of(String name, Function<RawOps, Operand<?>> body, long... shape) {
		return new OpCase(name, DType.FLOAT32, Arrays.stream(shape).boxed().toList(), body);
	}

	static OpCase ofIds(String name, Function<RawOps, Operand<?>> body) {
		return new OpCase(name, DType.INT32, List.of(-1L, -1L), body);
	}

	long[] dims() {
		return this.shape.stream().mapToLong(Long::longValue).toArray();
	}

	@Override
	public String toString() {
		return this.name + " on " + this.shape;
	}

}
