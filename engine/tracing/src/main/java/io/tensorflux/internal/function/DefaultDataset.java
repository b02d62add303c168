package io.tensorflux.internal.function;

import java.lang.ref.Reference;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

import org.jspecify.annotations.Nullable;
import org.tensorflow.proto.AttrValue;
import org.tensorflow.proto.data.DatasetOptions;

import io.tensorflux.StatusCode;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfDataset;
import io.tensorflux.TfException;
import io.tensorflux.internal.capi.EagerCall;
import io.tensorflux.internal.capi.EagerHandle;
import io.tensorflux.internal.capi.NativeRuntime;
import io.tensorflux.internal.graph.Attrs;
import io.tensorflux.internal.graph.GraphKind;
import io.tensorflux.spi.ContextOwned;
import io.tensorflux.spi.ManagedContext;

/**
 * Iterates over the dataset that a traced function returns. The source makes a new
 * dataset for each iteration, and {@code explain} adds the source line to a failure.
 */
record DefaultDataset(NativeRuntime runtime, List<TensorSpec> element, Supplier<EagerHandle> source,
		UnaryOperator<TfException> explain) implements TfDataset, ContextOwned {

	/**
	 * The collector cannot see native memory, so it is asked to run each time this many
	 * more iterations are open.
	 */
	private static final int OPEN_PER_COLLECTION = 64;

	/** Turns autotuning off, since it costs each iteration a thread and 20 ms to stop. */
	private static final AttrValue NO_AUTOTUNING = Attrs.of(DatasetOptions.Options.newBuilder()
		.setAutotuneOptions(DatasetOptions.AutotuneOptions.newBuilder().setEnabled(false))
		.build()
		.toByteString());

	private static final AtomicInteger OPEN = new AtomicInteger();

	@Override
	public ManagedContext context() {
		return this.runtime.owner();
	}

	@Override
	public Stream<Tensors> stream() {
		Iteration iteration = iterator();
		return StreamSupport
			.stream(Spliterators.spliteratorUnknownSize(iteration, Spliterator.ORDERED | Spliterator.NONNULL), false)
			.onClose(iteration::end);
	}

	@Override
	public Iteration iterator() {
		return this.runtime.use(() -> {
			Map<String, AttrValue> options = Attrs.element(this.element);
			options.put("serialized_options", NO_AUTOTUNING);
			try (EagerHandle given = this.source.get();
					EagerHandle dataset = makeHandle("OptionsDataset", options, List.of(given))) {
				Iteration iteration = new Iteration(
						makeHandle("AnonymousIteratorV3", Attrs.element(this.element), List.of()));
				try {
					new EagerCall(this.runtime, "MakeIterator", EagerCall.CPU, Map.of(), 0, GraphKind.WAITS)
						.run(List.of(dataset, iteration.iterator), List.of(), this.runtime.deadline());
					return iteration;
				}
				catch (TfException failure) {
					iteration.end();
					throw this.explain.apply(failure);
				}
			}
		});
	}

	private EagerHandle makeHandle(String op, Map<String, AttrValue> attributes, List<EagerHandle> inputs) {
		return EagerCall.once(this.runtime, op, EagerCall.CPU, attributes, inputs, 1).get(0);
	}

	private static Runnable track(NativeRuntime runtime, EagerHandle iterator) {
		runtime.keep(iterator);
		if (OPEN.incrementAndGet() % OPEN_PER_COLLECTION == 0) {
			System.gc();
		}
		return () -> {
			OPEN.decrementAndGet();
			runtime.release(iterator);
		};
	}

	final class Iteration implements Iterator<Tensors> {

		private final List<String> names = element().stream().map(TensorSpec::name).toList();

		private final EagerCall getNext = new EagerCall(runtime(), "IteratorGetNext", EagerCall.CPU,
				Attrs.element(element()), this.names.size(), GraphKind.WAITS);

		private final EagerHandle iterator;

		private final Runnable free;

		private @Nullable Tensors next;

		private boolean ended;

		Iteration(EagerHandle iterator) {
			this.iterator = iterator;
			this.free = runtime().cleaner.register(this, track(runtime(), iterator));
		}

		@Override
		public synchronized boolean hasNext() {

			try {
				if (this.next == null && !this.ended) {
					this.next = Tensors.of(this.names, runtime()
						.use(() -> this.getNext.call(List.of(), List.of(this.iterator), runtime().deadline())));
				}
			}
			catch (TfException failure) {
				end();
				if (failure.code() != StatusCode.OUT_OF_RANGE) {
					throw explain().apply(failure);
				}
			}
			finally {
				Reference.reachabilityFence(this);
			}
			return this.next != null;
		}

		@Override
		public synchronized Tensors next() {
			Tensors result = hasNext() ? this.next : null;
			if (result == null) {
				throw new NoSuchElementException("The dataset has ended");
			}
			this.next = null;
			return result;
		}

		synchronized void end() {
			this.ended = true;
			this.free.run();
		}

	}

}
