package io.tensorflux.demo;

import org.springframework.boot.ApplicationRunner;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.annotation.Bean;

/** Scores the Fashion-MNIST test images once it has started, and keeps serving the model. */
@SpringBootApplication
public class DemoApplication {

	public static void main(String[] args) {
		SpringApplication.run(DemoApplication.class, args);
	}

	@Bean
	ApplicationRunner report(Evaluation evaluation) {
		return arguments -> System.out.println(evaluation.run().block());
	}
}
