package io.tensorflux.protocol.internal;

import java.util.List;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;
import io.tensorflux.UnknownNameException;
import io.tensorflux.VersionStatus;
import io.tensorflux.protocol.spi.AccessRule;
import io.tensorflux.serving.ModelAuthorizationContext;
import io.tensorflux.serving.ModelAuthorizationContext.Action;
import io.tensorflux.serving.spi.ModelCatalog;

/**
 * The catalog as one caller sees it. The rule is asked about the very name that is then
 * looked up, so the spelling of a path does not matter. It is asked first, so a refusal
 * does not tell whether the model exists.
 */
record GuardedCatalog(ModelCatalog all, AccessRule.Caller caller) implements ModelCatalog {

	/** The whole repository is for those who may manage all that is in it. */
	@Override
	public ModelRepository repository() {
		for (VersionStatus status : this.all.repository().status()) {
			if (!may(status.model(), Action.USE) || !may(status.model(), Action.MANAGE)) {
				// The refusal must not give away the name of a model that is hidden.
				throw new AccessRefusedException(new ModelAuthorizationContext("*", Action.MANAGE), this.caller);
			}
		}
		return this.all.repository();
	}

	@Override
	public List<TfModel> models() {
		return this.all.models().stream().filter(model -> may(model.name(), Action.USE)).toList();
	}

	@Override
	public TfModel model(String name) {
		require(name, Action.USE);
		try {
			return this.all.model(name);
		}
		catch (UnknownNameException listsHiddenModels) {
			throw unknown(name);
		}
	}

	@Override
	public List<VersionStatus> status() {
		return this.all.status().stream().filter(status -> may(status.model(), Action.USE)).toList();
	}

	@Override
	public List<VersionStatus> status(String name) {
		require(name, Action.USE);
		return this.all.status(name);
	}

	@Override
	public boolean isExposed(String name) {
		require(name, Action.USE);
		return this.all.isExposed(name);
	}

	@Override
	public UnknownNameException unknown(String name) {
		require(name, Action.USE);
		return new UnknownNameException(this.all.unknown(name).problem(),
				models().stream().map(TfModel::name).toList());
	}

	void require(String name, Action action) {
		if (!may(name, action)) {
			throw new AccessRefusedException(new ModelAuthorizationContext(name, action), this.caller);
		}
	}

	private boolean may(String name, Action action) {
		return this.caller.may(new ModelAuthorizationContext(name, action));
	}

}
