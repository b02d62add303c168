package io.tensorflux.demo;

import java.util.stream.IntStream;

import reactor.core.publisher.Flux;

import io.tensorflux.reactive.TfClient;
import io.tensorflux.reactive.TfIgnore;
import io.tensorflux.reactive.TfName;
import io.tensorflux.reactive.TfVersion;

/**
 * The model from Python, as a typed client. Tensorflux makes the bean, which always calls
 * the live version.
 */
@TfClient("fashion_mlp")
interface FashionModel {

	/** Returns a score for each of the ten classes. */
	float[] scores(float[] pixels);

	/** Answers a stream in order, in batches. */
	Flux<Guess> classify(Flux<Picture> pictures);

	/** The model takes only the pixels, which run from 0 to 1. */
	@SuppressWarnings("ArrayRecordComponent")
	record Picture(float[] pixels, @TfIgnore int label, @TfIgnore float fog) {
	}

	/** The pixels, the label and the fog are carried over from the picture. */
	@SuppressWarnings("ArrayRecordComponent")
	record Guess(@TfName("output_0") float[] scores, @TfVersion long version, @TfIgnore float[] pixels, int label,
			float fog) {

		int best() {
			return IntStream.range(0, this.scores.length)
				.reduce((a, b) -> (this.scores[b] > this.scores[a]) ? b : a)
				.orElseThrow();
		}

	}

}
