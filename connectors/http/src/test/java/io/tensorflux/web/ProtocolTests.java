package io.tensorflux.web;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.zip.GZIPInputStream;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import reactor.core.scheduler.Schedulers;
import tools.jackson.databind.JsonNode;

import io.tensorflux.TfContext;
import io.tensorflux.spi.CallListener;
import io.tensorflux.spi.FunctionId;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

/** The routes, on a real server of each stack. */
@ParameterizedClass
@EnumSource(TestServer.class)
class ProtocolTests {

	private final TestServer server;

	private final TestClient http;

	ProtocolTests(TestServer server) {
		this.server = server;
		this.http = server.client("plain");
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', quoteCharacter = '`',
			textBlock = """
					/v1/models/two_in_two_out:predict | {"instances":[{"a":[1,2],"b":3}]} | 200 | {"predictions":[{"doubled":6,"sum":6.0}]}
					/v1/models/two_in_two_out:predict | {"inputs":{"a":[[1,2]],"b":[3]}} | 200 | {"outputs":{"doubled":[6],"sum":[6.0]}}
					/v1/models/two_in_two_out:predict | {"instances":[{"a":[1,2],"b":3},{"a":[1,2],"b":0.5}]} | 400 | 'b' in row 1 expects int32
					/v1/models/fashion_mlp:predict | {"instances":[[1,2]]} | 400 | 'pixels' has the shape [1, 2], where [-1, 784] is expected
					/v1/models/echo_str/versions/01:predict | {"instances":["a+b=é%20"]} | 200 | {"predictions":["a+b=é%20"]}
					/v1/models/echo_str:predict | {'instances':['a']} | 400 | not valid JSON
					/v1/models/echo_bytes:predict | {"instances":[{"b64":"AP8="}]} | 200 | {"predictions":[{"b64":"AP8="}]}
					/v1/models/edge_cases:predict | {"inputs":[[7]],"signature_name":"echo_int8"} | 200 | {"outputs":[[7]]}
					/v1/models/edge_cases:predict | {"inputs":[NaN],"signature_name":"checked"} | 400 | bad row
					/v1/models/edge_cases:predict | {"inputs":1} | 400 | no signature 'serving_default'
					/v1/models/echo_i32/versions/2:predict | {"instances":[1]} | 404 | version 2
					/v1/models/echo_bool:predict | {"instances":[true]} | 404 | Use one of: count_each, count_to, echo_bytes,
					/v1/models/echo_i32:imagine | {} | 400 | Malformed request
					/v1/models/echo_i64/labels/stable:predict | {"instances":[1]} | 200 | {"predictions":[1]}
					/v1/models/echo_i64/labels/old:predict | {"instances":[1]} | 400 | Use one of: stable
					/v1/models/mine | {} | 200 | {"MyName":"the application's own"}
					/v1/orders | {} | 404 | Not Found
					/v2/orders | {} | 404 | Not Found
					/v1/models/examples:regress | {"context":{"x":2.5},"examples":[{},{"y":[1,true]}],"signature_name":"regress"} | 200 | {"results":[2.5,2.5]}
					/v1/models/examples:regress | {"examples":[{"x":[1,2.5]}],"signature_name":"regress"} | 400 | 'x' of example 0 mixes
					/v1/models/examples:classify | {"examples":[{"p":[0.25,0.75],"names":["a",{"b64":"Yg=="}]}],"signature_name":"classify"} | 200 | {"results":[[["a",0.25],["b",0.75]]]}
					/v1/models/examples:classify | {"examples":[{"p":[NaN,Infinity],"names":["a","b"]}],"signature_name":"classify"} | 200 | [["a",NaN],["b",Infinity]]
					/v1/models/examples:classify | {"examples":[{}],"signature_name":"regress"} | 400 | to classify it needs
					/v1/models/echo_i32 | | 200 | {"model_version_status":[{"version":"1","state":"AVAILABLE","status":{"error_code":"OK","error_message":""}}]}
					/v1/models/echo_bool | | 404 | no model 'echo_bool'
					/v1/models/echo_i32/metadata | | 200 | "dtype":"DT_INT32","tensor_shape":{"dim":[{"size":"-1","name":""}],"unknown_rank":false}
					/v1/models/twice:predict | {"instances":[1,2]} | 200 | {"predictions":[2,4]}
					/v1/models/twice/metadata | | 200 | DT_INT32
					/v1/models/twice:stream | 21 | 200 | {"line":1,"version":1,"prediction":42}
					/v2 | | 200 | binary_tensor_data
					/v2/health/ready | | 200 | true
					/v2/models/twice | | 200 | "inputs":[{"name":"x","datatype":"INT32","shape":[-1]}]
					/v2/models/echo_i64/infer | {"inputs":[{"data":[9007199254740993],"shape":[1],"datatype":"INT64","name":"x"}],"id":"a"} | 200 | {"model_name":"echo_i64","model_version":"1","id":"a","outputs":[{"name":"y","datatype":"INT64","shape":[1],"data":[9007199254740993]}]}
					/v2/models/echo_f32/infer | {"inputs":[{"name":"x","datatype":"FP32","shape":[4294967296,4294967296],"data":[]}]} | 400 | its data has
					/v2/models/echo_f32/infer | {"inputs":[{"name":"x","datatype":"FP32","shape":[99999,99999],"parameters":{"binary_data_size":0}}]} | 400 | does not agree
					/v2/models/echo_f32/infer | {"inputs":[{"name":"x","datatype":"FP32","shape":[1,2],"data":[[1],[2]]}]} | 400 | its data has
					/v2/models/echo_f32/infer | {"inputs":[{"name":"x","datatype":"FP32","shape":[2000000000000,0],"data":[]}]} | 413 | more memory
					/v2/models/twice/config | | 200 | "input":[{"name":"x","data_type":"TYPE_INT32","dims":[],"optional":false}]
					/v2/models/echo_i32/versions/9999999999999999999 | | 400 | too large
					/v2/models/echo_i32/infer | | 400 | Malformed request: GET
					/v2/repository/index | {"ready":true} | 200 | {"name":"echo_f32","version":"1","state":"READY","reason":""}
					/v2/repository/models/echo_f32/unload | {} | 403 | load-enabled
							""")
	void answers(String path, String body, int status, String expected) {
		((body != null) ? this.http.post(path, body) : this.http.get(path)).is(status, expected);
	}

	@Test
	void aNameCannotReachOutsideTheRepository() {
		for (String name : List.of("..", "%2e%2e%2fmodels%2fecho_i32", "..%5Cecho_i32", "%00")) {
			assertThat(this.http.post("/v1/models/" + name + ":predict", "{\"instances\":[1]}").status()).isIn(400,
					404);
		}
	}

	@Test
	void bodiesMayBeCompressedOrSavedByWindows() throws IOException {
		String body = "\uFEFF{\r\n\"instances\": [\"é\"]}\r\n";
		this.http.post("/v1/models/echo_str:predict", body.getBytes(StandardCharsets.UTF_16LE)).is(200, "[\"é\"]");
		this.http
			.post("/v1/models/echo_str:predict", TestClient.gzip(body.getBytes(StandardCharsets.UTF_8)),
					"Content-Encoding", "gzip")
			.is(200, "[\"é\"]");
		this.http.post("/v1/models/echo_str:predict", body, "Content-Encoding", "gzip").is(400, "is not gzip");
		this.http.post("/v1/models/echo_str:predict", body, "Content-Encoding", "br").is(415, "gzip");
	}

	@Test
	void binaryTensorsGoBothWaysAndMayBeCompressed() throws IOException {
		String json = "{\"inputs\":[{\"name\":\"x\",\"datatype\":\"BYTES\",\"shape\":[2],\"parameters\":{\"binary_data_size\":10}}],\"parameters\":{\"binary_data_output\":true}}";
		byte[] strings = { 2, 0, 0, 0, -1, 0, 0, 0, 0, 0 };
		byte[] body = ByteBuffer.allocate(json.length() + 10)
			.put(json.getBytes(StandardCharsets.UTF_8))
			.put(strings)
			.array();
		TestClient.Answer reply = this.http
			.post("/v2/models/echo_str/infer", TestClient.gzip(body), "Inference-Header-Content-Length",
					"" + json.length(), "Content-Encoding", "gzip", "Accept-Encoding", "gzip")
			.is(200);
		byte[] inflated = new GZIPInputStream(new ByteArrayInputStream(reply.bytes())).readAllBytes();
		assertThat(Arrays.copyOfRange(inflated, Integer.parseInt(reply.header("Inference-Header-Content-Length")),
				inflated.length))
			.isEqualTo(strings);
		assertThat(this.http
			.post("/v2/models/twice/infer", new byte[] { 3, 0, 0, 0 }, "Inference-Header-Content-Length", "0")
			.is(200, "\"shape\":[1]")
			.bytes()).endsWith(6, 0, 0, 0);
	}

	@Test
	void aStreamSurvivesBadLinesAndTheWayItWasSaved() throws IOException {
		byte[] lines = "\uFEFF{\"a\":[1,2],\"b\":3}\r\n\r\n{\"a\":[1,2]}\n  \n[oops\n{\"a\":[1,1],\"b\":1}"
			.getBytes(StandardCharsets.UTF_8);
		String plain = this.http.post("/v1/models/two_in_two_out:stream", lines).is(200).text();
		assertThat(plain.lines()).satisfiesExactly(
				line -> assertThat(line)
					.isEqualTo("{\"line\":1,\"version\":1,\"prediction\":{\"doubled\":6,\"sum\":6.0}}"),
				line -> assertThat(line).startsWith("{\"line\":3,\"error\":\"The input 'b' is missing"),
				line -> assertThat(line).startsWith("{\"line\":5,\"error\""), line -> assertThat(line)
					.isEqualTo("{\"line\":6,\"version\":1,\"prediction\":{\"doubled\":2,\"sum\":3.0}}"));
		this.http.post("/v1/models/two_in_two_out:stream", TestClient.gzip(lines), "Content-Encoding", "gzip")
			.is(200, plain);
		this.http.post("/v1/models/edge_cases:stream?signature_name=checked", "1\nNaN\n2")
			.is(200, "\"prediction\":1.0", "bad row", "\"prediction\":2.0");
		assertThat(this.http.post("/v1/models/echo_i32:stream", "\uFEFF1\r\n23\r\n".getBytes(StandardCharsets.UTF_16LE))
			.text()).contains("UTF-8").doesNotContain("prediction");
		this.http.post("/v1/models/absent:stream", "1").is(404);
		assertThat(this.http.post("/v1/models/echo_i32:stream", "").is(200).text()).isEmpty();
	}

	@Test
	void aStreamAnswersAsItGoesStopsReadingWhenNobodyListensAndIsFreedOnDisconnect() throws Exception {
		try (Socket socket = this.http.open("/v1/models/echo_str:stream",
				"Transfer-Encoding: chunked\r\nContent-Encoding: gzip")) {
			for (String word : List.of("ping", "pong")) {
				TestClient.chunk(socket, TestClient.gzip(("\"" + word + "\"\n").getBytes(StandardCharsets.UTF_8)));
				TestClient.readUntil(socket, word);
			}
			byte[] line = TestClient.gzip(new Random(1).ints(100_000, 'a', 'z')
				.mapToObj(Character::toString)
				.collect(Collectors.joining("", "\"", "\"\n"))
				.getBytes(StandardCharsets.UTF_8));
			AtomicInteger sent = new AtomicInteger();
			Future<?> writer = ForkJoinPool.commonPool().submit(() -> {
				while (sent.incrementAndGet() < 2000) {
					TestClient.chunk(socket, line);
				}
				return null;
			});
			AtomicInteger seen = new AtomicInteger();
			await().during(Duration.ofMillis(500)).until(() -> seen.getAndSet(sent.get()) == sent.get());
			assertThat(writer).isNotDone();
			assertThat(this.server.bytesInFlight("plain")).isBetween(1L, 32L << 20);
		}
		await().until(() -> this.server.bytesInFlight("plain") == 0);
	}

	@Test
	void everyExampleOfTheOpenApiDocumentWorks() {
		JsonNode paths = this.http.get("/v1/openapi.json").is(200).json().get("paths");
		assertThat(paths.propertyNames()).contains("/v1/models/fashion_png:predict", "/v1/models/twice:predict")
			.noneMatch(path -> path.contains("echo_bool"));
		paths.properties()
			.stream()
			.filter(path -> path.getKey().endsWith(":predict") && !path.getKey().contains("examples"))
			.forEach(path -> path.getValue()
				.at("/post/requestBody/content/application~1json/examples")
				.forEach(example -> this.http.post(path.getKey(), example.get("value").toString()).is(200)));
		assertThat(paths.get("/v1/models/fashion_mlp:predict").findValue("pixels").at("/items/maxItems").asInt())
			.isEqualTo(784);
	}

	@Test
	void callsStayOffTheEventLoop() {
		List<Boolean> nonBlocking = new CopyOnWriteArrayList<>();
		ManagedContext.of(this.server.bean(TfContext.class)).addListener(new CallListener() {
			@Override
			public void batched(FunctionId id, int rows) {
				nonBlocking.add(Schedulers.isInNonBlockingThread());
			}
		});
		this.http.post("/v1/models/scalar_in:predict", "{\"inputs\":1}").is(200);
		assertThat(nonBlocking).containsExactly(false);
	}

	/** The callers keep off Reactor's elastic threads, which the server may need. */
	@Test
	void concurrentRequestsGetTheirOwnAnswers() {
		ExecutorService callers = Executors.newFixedThreadPool(8);
		try {
			CompletableFuture
				.allOf(IntStream.range(0, 100)
					.mapToObj(i -> CompletableFuture.runAsync(() -> assertThat(
							this.http.post("/v1/models/echo_i32:predict", "{\"instances\":[" + i + ",7]}").text())
						.isEqualTo("{\"predictions\":[" + i + ",7]}"), callers))
					.toArray(CompletableFuture[]::new))
				.join();
		}
		finally {
			callers.shutdownNow();
		}
	}

}
