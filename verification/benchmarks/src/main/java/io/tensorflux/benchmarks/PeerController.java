package io.tensorflux.benchmarks;

import java.util.List;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RestController;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** A WebFlux controller on TF Java, which keeps its blocking call off the event loop. */
@RestController
@EnableAutoConfiguration
public class PeerController {

	private final HandWritten model = new HandWritten();

	/** Takes Spring Boot's usual arguments. */
	public static void main(String[] args) {
		SpringApplication.run(PeerController.class, args);
	}

	@PostMapping("/v1/models/fashion_mlp:predict")
	Mono<Predictions> predict(@RequestBody Instances request) {
		return Mono.fromCallable(() -> new Predictions(request.instances().stream().map(this.model::scores).toList()))
			.subscribeOn(Schedulers.boundedElastic());
	}

	record Instances(List<float[]> instances) {
	}

	record Predictions(List<float[]> predictions) {
	}

}
