package io.tensorflux.serving.spi;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;

import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.serving.DefaultTfCallObservationConvention;
import io.tensorflux.serving.internal.MicrometerCallObservations;
import io.tensorflux.serving.spi.batch.CallInput;
import io.tensorflux.serving.spi.batch.CallOutput;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

class InvokerTests {

	private final TfContext context = TfContext.create();

	private final Invoker invoker = Invoker.of(this.context);

	private final CallTarget twice = CallTarget.of(this.context.define("twice")
		.input("x", DType.FLOAT32, -1)
		.body((tf, in) -> tf.math.add(in.<TFloat32>get(0), in.<TFloat32>get(0))));

	private final List<String> heard = new CopyOnWriteArrayList<>();

	private CallOutput call(Function<LeasedVersion, List<CallInput>> decoder) {
		return this.invoker.prepare(this.twice, CallOptions.single(), decoder).await().only();
	}

	private static List<CallInput> row(LeasedVersion version) {
		return List.of(CallInput.row(Tensors.of("x", Tensor.scalar(2f))));
	}

	private void listen(String name) {
		this.invoker.addInterceptor((function, inputs, options) -> {
			this.heard.add(name + " starts");
			return result -> this.heard.add(name + ((result.only().error() == null) ? " ends" : " fails"));
		});
	}

	@AfterEach
	void close() {
		this.context.close();
	}

	@Test
	void interceptorsNestAroundTheCall() {
		listen("outer");
		listen("inner");
		assertThat(call(InvokerTests::row).get().single().toFloat()).isEqualTo(4);
		assertThat(this.heard).containsExactly("outer starts", "inner starts", "inner ends", "outer ends");
	}

	@Test
	void anObservationsErrorDoesNotQuoteTheCaller() {
		List<Throwable> observed = new CopyOnWriteArrayList<>();
		ObservationRegistry registry = ObservationRegistry.create();
		registry.observationConfig().observationHandler(new ObservationHandler<>() {
			@Override
			public boolean supportsContext(Observation.Context context) {
				return true;
			}

			@Override
			public void onError(Observation.Context context) {
				observed.add(context.getError());
			}
		});
		CallObservations observations = new MicrometerCallObservations(registry,
				new DefaultTfCallObservationConvention(), List.of());
		for (Throwable failure : List.of(new InvalidInputException("'4111' is no number.", ""),
				new TfException(StatusCode.INVALID_ARGUMENT, "Could not parse '4111' [[{{node parse/Example}}]]", ""),
				new IllegalStateException("4111", new NumberFormatException("4111")))) {
			observations.started(FunctionId.traced("f"), null).ended(1, failure);
		}
		assertThat(observed).allSatisfy(error -> assertThat(ExceptionUtils.getStackTrace(error)).doesNotContain("4111"))
			.satisfiesExactly(error -> assertThat(error).isInstanceOf(InvalidInputException.class),
					error -> assertThat(error).hasMessageContaining("INVALID_ARGUMENT in the op parse/Example"),
					error -> assertThat(error).hasStackTraceContaining("NumberFormatException"));
	}

	@Test
	void anInterceptorMayRefuseACall() {
		listen("outer");
		this.invoker.addInterceptor((function, inputs, options) -> {
			throw new TfException(StatusCode.UNAVAILABLE, "Not now.", "");
		});
		assertThat(call(InvokerTests::row).error()).hasMessageContaining("Not now");
		assertThat(this.heard).containsExactly("outer starts", "outer fails");
	}

	@Test
	void interceptorsHearOfARequestThatCannotBeDecoded() {
		listen("outer");
		assertThatThrownBy(() -> call(version -> {
			throw new InvalidInputException("It is no JSON.", "");
		})).hasMessageContaining("no JSON");
		assertThat(this.heard).containsExactly("outer starts", "outer fails");
	}

	@Test
	void afterTracesAreClearedTheCallersThreadDoesNotTraceAgain() {
		List<Thread> tracers = new CopyOnWriteArrayList<>();
		CallTarget target = CallTarget.of(this.context.define("traced").input("x", DType.FLOAT32, -1).body((tf, in) -> {
			tracers.add(Thread.currentThread());
			return in.get(0);
		}));
		ManagedContext.of(this.context).clearTraces("traced");
		tracers.clear();
		CompletableFuture<CallResult> result = new CompletableFuture<>();
		this.invoker.prepare(target, CallOptions.single(), version -> {
			assertThat(version.function().signature().outputs()).hasSize(1);
			version.function().batchingStatus();
			return row(version);
		}).start(result::complete);
		assertThat(result.join().only().get().single().toFloat()).isEqualTo(2);
		assertThat(tracers).isNotEmpty().doesNotContain(Thread.currentThread());
	}

}
