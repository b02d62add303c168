package io.tensorflux.actuator.internal;

import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;

import io.micrometer.common.KeyValues;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import org.jspecify.annotations.Nullable;

import io.tensorflux.serving.TfCallObservationContext;
import io.tensorflux.serving.spi.CallObservations;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;

/** Keeps the meters of each function, and removes them when its version retires. */
final class CallMeters implements CallListener, CallObservations.EndListener {

	/** Code can define functions without end, so past this many they share one tag. */
	private static final int MAX_FUNCTIONS = 500;

	private static final FunctionId OTHER = FunctionId.traced("other");

	private static final String NONE = "none";

	private final Map<FunctionId, FunctionMeters> byFunction = new ConcurrentHashMap<>();

	/** Stands in for a function that has no meters, and publishes nothing. */
	private final FunctionMeters unpublished = new FunctionMeters(OTHER, new CompositeMeterRegistry());

	private final Map<Tags, Map<Object, Long>> keysByStream = new ConcurrentHashMap<>();

	private final AtomicInteger functions = new AtomicInteger();

	private final MeterRegistry registry;

	CallMeters(MeterRegistry registry) {
		this.registry = registry;
	}

	/** Makes the function's meters, so that its queue and batches find them. */
	@Override
	public Call started(FunctionId id, @Nullable Object parent) {
		meters(id);
		return Call.UNHEARD;
	}

	/** A call that ends after its version retired must not bring its meters back. */
	@Override
	public void ended(FunctionId id, TfCallObservationContext call, long rows, long nanos) {
		FunctionMeters meters = (id.model() == null) ? meters(id) : this.byFunction.get(id);
		if (meters != null) {
			meters.called(call, rows, nanos);
		}
	}

	@Override
	public void batched(FunctionId id, int rows) {
		this.byFunction.getOrDefault(id, this.unpublished).batchSize.record(rows);
	}

	@Override
	public void queued(FunctionId id, long rows) {
		this.byFunction.getOrDefault(id, this.unpublished).queued.addAndGet(rows);
	}

	@Override
	public void waited(FunctionId id, long nanos) {
		this.byFunction.getOrDefault(id, this.unpublished).queueWait.record(nanos, TimeUnit.NANOSECONDS);
	}

	@Override
	public void unknownValues(FunctionId id, String input, long count) {
		this.byFunction.getOrDefault(id, this.unpublished).unknownValues(input).increment((double) count);
	}

	/** A stream outlives versions, so its meters have no version tag. */
	@Override
	public void keysKept(FunctionId id, Object stream, long keys) {
		this.keysByStream.computeIfAbsent(withoutVersion(id), tags -> {
			Map<Object, Long> counts = new ConcurrentHashMap<>();
			Gauge.builder("tensorflux.state.keys", () -> counts.values().stream().mapToLong(Long::longValue).sum())
				.description("Keys for which streams keep a state")
				.tags(tags)
				.register(this.registry);
			return counts;
		}).compute(stream, (same, before) -> (keys > 0) ? keys : null);
	}

	@Override
	public void keyEvicted(FunctionId id, String cause) {
		counter(this.registry, "tensorflux.state.evictions", "States that keys have lost",
				withoutVersion(id).and("cause", cause))
			.increment();
	}

	@Override
	public void traced(FunctionId id) {
		counter(this.registry, "tensorflux.traces", "Times that a function was traced",
				Tags.of("function", meters(id).id.function()))
			.increment();
	}

	/** This counter has no version tag, so a disagreement stays visible after a swap. */
	@Override
	public void audited(FunctionId id, boolean agreed) {
		Tags tags = withoutVersion(id).and("outcome", agreed ? "agreed" : "disagreed");
		counter(this.registry, "tensorflux.audits", "Calls of a faster graph that were repeated on the saved graph",
				tags)
			.increment();
	}

	@Override
	public void loaded(String model, long nanos, boolean admitted) {
		timer(this.registry, "tensorflux.loads", "Admissions of versions",
				Tags.of("model", model, "outcome", admitted ? "admitted" : "refused"))
			.record(nanos, TimeUnit.NANOSECONDS);
	}

