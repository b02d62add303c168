package io.tensorflux.test;

import java.util.List;
import java.util.Map;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.support.ErrorText;

/**
 * A fake model together with its only version, which it gives for any number or label. If
 * it has one signature, it gives that for any name.
 */
record FakeVersion(String name, Map<String, GraphFunction> functions) implements TfModel, ModelVersion {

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
		return this;
	}

	@Override
	public ModelVersion label(String label) {
		return this;
	}

	@Override
	public List<String> signatureNames() {
		return List.copyOf(this.functions.keySet());
	}

	@Override
	public GraphFunction function(String signature) {
		GraphFunction function = this.functions.get((this.functions.size() == 1) ? signatureNames().get(0) : signature);
		if (function == null) {
			throw new UnknownNameException(
					"The model '%s' has no signature '%s'.".formatted(this.name, ErrorText.shorten(signature)),
					signatureNames());
		}
		return function;
	}

	@Override
	public GraphFunction function() {
		return function(DEFAULT_SIGNATURE);
	}

	@Override
	public void close() {
		// It holds nothing.
	}

}
