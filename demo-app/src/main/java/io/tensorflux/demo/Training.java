package io.tensorflux.demo;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.http.MediaType;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.GraphFunction;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.reactive.TfOperators;

/**
 * Trains the network from scratch and exports it into a folder that the repository
 * watches, so each run becomes a new version.
 */
@RestController
class Training {

	static final String MODEL = "fashion_trained";

	private static final int EPOCHS = 7;

	private static final int STEPS_PER_POINT = 10;

	private final AtomicBoolean running = new AtomicBoolean();

	private final TfContext context;

	private final Network network;

	private final TracedFunction batches;

	private final GraphFunction trainStep;

	private final TracedFunction classify;

	private final Path folder;

	Training(TfContext context, Network network, TracedFunction batches, GraphFunction trainStep,
			TracedFunction classify, @Value("${demo.exports}") String exports) {
		this.context = context;
		this.network = network;
		this.batches = batches;
		this.trainStep = trainStep;
		this.classify = classify;
		this.folder = Path.of(exports, MODEL);
	}

	Path folder() {
		return this.folder;
	}

	/** Emits the mean loss of every few steps, slowly enough to be watched. */
	@PostMapping(path = "/train", produces = MediaType.APPLICATION_NDJSON_VALUE)
	Flux<Double> train() {
		return Flux.defer(() -> this.running.compareAndSet(false, true)
				? run().buffer(STEPS_PER_POINT)
					.map(Training::mean)
					.delayElements(Duration.ofMillis(50))
					.doFinally(signal -> this.running.set(false))
				: Flux.error(new ResponseStatusException(HttpStatus.CONFLICT, "A training is running already.")));
	}

	/** Emits the loss of each step, and completes once the result is exported. */
	Flux<Double> run() {
		return Flux.defer(() -> {
			this.network.forget();
			FashionImages images = FashionImages.training();
			return Flux.range(1, EPOCHS)
				.concatMap(
						epoch -> TfOperators.from(this.batches.bind(epoch).dataset(images.pixels(), images.labels())))
				.transform(TfOperators.train(this.trainStep));
		})
			.subscribeOn(Schedulers.boundedElastic())
			.concatWith(Mono.<Double>fromRunnable(() -> this.context.export(this.folder, this.classify))
				.subscribeOn(Schedulers.boundedElastic()));
	}

	static double mean(List<Double> losses) {
		return losses.stream().mapToDouble(Double::doubleValue).average().orElseThrow();
	}

}
