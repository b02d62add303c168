package io.tensorflux.demo;

import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

import io.tensorflux.monitoring.RolloutEvent;

/**
 * What the page shows and does. The page asks for the state twice a second, so no tab
 * holds a connection open.
 */
@RestController
class PageController {

	private static final int SAMPLES = 18;

	private final String run = UUID.randomUUID().toString();

	private final FashionImages images = FashionImages.test();

	private final PictureStream stream;

	private final FineTuning fineTuning;

	private final Rollouts rollouts;

	PageController(PictureStream stream, FineTuning fineTuning, Rollouts rollouts) {
		this.stream = stream;
		this.fineTuning = fineTuning;
		this.rollouts = rollouts;
	}

	@GetMapping("/images")
	List<FashionModel.Picture> samples() {
		return IntStream.range(0, SAMPLES).mapToObj(index -> this.images.picture(index, 0)).toList();
	}

	@GetMapping("/state")
	State state() {
		return new State(this.run, this.stream.state(), this.fineTuning.state(), this.rollouts.steps());
	}

	/** It also starts the stream, since a new version is judged on live traffic. */
	@PostMapping("/train")
	void train(@RequestParam(defaultValue = "false") boolean wrongLabels) {
		if (!this.fineTuning.start(wrongLabels)) {
			throw new ResponseStatusException(HttpStatus.CONFLICT, "A training is running already.");
		}
		this.stream.start();
	}

	/** The run tells a page that the application has been restarted. */
	record State(String run, PictureStream.State stream, FineTuning.State training, List<RolloutEvent> rollouts) {
	}

}
