package io.tensorflux.internal.repository;

import io.tensorflux.TfContext;
import io.tensorflux.TfModel;

/** Stands in for a model, which is then not loaded. Tests declare these as beans. */
public interface ModelReplacement {

	TfModel model(TfContext context);

}
