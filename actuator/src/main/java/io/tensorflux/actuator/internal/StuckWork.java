package io.tensorflux.actuator.internal;

import java.util.List;
import java.util.stream.Stream;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.serving.spi.Invoker;

/**
 * Finds the work that should have stopped, and goes on because TensorFlow cannot stop a
 * kernel.
 */
final class StuckWork {

	private StuckWork() {
	}

	/** Describes each such call and load. */
	static List<String> find(TfContext context, ModelRepository repository) {
		return Stream
			.concat(Invoker.of(context).stuckCalls().stream().map(function -> "a call of " + function),
					(repository instanceof ManagedRepository ours) ? ours.stuckLoads().stream() : Stream.empty())
			.sorted()
			.toList();
	}

}
