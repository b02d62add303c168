package io.tensorflux.grpc.internal;

import java.nio.charset.StandardCharsets;
import java.text.Normalizer;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import java.util.function.Supplier;

import com.google.protobuf.Message;
import com.google.protobuf.MessageLite;
import com.google.protobuf.util.JsonFormat;
import io.grpc.Context;
import io.grpc.Deadline;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import org.jspecify.annotations.Nullable;
import reactor.core.Disposable;
import reactor.core.Disposables;
import reactor.core.publisher.Mono;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensors;
import io.tensorflux.TfException;
import io.tensorflux.codecs.spi.JsonBody;
import io.tensorflux.reactive.internal.ReactiveCalls;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallTarget;
import io.tensorflux.serving.spi.LeasedVersion;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.web.internal.AnswerMemory;
import io.tensorflux.web.internal.Failures;
import io.tensorflux.web.internal.MemoryBudget;
import io.tensorflux.web.internal.ProtocolContext;
import io.tensorflux.web.internal.RefusedException;
import io.tensorflux.web.internal.WebOptions;

/** Takes one request through the invoker, within the limits that REST has. */
final class GrpcCalls {

	/**
	 * A longer description could exceed a client's limit on headers, and it would then
	 * see none.
	 */
	private static final int MAX_DESCRIPTION = 2000;

	final ProtocolContext context;

	GrpcCalls(ProtocolContext context) {
		this.context = context;
	}

	/**
	 * Sends the one reply to a call, or its failure. A client that leaves cancels the
	 * work.
	 */
	static <R> void reply(StreamObserver<R> observer, Supplier<Mono<R>> work) {
		Disposable.Swap running = Disposables.swap();
		((ServerCallStreamObserver<R>) observer).setOnCancelHandler(running::dispose);
		running.update(Mono.defer(work).subscribe(reply -> {
			observer.onNext(reply);
			observer.onCompleted();
		}, failure -> observer.onError(status(failure))));
	}

	/** Sends a tree for JSON as the message that has the same fields. */
	@SuppressWarnings("unchecked")
	static <R extends Message> void replyWithTree(StreamObserver<R> observer, R prototype, Supplier<Object> tree) {
		reply(observer, () -> Mono.fromCallable(() -> {
			Message.Builder message = prototype.newBuilderForType();
			JsonFormat.parser()
				.ignoringUnknownFields()
				.merge(new String(JsonBody.toBytes(json -> JsonBody.writeTree(json, tree.get())),
						StandardCharsets.UTF_8), message);
			return (R) message.build();
		}));
	}

	static StatusRuntimeException status(Throwable failure) {
		StatusCode code = (failure instanceof TfException known) ? known.code() : StatusCode.INTERNAL;
		boolean tooLarge = failure instanceof RefusedException refusal && !refusal.mayPass();
		String message = Failures.message(failure);
		return Status.Code.valueOf(tooLarge ? "RESOURCE_EXHAUSTED" : code.name())
			.toStatus()
			.withDescription(message.substring(0, Math.min(MAX_DESCRIPTION, message.length())))
			.asRuntimeException();
	}

	static String modelName(String given) {
		if (given.isEmpty()) {
			throw new InvalidInputException("The request names no model.", "Set the model's name.");
		}
		return Normalizer.normalize(given, Normalizer.Form.NFC);
	}

	/**
	 * Returns the options of the call that this thread has just received, with its
	 * client's deadline.
	 */
	CallOptions options(CallOptions kind) {
		Deadline deadline = Context.current().getDeadline();
		Duration timeout = this.context.options().timeout();
		if (deadline == null) {
			return kind.withDeadlineAtMost(timeout);
		}
		Duration left = Duration.ofNanos(Math.max(1, deadline.timeRemaining(TimeUnit.NANOSECONDS)));
		return kind.withDeadlineAtMost((timeout.isZero() || left.compareTo(timeout) < 0) ? left : timeout);
	}

	/**
	 * Decodes, calls and encodes. The request holds its share of the memory until its
	 * reply is made.
	 */
	<R> Mono<R> call(CallTarget target, CallOptions options, MessageLite request, Reader<R> reader) {
		WebOptions limits = this.context.options();
		return Mono.using(() -> this.context.budget().new Account(), account -> {
			if (request.getSerializedSize() > limits.maxBodySize()) {
				throw RefusedException.tooLarge("The message", limits.maxBodySize());
			}
			if (options.mode() == CallOptions.Mode.STREAMED) {
				// A stream waits for memory, and reads nothing more meanwhile.
				account.markAsStream();
				account.chargeWithin(request.getSerializedSize(), limits.timeout());
			}
			else {
				account.charge(request.getSerializedSize());
			}
			AtomicReference<@Nullable Decoded<R>> decoded = new AtomicReference<>();
			return ReactiveCalls.call(this.context.invoker(), target, options, version -> {
				Decoded<R> read = RefusedException
					.ifOutOfMemory(() -> reader.read(version, new TensorLimits(limits, account::charge)));
				decoded.set(read);
				return List.of(read.input().withOutputCheck(new AnswerMemory(limits, account)));
			}).map(result -> RefusedException.ifOutOfMemory(() -> {
				Tensors outputs = Failures.answerOf(result.only(), result.function().signature());
				// The reply holds a copy of each output.
				outputs.values().forEach(output -> account.charge(output.byteSize()));
				return Objects.requireNonNull(decoded.get()).writer().apply(outputs);
			}));
		}, MemoryBudget.Account::close);
	}

	/** Reads a request for the version that will answer it. */
	@FunctionalInterface
	interface Reader<R> {

		Decoded<R> read(LeasedVersion version, TensorLimits limits);

	}

	/** A request's arguments, and what makes its reply from the outputs. */
	record Decoded<R>(CallInput input, Function<Tensors, R> writer) {
	}

}
