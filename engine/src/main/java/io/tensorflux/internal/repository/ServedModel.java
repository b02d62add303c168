package io.tensorflux.internal.repository;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfModel;
import io.tensorflux.internal.call.Lease;

/** A model of the repository, as its callers see it. */
public final class ServedModel implements TfModel {

	private final VersionKeeper keeper;

	ServedModel(VersionKeeper keeper) {
		this.keeper = keeper;
	}

	/**
	 * Checks the versions that a route leads to, now and before each admission. If one
	 * that is being served fails, an older one may take its place.
	 * @param key replaces an earlier check with an equal key
	 */
	public static void require(TfModel model, Object key, Route route, Consumer<ModelVersion> check) {
		if (model instanceof ServedModel served) {
			served.keeper.require(key, new Requirement(route, check));
		}
		else {
			check.accept(route.lease(model).get());
		}
	}

	/** Returns the labels in effect. */
	public Map<String, Long> labels() {
		return this.keeper.routing().labels();
	}

	/** Returns the split in effect. */
	public Map<Long, Integer> split() {
		return this.keeper.routing().weights();
	}

	@Override
	public String name() {
		return this.keeper.name;
	}

	@Override
	public List<ModelVersion> versions() {
		return this.keeper.routing()
			.versions()
			.keySet()
			.stream()
			.<ModelVersion>map(version -> new View(this, new Route(version, "")))
			.toList();
	}

	@Override
	public ModelVersion version(long version) {
		return view(new Route((version >= 0) ? version : Long.MAX_VALUE, ""));
	}

	@Override
	public ModelVersion label(String label) {
		return view(new Route(Long.MAX_VALUE, label));
	}

	@Override
	public GraphFunction function(String signature) {
		return Route.DEFAULT.function(this, signature);
	}

	@Override
	public String toString() {
		return "model '" + name() + "'";
	}

	/**
	 * A version closes only after it has left the routing, so the next try finds another.
	 */
	Lease<ModelVersion> lease(Route route) {
		while (true) {
			Admitted picked = this.keeper.routing().pick(name(), route);
			if (picked.gate().enter()) {
				return new Lease<>(picked.model(), picked.gate()::exit);
			}
		}
	}

	private ModelVersion view(Route route) {
		lease(route).close();
		return new View(this, route);
	}

	/** Whichever version a number or label names at the time. */
	private record View(ServedModel model, Route route) implements ModelVersion {

		@Override
		public String name() {
			return this.model.name();
		}

		@Override
		public long version() {
			return this.route.label().isEmpty() ? this.route.version()
					: this.model.lease(this.route).use(ModelVersion::version);
		}

		@Override
		public List<String> signatureNames() {
			return this.model.lease(this.route).use(ModelVersion::signatureNames);
		}

		@Override
		public GraphFunction function(String signature) {
			return this.route.function(this.model, signature);
		}

		@Override
		public void close() {
			// The repository frees its versions.
		}

		@Override
		public String toString() {
			return this.model + (this.route.label().isEmpty() ? " version " + this.route.version()
					: " label '" + this.route.label() + "'");
		}

	}

}
