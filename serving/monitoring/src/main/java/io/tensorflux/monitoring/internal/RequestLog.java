package io.tensorflux.monitoring.internal;

import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.ModelLoadException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.monitoring.LoggedCall;
import io.tensorflux.monitoring.RequestLogSink;
import io.tensorflux.monitoring.spi.RequestLogOptions;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.LoadedVersion;

/** Hands a sample of one model's answered calls to a sink, in the background. */
final class RequestLog implements CallInterceptor {

	private static final System.Logger LOG = System.getLogger(RequestLog.class.getName());

	private final String model;

	private final RequestLogOptions options;

	private final RequestLogSink sink;

	private final Function<@Nullable Object, @Nullable String> traceIds;

	private final LongAdder written;

	private final LongAdder dropped;

	private final BackgroundQueue queue;

	/** Whether the last write failed, so that a full disk is reported once. */
	private boolean failing;

	RequestLog(RequestLogOptions options, RequestLogSink sink, Function<@Nullable Object, @Nullable String> traceIds,
			ModelMeters meters, ContextThreads threads) {
		this.queue = new BackgroundQueue(threads, "request-log-" + meters.model(), 100);
		this.model = meters.model();
		this.options = options;
		this.sink = sink;
		this.traceIds = traceIds;
		Function<String, LongAdder> counter = outcome -> meters.counter("tensorflux.request.log",
				"Sampled calls, by what became of them", "outcome", outcome);
		this.written = counter.apply("written");
		this.dropped = counter.apply("dropped");
	}

	/**
	 * Throws if the version lacks an excluded name, since a typing error would otherwise
	 * log what must stay private.
	 */
	void checkExclusions(LoadedVersion version) {
		Set<String> names = new TreeSet<>();
		version.callable()
			.stream()
			.map(GraphFunction::signature)
			.flatMap(signature -> Stream.concat(signature.inputs().stream(), signature.outputs().stream()))
			.forEach(spec -> names.add(spec.name()));
		for (String excluded : this.options.exclude()) {
			if (!names.contains(excluded)) {
				throw new ModelLoadException(StatusCode.FAILED_PRECONDITION,
						"The property request-log.exclude names '" + excluded + "', which is no input or output.",
						"Use some of " + names + ".", null);
			}
		}
	}

	@Override
	public boolean readsOutput(ServedFunction function, String output) {
		return !this.options.exclude().contains(output);
	}

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions call) {
		List<Integer> sampled = new ArrayList<>();
		for (int i = 0; i < inputs.size(); i++) {
			if (ThreadLocalRandom.current().nextDouble() < this.options.sampleRate()) {
				sampled.add(i);
			}
		}
		// The trace is known only on the caller's thread.
		String traceId = sampled.isEmpty() ? null : this.traceIds.apply(call.parentObservation());
		return result -> sampled.forEach(index -> offer(function, result.outputs().get(index), traceId));
	}

	private void offer(ServedFunction function, CallOutput output, @Nullable String traceId) {
		FunctionId id = function.id();
		FunctionSignature signature = function.signature();
		Instant time = Instant.now();
		if (output.error() == null && !this.queue.offer(ObservedCall.bytes(List.of(output)), () -> {
			ObservedCall call = ObservedCall.of(output, signature);
			write(new LoggedCall(time, this.model, id.version(), id.function(), traceId, kept(call.inputs()),
					kept(call.outputs())));
		})) {
			this.dropped.increment();
		}
	}

	private Tensors kept(Tensors tensors) {
		List<String> names = tensors.names().stream().filter(name -> !this.options.exclude().contains(name)).toList();
		return Tensors.of(names, names.stream().map(tensors::get).toList());
	}

	private void write(LoggedCall call) {
		try {
			this.sink.write(call);
			this.written.increment();
			this.failing = false;
		}
		catch (RuntimeException failure) {
			this.dropped.increment();
			if (!this.failing) {
				LOG.log(Level.WARNING, "The request log of model '" + this.model
						+ "' drops calls until it can be written again: "
						+ ((failure instanceof UncheckedIOException) ? failure : ErrorText.withoutValues(failure)));
			}
			this.failing = true;
		}
	}

}
