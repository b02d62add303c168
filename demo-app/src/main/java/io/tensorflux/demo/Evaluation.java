package io.tensorflux.demo;

import java.util.Locale;

import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

import org.springframework.boot.context.event.ApplicationReadyEvent;
import org.springframework.context.event.EventListener;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** Streams the test images through the model, and counts the right answers. */
@RestController
class Evaluation {

	private final FashionImages images = FashionImages.test();

	private final FashionModel model;

	Evaluation(FashionModel model) {
		this.model = model;
	}

	@GetMapping("/accuracy")
	Mono<Report> run() {
		int count = this.images.count();
		return Flux.range(0, count)
			.map(index -> this.images.picture(index, 0))
			.transform(this.model::classify)
			.filter(guess -> guess.best() == guess.label())
			.count()
			.timed()
			.map(right -> new Report(count, right.get() / (double) count,
					count * 1e9 / right.elapsedSinceSubscription().toNanos()));
	}

	/** Says at start-up how good the model is, and where the page is. */
	@EventListener
	void greet(ApplicationReadyEvent ready) {
		Report report = run().blockOptional().orElseThrow();
		System.out.printf(Locale.ROOT, "fashion_mlp: Accuracy %.1f%% on %,d images, %,.0f images a second%n",
				100 * report.accuracy(), report.images(), report.imagesPerSecond());
		System.out.println("The demo is at http://localhost:"
				+ ready.getApplicationContext().getEnvironment().getProperty("local.server.port"));
	}

	record Report(int images, double accuracy, double imagesPerSecond) {
	}

}