	@Override
	public void retired(String model, long version) {
		this.byFunction.values()
			.removeIf(meters -> model.equals(meters.id.model()) && meters.id.version() == version && meters.remove());
	}

	private Tags withoutVersion(FunctionId id) {
		return Tags.of("model", Objects.requireNonNullElse(id.model(), NONE), "function",
				((id.model() != null) ? id : meters(id).id).function());
	}

	private FunctionMeters meters(FunctionId id) {
		FunctionMeters known = this.byFunction.get(id);
		if (known != null) {
			return known;
		}
		boolean room = id.model() != null
				|| this.functions.getAndUpdate(count -> Math.min(count + 1, MAX_FUNCTIONS)) < MAX_FUNCTIONS;
		return this.byFunction.computeIfAbsent(room ? id : OTHER, key -> new FunctionMeters(key, this.registry));
	}

	private static Counter counter(MeterRegistry registry, String name, String description, Tags tags) {
		return Counter.builder(name).description(description).tags(tags).register(registry);
	}

	private static Timer timer(MeterRegistry registry, String name, String description, Iterable<Tag> tags) {
		return Timer.builder(name).description(description).tags(tags).register(registry);
	}

	/** The meters of one function of one version. */
	private static final class FunctionMeters {

		final FunctionId id;

		final AtomicLong queued = new AtomicLong();

		final DistributionSummary batchSize;

		final Timer queueWait;

		private final Counter rows;

		private final Counter refusals;

		private final Gauge queueLength;

		private final Map<KeyValues, Timer> calls = new ConcurrentHashMap<>();

		private final Map<String, Counter> unknownByInput = new ConcurrentHashMap<>();

		private final MeterRegistry registry;

		private final Tags tags;

		FunctionMeters(FunctionId id, MeterRegistry registry) {
			this.id = id;
			this.registry = registry;
			this.tags = Tags.of("model", Objects.requireNonNullElse(id.model(), NONE), "version",
					(id.model() != null) ? Long.toString(id.version()) : NONE, "function", id.function());
			this.batchSize = DistributionSummary.builder("tensorflux.batch.size")
				.description("Rows in each batch")
				.tags(this.tags)
				.register(registry);
			this.queueWait = timer(registry, "tensorflux.queue.wait", "Time until a worker takes a call up", this.tags);
			this.queueLength = Gauge.builder("tensorflux.queue.length", this.queued, AtomicLong::get)
				.description("Rows that wait for a worker")
				.tags(this.tags)
				.register(registry);
			this.rows = counter(registry, "tensorflux.rows", "Rows answered", this.tags);
			this.refusals = counter(registry, "tensorflux.refusals",
					"Calls refused because the queue was full or the model closed", this.tags);
		}

		void called(TfCallObservationContext call, long count, long nanos) {
			KeyValues tags = call.getLowCardinalityKeyValues();
			if (this.id.equals(OTHER) && call.getLowCardinalityKeyValue("function") != null) {
				tags = tags.and("function", OTHER.function());
			}
			Timer timer = this.calls.get(tags);
			if (timer == null) {
				timer = timer(this.registry, Objects.requireNonNull(call.getName()),
						"Users' calls, and batches of streams",
						tags.stream().map(tag -> Tag.of(tag.getKey(), tag.getValue())).toList());
				this.calls.put(tags, timer);
			}
			timer.record(nanos, TimeUnit.NANOSECONDS);
			this.rows.increment((double) count);
			if (call.getOutcome().equals("refused")) {
				this.refusals.increment();
			}
		}

		Counter unknownValues(String input) {
			return this.unknownByInput.computeIfAbsent(input,
					name -> counter(this.registry, "tensorflux.unknown.values",
							"Values that were not in the vocabulary of their input", this.tags.and("input", name)));
		}

		boolean remove() {
			Stream
				.concat(Stream.of(this.batchSize, this.queueWait, this.queueLength, this.rows, this.refusals),
						Stream.concat(this.calls.values().stream(), this.unknownByInput.values().stream()))
				.forEach(this.registry::remove);
			return true;
		}

	}

}
