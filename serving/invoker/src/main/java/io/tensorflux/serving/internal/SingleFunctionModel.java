package io.tensorflux.serving.internal;

import java.util.List;

import org.jspecify.annotations.Nullable;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.support.ErrorText;

/** A function as a model that is its own only version, number 1. */
public final class SingleFunctionModel implements TfModel, ModelVersion {

	private final GraphFunction only;

	/** A user's own function has no place for its queue, so the queue is kept here. */
	private volatile @Nullable ScheduledFunction scheduled;

	public SingleFunctionModel(GraphFunction only) {
		this.only = only;
	}

	ScheduledFunction scheduledBy(DefaultInvoker invoker) {
		ScheduledFunction known = this.scheduled;
		if (known == null) {
			known = invoker.served(this.only);
			this.scheduled = known;
		}
		return known;
	}

	@Override
	public String name() {
		return this.only.name();
	}

	@Override
	public long version() {
		return 1;
	}

	@Override
	public List<ModelVersion> versions() {
		return List.of(this);
	}

	@Override
	public ModelVersion version(long version) {
		require("version", version, List.of(version()));
		return this;
	}

	@Override
	public ModelVersion label(String label) {
		require("label", label, List.of());
		return this;
	}

	@Override
	public List<String> signatureNames() {
		return List.of(DEFAULT_SIGNATURE);
	}

	@Override
	public GraphFunction function(String signature) {
		require("signature", signature, signatureNames());
		return this.only;
	}

	@Override
	public GraphFunction function() {
		return this.only;
	}

	@Override
	public void close() {
		// The context owns the function.
	}

	private void require(String kind, Object wanted, List<?> valid) {
		if (!valid.contains(wanted)) {
			throw new UnknownNameException(
					"The model '%s' has no %s '%s'.".formatted(name(), kind, ErrorText.shorten(wanted.toString())),
					valid);
		}
	}

}
