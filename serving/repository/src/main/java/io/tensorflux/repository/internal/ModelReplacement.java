package io.tensorflux.repository.internal;

import java.util.List;

import io.tensorflux.TfContext;
import io.tensorflux.TfModel;

/** Gives models that stand in for those of their names, which are then not loaded. */
@FunctionalInterface
public interface ModelReplacement {

	List<TfModel> models(TfContext context);

}
