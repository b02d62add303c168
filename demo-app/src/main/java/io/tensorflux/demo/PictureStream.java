package io.tensorflux.demo;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;

import jakarta.annotation.PreDestroy;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Flux;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

/**
 * Sends test pictures through the model at a steady rate, and keeps a tally for each
 * version and amount of fog, so that versions are compared on like pictures. All pages
 * share it.
 */
@RestController
class PictureStream {

	private static final Log LOG = LogFactory.getLog(PictureStream.class);

	private static final int SHOWN = 8;

	private final FashionImages images = FashionImages.test();

	private final FashionModel model;

	private final Duration interval;

	private final SortedMap<Tally, Tally> tallies = new TreeMap<>(
			Comparator.comparing(Tally::fog).thenComparing(Tally::version));

	private final Deque<Shown> latest = new ArrayDeque<>();

	private Disposable subscription = Disposables.disposed();

	private volatile float fog;

	PictureStream(FashionModel model, @Value("${demo.picture-interval}") Duration interval) {
		this.model = model;
		this.interval = interval;
	}

	@PostMapping("/stream/start")
	synchronized void start() {
		if (this.subscription.isDisposed()) {
			this.subscription = Flux.interval(this.interval)
				.onBackpressureDrop()
				.map(tick -> this.images.picture((int) (tick % this.images.count()), this.fog))
				.transform(this.model::classify)
				.subscribe(this::count, failure -> LOG.error("The stream has stopped", failure));
		}
	}

	@PostMapping("/stream/stop")
	@PreDestroy
	synchronized void stop() {
		this.subscription.dispose();
	}

	@PostMapping("/stream/fog")
	void setFog(@RequestParam float amount) {
		if (!(amount >= 0 && amount <= 1)) {
			throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "The fog runs from 0 to 1.");
		}
		this.fog = amount;
	}

	synchronized State state() {
		return new State(!this.subscription.isDisposed(), this.fog, List.copyOf(this.tallies.values()),
				List.copyOf(this.latest));
	}

	/**
	 * Each answer names the version that gave it, so a swap cannot credit the wrong one.
	 */
	private synchronized void count(FashionModel.Guess guess) {
		Tally one = new Tally(guess.version(), guess.fog(), 1, (guess.best() == guess.label()) ? 1 : 0);
		this.tallies.merge(one, one, Tally::plus);
		this.latest.addLast(new Shown(guess.pixels(), guess.label(), guess.best()));
		if (this.latest.size() > SHOWN) {
			this.latest.removeFirst();
		}
	}

	record Tally(long version, float fog, long scored, long right) {

		Tally plus(Tally other) {
			return new Tally(this.version, this.fog, this.scored + other.scored, this.right + other.right);
		}

	}

	@SuppressWarnings("ArrayRecordComponent")
	record Shown(float[] pixels, int label, int guess) {
	}

	record State(boolean running, float fog, List<Tally> tallies, List<Shown> latest) {
	}

}
