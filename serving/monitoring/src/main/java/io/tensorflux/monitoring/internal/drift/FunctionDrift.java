package io.tensorflux.monitoring.internal.drift;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;

import io.tensorflux.FunctionSignature;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.monitoring.internal.sketch.Distribution;
import io.tensorflux.monitoring.internal.sketch.Feature;
import io.tensorflux.monitoring.internal.sketch.FeatureSet;
import io.tensorflux.monitoring.internal.sketch.Histogram;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.spi.FunctionId;

/** The drift of each input and output of one signature of one version. */
public final class FunctionDrift {

	private final FunctionId id;

	private final boolean shippedBaseline;

	private final FeatureSet<FeatureDrift> inputs;

	private final FeatureSet<FeatureDrift> outputs;

	private final Map<Feature, FeatureDrift> features = new LinkedHashMap<>();

	FunctionDrift(FunctionId id, FunctionSignature signature, DriftOptions options,
			Map<Feature, Distribution> baseline) {
		this.id = id;
		this.shippedBaseline = !baseline.isEmpty();
		Predicate<TensorSpec> watched = spec -> !options.exclude().contains(spec.name());
		Function<Feature, FeatureDrift> newDrift = feature -> new FeatureDrift(options.windowRows(),
				baseline.get(feature));
		this.inputs = FeatureSet.ofInputs(signature.inputs().stream().filter(watched).toList(), newDrift);
		this.outputs = FeatureSet.ofOutputs(signature.outputs().stream().filter(watched).toList(), newDrift);
		this.features.putAll(this.inputs.sinks());
		this.features.putAll(this.outputs.sinks());
	}

	public FunctionId id() {
		return this.id;
	}

	/** Returns the baseline beside the window, for each feature that has both. */
	public synchronized Map<Feature, Histogram> histograms() {
		Map<Feature, Histogram> histograms = new LinkedHashMap<>();
		this.features
			.forEach((feature, drift) -> drift.histogram().ifPresent(histogram -> histograms.put(feature, histogram)));
		return histograms;
	}

	/** Returns it as a tree for JSON. */
	public Map<String, Object> describe() {
		Map<Feature, Object> scored = new LinkedHashMap<>();
		histograms().forEach((feature, histogram) -> scored.put(feature, histogram.describe()));
		return JsonBody.object("version", this.id.version(), "signature", this.id.function(), "baseline",
				this.shippedBaseline ? "shipped" : "first traffic", "features", scored);
	}

	Set<Feature> features() {
		return this.features.keySet();
	}

	synchronized double score(Feature feature) {
		return Objects.requireNonNull(this.features.get(feature)).histogram().map(Histogram::psi).orElse(Double.NaN);
	}

	/** The inputs of a call that failed count too, since they may be what has drifted. */
	synchronized void add(List<CallOutput> call) {
		for (CallOutput output : call) {
			UnaryOperator<Tensors> asBatch = (output.input().kind() == CallInput.Kind.ROW)
					? row -> row.map(Rows::asBatch) : UnaryOperator.identity();
			this.inputs.add(asBatch.apply(output.input().tensors()));
			if (output.error() == null) {
				this.outputs.add(asBatch.apply(output.get()));
			}
		}
	}

}
