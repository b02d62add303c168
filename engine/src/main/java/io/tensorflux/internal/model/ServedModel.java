package io.tensorflux.internal.model;

import java.util.List;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;

/** A model of the repository. */
public final class ServedModel implements TfModel {

	private final LoadedModel current;

	ServedModel(LoadedModel current) {
		this.current = current;
	}

	/** Returns the version that answers when none is asked for. */
	public LoadedModel current() {
		return this.current;
	}

	@Override
	public String name() {
		return this.current.name();
	}

	@Override
	public List<ModelVersion> versions() {
		return List.of(this.current);
	}

	@Override
	public LoadedModel version(long version) {
		if (version != this.current.version()) {
			throw new UnknownNameException("The model '%s' is not serving a version %s.".formatted(name(), version),
					List.of(this.current.version()));
		}
		return this.current;
	}

	@Override
	public GraphFunction function(String signature) {
		return this.current.function(signature);
	}

	@Override
	public String toString() {
		return "model '" + name() + "'";
	}

}
