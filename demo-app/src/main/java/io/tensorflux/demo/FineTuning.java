package io.tensorflux.demo;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;

import jakarta.annotation.PreDestroy;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;
import org.springframework.util.FileSystemUtils;

import io.tensorflux.DType;
import io.tensorflux.GraphFunction;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TracedFunction;
import io.tensorflux.reactive.TfOperators;

/**
 * Trains the network, one run at a time, and exports each result as the model's next
 * version. A run belongs to no request, so it outlives the page that began it.
 */
@Component
class FineTuning {

	private static final int STEPS_PER_POINT = 5;

	private final FashionImages images = FashionImages.training();

	private final TfContext context;

	private final Network network;

	private final TracedFunction batches;

	private final GraphFunction trainStep;

	private final Path folder;

	private final Duration pause;

	private final List<Point> losses = new ArrayList<>();

	private Disposable run = Disposables.disposed();

	private volatile @Nullable String outcome;

	private final AtomicLong newestVersion = new AtomicLong(1);

	FineTuning(TfContext context, Network network, TracedFunction batches, GraphFunction trainStep,
			@Value("${demo.model-folder}") String folder, @Value("${demo.training-pause}") Duration pause) {
		this.context = context;
		this.network = network;
		this.batches = batches;
		this.trainStep = trainStep;
		this.folder = Path.of(folder);
		this.pause = pause;
	}

	/** Returns false if a run is under way already. */
	synchronized boolean start(boolean wrongLabels) {
		if (!this.run.isDisposed()) {
			return false;
		}
		this.losses.clear();
		this.outcome = null;
		this.run = train(wrongLabels ? shifted(this.images.labels()) : this.images.labels()).buffer(STEPS_PER_POINT)
			// Without pauses, training would be over before anyone could watch it.
			.delayElements(this.pause, Schedulers.boundedElastic())
			.doOnNext(this::addPoint)
			.then(Mono.fromCallable(this::export).subscribeOn(Schedulers.boundedElastic()))
			.subscribe(version -> this.outcome = "Exported as version " + version + ".",
					failure -> this.outcome = "It failed: " + failure.getMessage());
		return true;
	}

	@PreDestroy
	synchronized void stop() {
		this.run.dispose();
	}

	synchronized State state() {
		return new State(!this.run.isDisposed(), this.images.count() * Network.EPOCHS / Network.BATCH,
				List.copyOf(this.losses), this.outcome, this.newestVersion.get());
	}

	/** Emits the loss of each step. */
	private Flux<Double> train(Tensor labels) {
		return Flux.defer(() -> {
			this.network.reset();
			return TfOperators.from(this.batches.dataset(this.images.pixels(), labels));
		}).subscribeOn(Schedulers.boundedElastic()).transform(TfOperators.train(this.trainStep));
	}

	/**
	 * The new version ships the first one's class names and baseline for drift. Without a
	 * baseline, it would take whatever it is sent first as normal.
	 */
	private long export() throws IOException {
		Path draft = this.context.export(this.folder.resolveSibling("drafts"), this.network.classify());
		FileSystemUtils.copyRecursively(this.folder.resolve("1/assets.extra"), draft.resolve("assets.extra"));
		Files.move(draft, this.folder.resolve(Long.toString(this.newestVersion.get() + 1)));
		return this.newestVersion.incrementAndGet();
	}

	/** Moves each label to the next class, as a slip in a data pipeline might. */
	private static Tensor shifted(Tensor labels) {
		return Tensor.of(IntStream.of(labels.toIntArray()).map(label -> (label + 1) % 10).toArray()).cast(DType.UINT8);
	}

	private synchronized void addPoint(List<Double> steps) {
		this.losses.add(new Point((this.losses.size() + 1) * STEPS_PER_POINT,
				steps.stream().mapToDouble(Double::doubleValue).average().orElseThrow()));
	}

	record Point(int step, double loss) {
	}

	record State(boolean running, int steps, List<Point> losses, @Nullable String outcome, long newestVersion) {
	}

}
