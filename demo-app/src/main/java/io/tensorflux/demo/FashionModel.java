package io.tensorflux.demo;

import io.tensorflux.reactive.TfClient;

/** The model from Python, as a typed client. */
@TfClient("fashion_mlp")
interface FashionModel {

	/** Returns a score for each of the ten classes. */
	float[] scores(float[] pixels);

}
