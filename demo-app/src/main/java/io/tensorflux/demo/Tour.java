package io.tensorflux.demo;

import java.util.Locale;

import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.stereotype.Component;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfModel;

/** Shows, at start-up, what the demo can do. */
@Component
record Tour(Evaluation evaluation, Training training, ModelRepository repository) implements ApplicationRunner {

	@Override
	public void run(ApplicationArguments arguments) {
		System.out.println("fashion_mlp: " + this.evaluation.run().block());
		this.training.run()
			.buffer(100)
			.map(Training::mean)
			.doOnNext(loss -> System.out.printf(Locale.ROOT, "Training on 6,000 images: loss %.3f%n", loss))
			.blockLast();
		System.out.println("Exported to " + this.training.folder());
		TfModel trained = this.repository.load(Training.MODEL, this.training.folder());
		System.out.println(trained.name() + ": " + this.evaluation.run(trained.function()).block());
	}

}
