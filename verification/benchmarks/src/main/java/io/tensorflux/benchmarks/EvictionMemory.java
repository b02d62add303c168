package io.tensorflux.benchmarks;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

import org.tensorflow.Operand;
import org.tensorflow.types.TFloat32;

import io.tensorflux.Control;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.spi.ManagedContext;

/**
 * Traces, calls and evicts 10,000 times, and prints resident memory along the way.
 */
final class EvictionMemory {

	private static final int CYCLES = 10_000;

	private static final int SAMPLE_EVERY = 2_000;

	private EvictionMemory() {
	}

	static void run() {
		try (TfContext context = TfContext.builder().maxTraces(4).build()) {
			TracedFunction function = context.define("shift").input("x").parameter("by", int.class).body((tf, in) -> {
				Operand<TFloat32> x = in.get(0);
				return Control.cond(tf, tf.math.less(x, tf.constant(0f)), t -> x,
						t -> t.math.add(x, t.constant((float) in.value("by", int.class))));
			});
			List<Long> megabytes = new ArrayList<>();
			for (int cycle = 1; cycle <= CYCLES; cycle++) {
				if (function.bind(cycle).call(Tensor.scalar(1f)).single().toFloat() != cycle + 1) {
					throw new IllegalStateException("Wrong answer in cycle " + cycle);
				}
				if (cycle % SAMPLE_EVERY == 0) {
					megabytes.add(ManagedContext.of(context).residentBytes() >> 20);
				}
			}
			System.out.printf(Locale.ROOT,
					"trace and evict: resident MB after each %,d cycles %s, last to first %.3fx%n", SAMPLE_EVERY,
					megabytes, megabytes.get(megabytes.size() - 1) / (double) megabytes.get(0));
		}
	}

}
