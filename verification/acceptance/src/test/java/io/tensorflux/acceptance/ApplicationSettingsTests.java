package io.tensorflux.acceptance;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

import io.micrometer.common.KeyValues;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.annotation.Bean;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;
import reactor.core.publisher.Flux;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.Tensors;
import io.tensorflux.reactive.TfOperators;
import io.tensorflux.serving.TfCallObservationContext;
import io.tensorflux.serving.TfCallObservationConvention;
import io.tensorflux.serving.spi.CallInterceptor;
import io.tensorflux.serving.spi.CallOptions;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** What an application sets up for its own routes and meters holds for ours too. */
@ParameterizedClass
@ValueSource(strings = { "reactive", "servlet" })
class ApplicationSettingsTests {

	private static final String PREDICT = "/ml/v1/models/echo:predict";

	private static final String ROW = "{\"instances\":[[1]]}";

	private static App app;

	@org.junit.jupiter.params.Parameter
	String stack;

	@BeforeParameterizedClassInvocation
	static void start(String stack) {
		app = new App(stack, Application.class, "tensorflux.web.base-path=/ml",
				"tensorflux.models.echo.location=../../testdata/models/echo_f32");
	}

	@AfterParameterizedClassInvocation
	static void stop() {
		app.close();
	}

	@Test
	void requestsAreTaggedWithTheirRouteAndNeverWithWhatTheClientTyped() {
		app.http.post(PREDICT, ROW).is(200);
		app.http.post("/ml/v1/models/echo/versions/1:predict", ROW).is(200);
		app.http.post("/ml/v1/models/typo:predict", ROW).is(404);
		app.http.post("/ml/v1/models/echo:typo", ROW);
		app.http.post("/ml/v1/models/echo:stream", "[1]").is(200);
		app.http.get("/ml/v1/models/echo/metadata").is(200);
		app.http.get("/ml/v2/models/echo/ready").is(200);
		app.http.get("/ml/v2/health/live").is(200);
		await().untilAsserted(() -> assertThat(app.bean(MeterRegistry.class).get("http.server.requests").timers())
			.extracting(timer -> timer.getId().getTag("uri"))
			.contains("/ml/v1/models/{name}:predict", "/ml/v1/models/{name}/versions/{version}:predict",
					"/ml/v1/models/{name}:stream", "/ml/v1/models/{name}/metadata", "/ml/v2/models/{name}/ready",
					"/ml/v2/health/live")
			.noneMatch(uri -> uri.contains("typo") || uri.equals("UNKNOWN")));
	}

	@Test
	void corsMappingsApply() {
		assertThat(app.http.options(PREDICT, "Origin", "https://shop.example", "Access-Control-Request-Method", "POST")
			.is(200)
			.header("Access-Control-Allow-Origin")).isEqualTo("https://shop.example");
		assertThat(app.http.post(PREDICT, ROW, "Origin", "https://shop.example")
			.is(200)
			.header("Access-Control-Allow-Origin")).isEqualTo("https://shop.example");
		app.http.post(PREDICT, ROW, "Origin", "https://other.example").is(403);
	}

	@Test
	void aConventionBeanGivesTheTags() {
		app.http.post(PREDICT, ROW).is(200);
		assertThat(app.bean(MeterRegistry.class).get("tensorflux.calls").timers()).isNotEmpty()
			.allSatisfy(timer -> assertThat(timer.getId().getTags()).extracting(Tag::getKey)
				.contains("team", "model")
				.doesNotContain("version"));
	}

	@Test
	void anInterceptorBeanSeesEveryFrontEnd() {
		GraphFunction echo = app.bean(ModelRepository.class).model("echo").function();
		List<CallOptions.Mode> seen = app.bean(Application.class).seen;
		seen.clear();
		app.http.post(PREDICT, ROW).is(200);
		app.http.post("/ml/v1/models/echo:stream", "[1]").is(200);
		Flux.just(Tensors.of("x", Tensor.of(new float[1]))).transform(TfOperators.infer(echo)).blockLast();
		echo.call(Tensor.of(new float[1], 1, 1));
		assertThat(seen).containsExactly(CallOptions.Mode.SINGLE, CallOptions.Mode.STREAMED, CallOptions.Mode.STREAMED,
				CallOptions.Mode.DIRECT);
	}

	static class Application {

		final List<CallOptions.Mode> seen = new CopyOnWriteArrayList<>();

		@Bean
		CallInterceptor interceptor() {
			return (function, inputs, options) -> result -> this.seen.add(options.mode());
		}

		@Bean
		TfCallObservationConvention convention() {
			return new TfCallObservationConvention() {
				@Override
				public KeyValues getLowCardinalityKeyValues(TfCallObservationContext call) {
					return KeyValues.of("team", "risk", "model", call.getModel());
				}
			};
		}

		@Bean
		WebFluxConfigurer corsOnWebFlux() {
			return new WebFluxConfigurer() {
				@Override
				public void addCorsMappings(org.springframework.web.reactive.config.CorsRegistry registry) {
					registry.addMapping("/ml/**").allowedOrigins("https://shop.example");
				}
			};
		}

		@Bean
		WebMvcConfigurer corsOnServlets() {
			return new WebMvcConfigurer() {
				@Override
				public void addCorsMappings(org.springframework.web.servlet.config.annotation.CorsRegistry registry) {
					registry.addMapping("/ml/**").allowedOrigins("https://shop.example");
				}
			};
		}

	}

}
