package io.tensorflux.web;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;

import io.micrometer.observation.ObservationRegistry;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.awaitility.Awaitility;
import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.types.TInt32;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.WebFilter;
import org.springframework.web.util.ContentCachingResponseWrapper;

import io.tensorflux.DType;
import io.tensorflux.Examples;
import io.tensorflux.GraphFunction;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfContext;
import io.tensorflux.codecs.spi.JsonLimits;
import io.tensorflux.protocol.spi.Protocol;
import io.tensorflux.protocol.spi.ProtocolOptions;
import io.tensorflux.protocol.spi.ServedModels;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.VersionHooks;
import io.tensorflux.serving.spi.Invoker;
import io.tensorflux.serving.spi.ModelCatalog;
import io.tensorflux.serving.spi.batch.BatchOptions;
import io.tensorflux.web.spi.WebFluxRoutes;
import io.tensorflux.web.spi.WebMvcRoutes;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * One real server for each web stack, shared by all tests and ended with the JVM. It has
 * the routes three times, under different base paths and with different limits.
 */
enum TestServer {

	WEBFLUX_ON_NETTY, WEBMVC_ON_TOMCAT;

	private @Nullable ConfigurableApplicationContext beans;

	/** Returns a client of the routes of that {@link ServedModels} bean. */
	TestClient client(String routes) {
		return new TestClient(beans().getEnvironment().getRequiredProperty("local.server.port", int.class),
				routes.equals("plain") ? "" : "/" + routes);
	}

	long bytesInFlight(String routes) {
		return beans().getBean(routes, ServedModels.class).bytesInFlight();
	}

	<T> T bean(Class<T> type) {
		return beans().getBean(type);
	}

	private ConfigurableApplicationContext beans() {
		if (this.beans == null) {
			Awaitility.setDefaultPollInterval(Duration.ofMillis(5));
			boolean reactive = this == WEBFLUX_ON_NETTY;
			this.beans = new SpringApplicationBuilder(Application.class, reactive ? OnWebFlux.class : OnWebMvc.class)
				.web(reactive ? WebApplicationType.REACTIVE : WebApplicationType.SERVLET)
				.properties("server.address=127.0.0.1", "server.port=0", "server.shutdown=immediate",
						"spring.main.banner-mode=off", "logging.level.root=warn", "merge-callers=" + reactive,
						"spring.jackson.property-naming-strategy=UPPER_CAMEL_CASE",
						"spring.jackson.json.read.allow-single-quotes=true")
				.run();
		}
		return this.beans;
	}

	@RestController
	@EnableAutoConfiguration
	static class Application {

		private static final Path TESTDATA = Path.of("../../testdata");

		/** The models that the plain routes do not show. */
		private static final Set<String> HIDDEN = Set.of("echo_bool", "echo", "hasty", "shared", "m", "resettable",
				"accumulator", "encoder");

		/** The filters wait for it before they let the reply to a slow request out. */
		@Bean
		Semaphore blockedFilters() {
			return new Semaphore(0);
		}

		@Bean
		TfContext context(@Value("${merge-callers}") boolean mergeCallers) {
			TfContext context = TfContext.create();
			Invoker.of(context).configure(name -> switch (name) {
				case "hasty" -> new BatchOptions(true, 256, 2 << 20, 64, null, Duration.ofMillis(300), Map.of());
				case "shared" -> new BatchOptions(true, 256, 2 << 20, 64, true, Duration.ZERO, Map.of());
				default -> new BatchOptions(mergeCallers || HIDDEN.contains(name), 256, 2 << 20, 4096, null,
						Duration.ZERO, Map.of());
			});
			return context;
		}

		@Bean
		ManagedRepository repository(TfContext context) throws IOException {
			ModelOptions labelled = new ModelOptions(1, Set.of(), Map.of("stable", 1L), Map.of(),
					AdmissionOptions.DEFAULTS);
			ManagedRepository repository = ManagedRepository.create(context,
					new RepositoryOptions(Duration.ZERO, Duration.ZERO, 0),
					name -> name.equals("echo_i64") ? labelled : ModelOptions.DEFAULTS, status -> {
					}, VersionHooks.NONE);
			try (Stream<Path> models = Files.list(TESTDATA.resolve("models"))) {
				models.forEach(model -> repository.load(model.getFileName().toString(), model));
			}
			Map.of("echo", "models/echo_f32", "hasty", "models/count_to", "shared", "models/count_each", "resettable",
					"ordinary/resettable", "accumulator", "ordinary/accumulator", "encoder", "ranking/encoder")
				.forEach((name, folder) -> repository.load(name, TESTDATA.resolve(folder)));
			Path folder = Files.createTempDirectory(Path.of("target"), "examples");
			repository.load("examples",
					context.export(folder, Map.of("regress",
							context.define("regress")
								.input("inputs", DType.STRING, -1)
								.body((tf, in) -> Map.of("outputs",
										Examples.parse(tf, in.get(0), TensorSpec.of("x", DType.FLOAT32)).get("x"))),
							"classify", context.define("classify").input("inputs", DType.STRING, -1).body((tf, in) -> {
								Map<String, Operand<?>> features = Examples.parse(tf, in.get(0),
										TensorSpec.of("p", DType.FLOAT32, 2), TensorSpec.of("names", DType.STRING, 2));
								return Map.of("scores", features.get("p"), "classes", features.get("names"));
							}))));
			return repository;
		}

