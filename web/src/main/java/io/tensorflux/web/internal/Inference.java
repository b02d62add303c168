package io.tensorflux.web.internal;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

import io.tensorflux.FunctionSignature;
import io.tensorflux.GraphFunction;
import io.tensorflux.InvalidInputException;
import io.tensorflux.ModelVersion;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.internal.repository.Route;
import io.tensorflux.reactive.internal.batch.Batcher;
import io.tensorflux.reactive.internal.batch.Unit;
import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

import org.springframework.http.HttpHeaders;

/**
 * Takes a request from its body through the batcher to its reply, for either protocol.
 * Small ones are parsed and written on the thread at hand, and large ones on a pool of
 * their own, whose size bounds the memory that parsing takes in passing.
 */
final class Inference {

	private static final int SMALL_BYTES = 64 << 10;

	private final Scheduler large = Schedulers.newParallel("tensorflux-json",
			Runtime.getRuntime().availableProcessors(), true);

	private final Catalog catalog;

	private final WebOptions options;

	Inference(Catalog catalog, WebOptions options) {
		this.catalog = catalog;
		this.options = options;
	}

	/** Reads and inflates a body. */
	Mono<Bytes> body(Exchange exchange) {
		String encoding = exchange.header(HttpHeaders.CONTENT_ENCODING);
		Encodings.Inflating inflating = Encodings.inflating(encoding);
		Mono<Bytes> sent = exchange.read(
				new Bytes("The body", exchange.contentLength(), this.options, exchange.account::charge),
				this.options.timeout());
		return Encodings.isPlain(encoding) ? sent : sent.publishOn(this.large).map(packed -> {
			Bytes body = new Bytes("The inflated body", -1, this.options, exchange.account::charge);
			try (InputStream in = inflating.open(new ByteArrayInputStream(packed.array, 0, packed.length))) {
				body.readAll(in, () -> exchange.account.charge(0));
				packed.discard();
				return body;
			}
			catch (IOException failure) {
				throw Encodings.damaged(encoding, failure);
			}
		});
	}

	Mono<Reply> answer(Exchange exchange, Target target, BiFunction<Bytes, Chooser, Prepared> reader) {
		return body(exchange).flatMap(body -> sized(body.length, () -> Mono.using(() -> target.lease(this.catalog),
				lease -> call(exchange, lease.get(), body, reader))));
	}

	/** Returns the shorter of the model's deadline and ours. */
	Duration deadline(Batcher batcher) {
		Duration own = batcher.options().deadline();
		return (own.isZero() || (!this.options.timeout().isZero() && this.options.timeout().compareTo(own) < 0))
				? this.options.timeout() : own;
	}

	/**
	 * Returns a unit's answer. If the graph objected to an odd shape, the error says
	 * which.
	 */
	static Tensors result(Unit unit, FunctionSignature signature) {
		if (unit.error() instanceof TfException failure && failure.code() == StatusCode.INVALID_ARGUMENT
				&& !(failure instanceof InvalidInputException)) {
			for (TensorSpec spec : signature.inputs()) {
				Tensor given = unit.inputs().get(spec.name());
				if (!spec.accepts(given)) {
					throw new TfException(failure.code(), "The input '%s' has the shape %s, where %s is expected. %s"
						.formatted(spec.name(), given.shape(), spec.shape(), failure.problem()), "");
				}
			}
		}
		return unit.result();
	}

	void close() {
		this.large.dispose();
	}

	private Mono<Reply> call(Exchange exchange, ModelVersion version, Bytes body,
			BiFunction<Bytes, Chooser, Prepared> reader) {
		Chooser chooser = new Chooser(version, body);
		Prepared prepared;
		try {
			prepared = Refusal.ifOutOfMemory(() -> reader.apply(body, chooser));
			body.discard();
		}
		catch (TfException bad) {
			// The batcher counts it as a call that failed.
			return chooser.meant().map(function -> Batcher.of(function).later(() -> {
				throw bad;
			}, Duration.ZERO).then(Mono.<Reply>empty())).orElseGet(() -> Mono.error(bad));
		}
		Batcher batcher = Batcher.of(prepared.function());
		return batcher.later(() -> List.of(prepared.unit()), deadline(batcher)).flatMap(units -> {
			Tensors outputs = Refusal.ifOutOfMemory(() -> result(prepared.unit(), prepared.function().signature()));
			long bytes = 0;
			for (Tensor output : outputs.values()) {
				bytes += output.byteSize() + output.size();
			}
			exchange.account.charge(bytes);
			return sized(4 * bytes, () -> Mono.just(Refusal.ifOutOfMemory(() -> prepared.writer().apply(outputs))
				.with(Reply.VERSION_HEADER, Long.toString(version.version()))));
		});
	}

	private Mono<Reply> sized(long bytes, Supplier<Mono<Reply>> work) {
		return (bytes <= SMALL_BYTES) ? work.get() : Mono.defer(work).subscribeOn(this.large);
	}

	/**
	 * A request that has been read.
	 *
	 * @param function what it calls
	 * @param unit its arguments
	 * @param writer makes the reply from the outputs
	 */
	record Prepared(GraphFunction function, Unit unit, Function<Tensors, Reply> writer) {
	}

	/**
	 * Gives a reader the functions of the version at hand, and remembers which it meant.
	 * If that one's queue is full, a large request is refused here, so that parsing it
	 * takes no time from the model.
	 */
	static final class Chooser {

		final ModelVersion version;

		private final Bytes body;

		private @Nullable GraphFunction chosen;

		Chooser(ModelVersion version, Bytes body) {
			this.version = version;
			this.body = body;
		}

		GraphFunction function(String signature) {
			this.chosen = Target.function(this.version, signature);
			if (this.body.length > SMALL_BYTES) {
				Batcher.of(this.chosen).requireRoom();
			}
			return this.chosen;
		}

		Optional<GraphFunction> meant() {
			try {
				return Optional.of((this.chosen != null) ? this.chosen
						: this.version.function(Route.usualSignature(this.version)));
			}
			catch (TfException none) {
				return Optional.empty();
			}
		}

	}

}
