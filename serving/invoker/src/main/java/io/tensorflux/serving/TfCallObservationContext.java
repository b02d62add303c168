package io.tensorflux.serving;

import io.micrometer.common.KeyValue;
import io.micrometer.common.KeyValues;
import io.micrometer.observation.Observation;
import org.jspecify.annotations.Nullable;

import io.tensorflux.serving.spi.failure.FailureKind;

/**
 * What is known about one call, one chunk of a stream or one Kafka poll. The observation
 * spans the caller's whole wait, including its time in the queue.
 */
public final class TfCallObservationContext extends Observation.Context {

	private final @Nullable String model;

	private final long version;

	private final String function;

	/**
	 * The superclass keeps these in a map, and sorts them whenever they are read. The
	 * timer reads them for each call, and that would be a tenth of a small one.
	 */
	private volatile KeyValues lowCardinalityTags = KeyValues.empty();

	/** Makes the context of a call. The model is null for a traced function. */
	public TfCallObservationContext(@Nullable String model, long version, String function) {
		this.model = model;
		this.version = version;
		this.function = function;
	}

	/** Returns the model's name, or null for a traced function. */
	public @Nullable String getModel() {
		return this.model;
	}

	/** Returns the version that was called. A traced function is version 1. */
	public long getVersion() {
		return this.version;
	}

	/** Returns the name of the signature, or of the traced function. */
	public String getFunction() {
		return this.function;
	}

	/**
	 * Returns {@code error}, {@code refused}, {@code timeout} or {@code cancelled} once
	 * the call has failed, and {@code success} otherwise.
	 */
	public String getOutcome() {
		Throwable error = getError();
		return (error != null) ? FailureKind.of(error).outcome() : "success";
	}

	@Override
	public KeyValues getLowCardinalityKeyValues() {
		return this.lowCardinalityTags;
	}

	@Override
	public @Nullable KeyValue getLowCardinalityKeyValue(String key) {
		return this.lowCardinalityTags.stream().filter(tag -> tag.getKey().equals(key)).findFirst().orElse(null);
	}

	@Override
	public Observation.Context addLowCardinalityKeyValue(KeyValue tag) {
		return addLowCardinalityKeyValues(KeyValues.of(tag));
	}

	@Override
	public synchronized Observation.Context addLowCardinalityKeyValues(KeyValues tags) {
		this.lowCardinalityTags = this.lowCardinalityTags.and(tags);
		return this;
	}

	@Override
	public synchronized Observation.Context removeLowCardinalityKeyValue(String key) {
		this.lowCardinalityTags = KeyValues
			.of(this.lowCardinalityTags.stream().filter(tag -> !tag.getKey().equals(key)).toList());
		return this;
	}

}
