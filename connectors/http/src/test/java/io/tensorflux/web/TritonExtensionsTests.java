package io.tensorflux.web;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.util.FileSystemUtils;

import io.tensorflux.ModelRepository;

@ParameterizedClass
@EnumSource(TestServer.class)
class TritonExtensionsTests {

	private final TestServer server;

	private final TestClient http;

	TritonExtensionsTests(TestServer server) {
		this.server = server;
		this.http = server.client("patient");
	}

	@Test
	void eachIsHonouredOrRefusedByName() throws IOException {
		Path folder = Files.createTempDirectory(Path.of("target"), "versions");
		for (String version : List.of("1", "2")) {
			FileSystemUtils.copyRecursively(Path.of("../../testdata/models/echo_f32/1"), folder.resolve(version));
		}
		this.server.bean(ModelRepository.class).load("m", folder);
		String input = "{\"inputs\":[{\"name\":\"x\",\"datatype\":\"FP32\",\"shape\":[2,3],\"data\":[1,3,2,9,8,7]}],";
		String output = this.http.get("/v2/models/m").json().at("/outputs/0/name").asString();
		this.http
			.post("/v2/models/m/infer",
					input + "\"outputs\":[{\"name\":\"" + output + "\",\"parameters\":{\"classification\":2}}]}")
			.is(200, "\"BYTES\"", "[2,2]", "[\"3.000000:1\",\"2.000000:2\",\"9.000000:0\",\"8.000000:1\"]");
		this.http.post("/v2/models/m/infer", input + "\"parameters\":{\"sequence_id\":4}}").is(400, "sequence_id");
		this.http.get("/v2/models/m/stats").is(200, "\"inference_count\":2", "\"execution_count\":1");
		this.http.get("/v2/models/stats").is(200, "\"name\":\"m\"");
		Function<String, TestClient.Answer> load = config -> this.http.post("/v2/repository/models/m/load",
				JsonMapper.shared().writeValueAsString(Map.of("parameters", Map.of("config", config))));
		load.apply(this.http.get("/v2/models/m/config").is(200, "\"max_batch_size\":256", "TYPE_FP32").text()).is(200);
		load.apply("{\"max_batch_size\":8,\"version_policy\":{\"specific\":{\"versions\":[1]}}}").is(200);
		this.http.get("/v2/models/m/config").is(200, "\"max_batch_size\":8", "\"versions\":[1]");
		load.apply("{\"maxBatchSize\":\"16\",\"versionPolicy\":{\"latest\":{\"numVersions\":2.0}}}").is(200);
		this.http.get("/v2/models/m/config").is(200, "\"max_batch_size\":16", "\"versions\":[1,2]");
		load.apply("{\"max_batch_size\":1.5}").is(400, "no whole number");
		load.apply("[]").is(400, "no JSON object");
		load.apply("{").is(400, "no JSON object");
		load.apply("{\"instance_group\":[{\"count\":2}]}").is(400, "instance_group");
		load.apply("{\"input\":[{\"name\":\"pixels\"}]}").is(400, "pixels");
		this.http.post("/v2/repository/models/m/load", "{\"parameters\":{\"file:1/model.onnx\":\"\"}}")
			.is(400, "file:1/model.onnx");
		this.http.post("/v2/repository/models/m/load", "").is(200);
		this.http.get("/v2/models/m/config").is(200, "\"max_batch_size\":256", "\"versions\":[2]");
	}

}