		/**
		 * Each test of two_in_two_out shows that it comes before a function of its name.
		 */
		@Bean
		ServedModels plain(TfContext context, ManagedRepository repository) {
			List<GraphFunction> functions = Stream.of("twice", "two_in_two_out")
				.<GraphFunction>map(name -> context.define(name)
					.input("x", DType.INT32, -1)
					.body((tf, in) -> tf.math.add(in.<TInt32>get(0), in.<TInt32>get(0))))
				.toList();
			return ServedModels.of(context,
					ModelCatalog.of(repository, name -> !HIDDEN.contains(name), () -> functions),
					new ProtocolOptions("", false, 64 << 20, 256 << 20, 256 << 20, 64, Duration.ofSeconds(30),
							JsonLimits.DEFAULTS),
					() -> true);
		}

		@Bean
		ServedModels tight(TfContext context, ManagedRepository repository) {
			return ServedModels.of(
					context, ModelCatalog.of(repository, name -> true, List::of), new ProtocolOptions("tight/", true,
							100 << 10, 256 << 20, 180 << 10, 1, Duration.ofSeconds(2), new JsonLimits(8, 3, 20)),
					() -> false);
		}

		@Bean
		ServedModels patient(TfContext context, ManagedRepository repository) {
			return ServedModels.of(context, ModelCatalog.of(repository, name -> true, List::of),
					new ProtocolOptions("/patient", true, 64 << 20, 1 << 20, 256 << 20, 64, Duration.ZERO,
							JsonLimits.DEFAULTS),
					() -> true);
		}

		@PostMapping("/v1/models/mine")
		Mine mine() {
			return new Mine("the application's own");
		}

		record Mine(String myName) {
		}

	}

	static class OnWebFlux {

		@Bean
		NettyReactiveWebServerFactory netty() {
			return new NettyReactiveWebServerFactory();
		}

		@Bean
		WebFluxRoutes plainRoutes(ServedModels plain) {
			return WebFluxRoutes.of(plain, EnumSet.allOf(Protocol.class), List.of());
		}

		@Bean
		WebFluxRoutes tightRoutes(ServedModels tight) {
			return WebFluxRoutes.of(tight, EnumSet.allOf(Protocol.class), List.of());
		}

		@Bean
		WebFluxRoutes patientRoutes(ServedModels patient) {
			return WebFluxRoutes.of(patient, EnumSet.allOf(Protocol.class), List.of());
		}

		/** Blocks the thread that signals the answer, which must be no event loop. */
		@Bean
		WebFilter slowFilter(Semaphore blocked) {
			return (exchange, chain) -> {
				if (exchange.getRequest().getHeaders().containsHeader("Slow")) {
					exchange.getResponse().beforeCommit(() -> Mono.fromRunnable(() -> {
						assertThat(Schedulers.isInNonBlockingThread()).isFalse();
						blocked.acquireUninterruptibly();
					}));
				}
				return chain.filter(exchange);
			};
		}

	}

	static class OnWebMvc {

		@Bean
		WebMvcRoutes plainRoutes(ServedModels plain) {
			return WebMvcRoutes.of(plain, EnumSet.allOf(Protocol.class), () -> ObservationRegistry.NOOP, List.of());
		}

		@Bean
		WebMvcRoutes tightRoutes(ServedModels tight) {
			return WebMvcRoutes.of(tight, EnumSet.allOf(Protocol.class), () -> ObservationRegistry.NOOP, List.of());
		}

		@Bean
		WebMvcRoutes patientRoutes(ServedModels patient) {
			return WebMvcRoutes.of(patient, EnumSet.allOf(Protocol.class), () -> ObservationRegistry.NOOP, List.of());
		}

		@Bean
		Filter slowFilter(Semaphore blocked) {
			return (request, response, chain) -> {
				ContentCachingResponseWrapper held = new ContentCachingResponseWrapper((HttpServletResponse) response);
				boolean slow = ((HttpServletRequest) request).getHeader("Slow") != null;
				chain.doFilter(request, slow ? held : response);
				if (slow) {
					blocked.acquireUninterruptibly();
					held.copyBodyToResponse();
				}
			};
		}

	}

}
