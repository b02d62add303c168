package io.tensorflux.demo;

import java.nio.file.Path;
import java.util.Locale;
import java.util.function.Consumer;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.stereotype.Component;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.TracedFunction;

/** Trains the network, exports it, and serves the export. */
@Component
class Training {

	static final String MODEL = "fashion_trained";

	private static final int EPOCHS = 7;

	private final TfContext context;

	private final ModelRepository repository;

	private final TracedFunction batches;

	private final GraphFunction trainStep;

	private final TracedFunction classify;

	private final Path folder;

	Training(TfContext context, ModelRepository repository, TracedFunction batches, GraphFunction trainStep,
			TracedFunction classify, @Value("${demo.exports}") String exports) {
		this.context = context;
		this.repository = repository;
		this.batches = batches;
		this.trainStep = trainStep;
		this.classify = classify;
		this.folder = Path.of(exports, MODEL);
	}

	TfModel run(Consumer<String> progress) {
		FashionImages images = FashionImages.training();
		for (int epoch = 1; epoch <= EPOCHS; epoch++) {
			double loss = this.batches.bind(epoch)
				.dataset(images.pixels(), images.labels())
				.stream()
				.mapToDouble(batch -> this.trainStep.call(batch).single().toFloat())
				.average()
				.orElseThrow();
			progress.accept(String.format(Locale.ROOT, "Training on %,d images: epoch %d of %d, loss %.3f",
					images.count(), epoch, EPOCHS, loss));
		}
		Path version = this.context.export(this.folder, this.classify);
		progress.accept("Exported to " + version);
		return this.repository.load(MODEL, version);
	}

}
