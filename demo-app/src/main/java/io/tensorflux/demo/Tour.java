package io.tensorflux.demo;

import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.ApplicationRunner;
import org.springframework.stereotype.Component;

import io.tensorflux.TfModel;

/** Shows, at start-up, what the demo can do. */
@Component
record Tour(Evaluation evaluation, Training training) implements ApplicationRunner {

	@Override
	public void run(ApplicationArguments arguments) {
		System.out.println("fashion_mlp: " + this.evaluation.run().block());
		TfModel trained = this.training.run(System.out::println);
		System.out.println(trained.name() + ": " + this.evaluation.run(trained.function()).block());
	}
}
