package io.tensorflux.demo;

import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

import io.tensorflux.TfModel;

/**
 * Scores the Fashion-MNIST test images with a model from Python, trains one of its own,
 * and serves both.
 */
@SpringBootApplication
public class DemoApplication {

	public static void main(String[] args) {
		SpringApplication.run(DemoApplication.class, args);
	}

	@Bean
	ApplicationRunner report(Evaluation evaluation, Training training) {
		return arguments -> {
			System.out.println("fashion_mlp: " + evaluation.run().block());
			TfModel trained = training.run(System.out::println);
			System.out.println(trained.name() + ": " + evaluation.run(trained.function()).block());
		};
	}

}
