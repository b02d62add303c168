package io.tensorflux.demo;

import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;

import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;
import reactor.util.retry.Retry;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.reactive.TfClients;
import io.tensorflux.reactive.TfName;
import io.tensorflux.reactive.TfOperators;
import io.tensorflux.reactive.TfVersion;

/**
 * Gives the page test images: some to pick from, and an endless stream with its scores.
 */
@RestController
class Gallery {

	private static final int SHOWN = 24;

	private final FashionImages images = FashionImages.test();

	private final GraphFunction scale;

	private final ModelRepository repository;

	Gallery(GraphFunction scale, ModelRepository repository) {
		this.scale = scale;
		this.repository = repository;
	}

	@GetMapping("/images")
	List<Image> images() {
		return IntStream.range(0, SHOWN).mapToObj(this::image).toList();
	}

	/** The client is made once for the stream, and follows every swap. */
	@GetMapping(path = "/live", produces = MediaType.TEXT_EVENT_STREAM_VALUE)
	Flux<Scored> live() {
		return Mono.fromSupplier(() -> TfClients.create(Trained.class, this.repository.model(Training.MODEL)))
			.subscribeOn(Schedulers.boundedElastic())
			.retryWhen(Retry.fixedDelay(120, Duration.ofMillis(500)))
			.flatMapMany(model -> Flux.interval(Duration.ofMillis(125))
				.onBackpressureDrop()
				.map(tick -> (int) (tick % this.images.count()))
				.transform(TfOperators.inferEach(this.scale,
						index -> Tensors.of("image", this.images.pixels().row(index))))
				.concatMap(scaled -> model.score(scaled.answer().orElseThrow().single())
					.map(answer -> new Scored(image(scaled.input()), answer.scores(), answer.version()))));
	}

	private Image image(int index) {
		return new Image(this.images.pixels().row(index).toIntArray(), this.images.labels().row(index).toInt());
	}

	interface Trained {

		Mono<Answer> score(Tensor pixels);

	}

	@SuppressWarnings("ArrayRecordComponent")
	record Answer(@TfName("output_0") float[] scores, @TfVersion long version) {
	}

	@SuppressWarnings("ArrayRecordComponent")
	record Image(int[] pixels, int label) {
	}

	@SuppressWarnings("ArrayRecordComponent")
	record Scored(Image image, float[] scores, long version) {
	}

}
