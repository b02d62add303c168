package io.tensorflux.acceptance;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;

import io.micrometer.core.instrument.MeterRegistry;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.types.TInt32;
import reactor.core.scheduler.Schedulers;

import io.tensorflux.TfContext;
import io.tensorflux.TfFunction;
import io.tensorflux.internal.context.DefaultContext;

import static org.assertj.core.api.Assertions.assertThat;

/** The predict route and the endpoint, on a real server of each stack. */
@ParameterizedClass
@ValueSource(strings = { "reactive", "servlet" })
class WebStackTests {

	private static ConfigurableApplicationContext application;

	@org.junit.jupiter.params.Parameter
	String stack;

	@BeforeParameterizedClassInvocation
	static void start(String stack) {
		application = SpringApplication.run(Application.class, "--spring.main.web-application-type=" + stack,
				"--server.address=127.0.0.1", "--server.port=0", "--tensorflux.web.enabled=true",
				"--tensorflux.batching.enabled=" + stack.equals("reactive"),
				"--tensorflux.models.echo_i64.labels.stable=1", "--tensorflux.repository.path=../testdata/models",
				"--tensorflux.models.echo_bool.exposed=false", "--management.endpoints.web.exposure.include=*");
	}

	@AfterParameterizedClassInvocation
	static void stop() {
		application.close();
	}

	private static HttpResponse<String> send(String path, String body) throws Exception {
		HttpRequest.Builder request = HttpRequest
			.newBuilder(URI
				.create("http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port") + path))
			.version(HttpClient.Version.HTTP_1_1);
		if (body != null) {
			// What curl -d sends.
			request.header("Content-Type", "application/x-www-form-urlencoded")
				.POST(HttpRequest.BodyPublishers.ofString(body));
		}
		return HttpClient.newHttpClient().send(request.build(), HttpResponse.BodyHandlers.ofString());
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', quoteCharacter = '`',
			textBlock = """
							two_in_two_out:predict       | {"instances":[{"a":[1,2],"b":3}]}  | 200 | {"predictions":[{"doubled":6,"sum":6.0}]}
							two_in_two_out:predict       | {"inputs":{"a":[[1,2]],"b":[3]}}   | 200 | {"outputs":{"doubled":[6],"sum":[6.0]}}
							echo_str/versions/01:predict | {"instances":["a+b=é%20"]}         | 200 | {"predictions":["a+b=é%20"]}
							echo_bytes:predict           | {"instances":[{"b64":"AP8="}]}     | 200 | {"predictions":[{"b64":"AP8="}]}
							edge_cases:predict           | {"inputs":[[7]],"signature_name":"echo_int8"} | 200 | {"outputs":[[7]]}
							edge_cases:predict           | {"inputs":[NaN],"signature_name":"checked"}   | 400 | bad row
							edge_cases:predict           | {"inputs":1}                       | 400 | no signature 'serving_default'
							echo_i32/versions/2:predict  | {"instances":[1]}                  | 404 | version 2
							echo_bool:predict            | {"instances":[true]}               | 404 | Use one of: echo_bytes,
							echo_i32:explain             | {}                                 | 400 | Malformed request
							echo_i64/labels/stable:predict | {"instances":[1]}                | 200 | {"predictions":[1]}
					echo_i64/labels/old:predict  | {"instances":[1]}                  | 400 | Use one of: stable
					mine                         | {}                                 | 200 | the application's own
							""")
	void answers(String route, String body, int status, String expected) throws Exception {
		HttpResponse<String> reply = send("/v1/models/" + route, body);
		assertThat(reply.body()).contains(expected);
		assertThat(reply.statusCode()).isEqualTo(status);
	}

	@Test
	void callsStayOffTheEventLoopAndAreTimed() throws Exception {
		List<Boolean> nonBlocking = new CopyOnWriteArrayList<>();
		DefaultContext.of(application.getBean(TfContext.class))
			.addListener((origin, nanos, failure) -> nonBlocking.add(Schedulers.isInNonBlockingThread()));
		send("/v1/models/scalar_in:predict", "{\"inputs\":1}");
		assertThat(nonBlocking).containsExactly(false);
		assertThat(application.getBean(MeterRegistry.class)
			.get("tensorflux.calls")
			.tags("model", "scalar_in", "version", "1", "function", "serving_default", "outcome", "success")
			.timer()
			.count()).isOne();
	}

	@Test
	void concurrentRequestsGetTheirOwnAnswers() throws Exception {
		ExecutorService clients = Executors.newFixedThreadPool(16);
		List<Future<HttpResponse<String>>> replies = clients.invokeAll(IntStream.range(0, 100)
			.<Callable<HttpResponse<String>>>mapToObj(
					i -> () -> send("/v1/models/echo_i32:predict", "{\"instances\":[" + i + ",7]}"))
			.toList());
		clients.shutdown();
		for (int i = 0; i < replies.size(); i++) {
			assertThat(replies.get(i).get().body()).isEqualTo("{\"predictions\":[" + i + ",7]}");
		}
	}

	@Test
	void theEndpointListsDevicesModelsAndFunctions() throws Exception {
		assertThat(send("/actuator/tensorflow", null).body()).contains("\"CPU:0\"",
				"(pixels: float32[-1, 784]) -> (output_0: float32[-1, 10])",
				"{\"name\":\"one\",\"traces\":[\"() -> (output_0: int32[])\"]}");
	}

	@EnableAutoConfiguration
	@RestController
	static class Application {

		@PostMapping("/v1/models/mine")
		String mine() {
			return "the application's own";
		}

		@TfFunction
		Operand<TInt32> one(Ops tf) {
			return tf.constant(1);
		}

	}

}
