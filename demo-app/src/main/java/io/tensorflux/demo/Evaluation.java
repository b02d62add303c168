package io.tensorflux.demo;

import java.util.Locale;
import java.util.stream.IntStream;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;
import io.tensorflux.TfModel;
import io.tensorflux.reactive.TfOperators;

/**
 * Streams the test images through the scaling function and a model, and counts the right
 * answers.
 */
@RestController
class Evaluation {

	private final FashionImages images = FashionImages.test();

	private final GraphFunction scale;

	private final GraphFunction pretrained;

	Evaluation(GraphFunction scale, TfModel fashionMlp) {
		this.scale = scale;
		this.pretrained = fashionMlp.function();
	}

	@GetMapping("/accuracy")
	Mono<Report> run() {
		return run(this.pretrained);
	}

	Mono<Report> run(GraphFunction model) {
		int count = this.images.count();
		int[] labels = this.images.labels().toIntArray();
		return Flux.range(0, count)
			.map(index -> Tensors.of("image", this.images.pixels().row(index)))
			.transform(TfOperators.infer(this.scale))
			.transform(TfOperators.infer(model))
			.index((index, answer) -> best(answer.single().toFloatArray()) == labels[index.intValue()])
			.filter(right -> right)
			.count()
			.timed()
			.map(right -> new Report(count, right.get() / (double) count,
					count * 1e9 / right.elapsedSinceSubscription().toNanos()));
	}

	private static int best(float[] scores) {
		return IntStream.range(0, scores.length).reduce((a, b) -> (scores[b] > scores[a]) ? b : a).orElseThrow();
	}

	record Report(int images, double accuracy, double imagesPerSecond) {

		@Override
		public String toString() {
			return String.format(Locale.ROOT, "Accuracy %.1f%% on %,d images, %,.0f images a second",
					100 * this.accuracy, this.images, this.imagesPerSecond);
		}
	}

}
