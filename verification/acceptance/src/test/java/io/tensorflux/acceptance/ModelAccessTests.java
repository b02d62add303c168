package io.tensorflux.acceptance;

import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

import com.google.protobuf.ByteString;
import io.grpc.Status;
import io.grpc.stub.BlockingClientCall;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;
import reactor.core.publisher.Mono;

import org.springframework.context.annotation.Bean;
import org.springframework.grpc.server.GlobalServerInterceptor;
import org.springframework.grpc.server.security.AuthenticationProcessInterceptor;
import org.springframework.grpc.server.security.GrpcSecurity;
import org.springframework.security.authorization.AuthorizationDecision;
import org.springframework.security.authorization.AuthorizationManager;
import org.springframework.security.config.Customizer;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;

import io.tensorflux.serving.ModelAuthorizationContext;
import io.tensorflux.serving.ModelAuthorizationContext.Action;

import static io.tensorflux.acceptance.GrpcClient.echo;
import static io.tensorflux.acceptance.GrpcClient.field;
import static org.assertj.core.api.Assertions.assertThat;

/** One rule guards a model on each web stack and on gRPC, where no path has a rule. */
@ParameterizedClass
@ValueSource(strings = { "reactive", "servlet" })
class ModelAccessTests {

	private static final String INFER = "{\"inputs\":[{\"name\":\"x\",\"datatype\":\"FP32\",\"shape\":[1,1],\"data\":[1]}]}";

	private static final String ROWS = "{\"instances\":[[1]]}";

	private static App app;

	ModelAccessTests(String stack) {
	}

	@BeforeParameterizedClassInvocation
	static void start(String stack) {
		Path echo = Models.TESTDATA.resolve("echo_f32");
		app = new App(stack, Secured.class, "tensorflux.grpc.enabled=true", "spring.grpc.server.port=0",
				"tensorflux.web.load-enabled=true", "tensorflux.grpc.load-enabled=true",
				"tensorflux.models.fraud.location=" + echo, "tensorflux.models.fraud.labels.stable=1",
				"tensorflux.models.open.location=" + echo);
	}

	@AfterParameterizedClassInvocation
	static void stop() {
		app.close();
	}

	/** Gets the path if the body is empty. */
	private static Http.Answer send(String user, String path, String body) {
		String[] headers = user.isEmpty() ? new String[0] : new String[] { "Authorization", GrpcClient.basic(user) };
		return body.isEmpty() ? app.http.get(path, headers) : app.http.post(path, body, headers);
	}

	@Test
	void everyRouteAndSpellingIsCovered() {
		Map<String, String> routes = new LinkedHashMap<>();
		for (String version : List.of("", "/versions/1", "/versions/001", "/labels/stable")) {
			String model = "/v1/models/fraud" + version;
			routes
				.putAll(Map.of(model, "", model + "/metadata", "", model + ":predict", ROWS, model + ":stream", "[1]"));
			routes.put(model + ":explain", "{\"instances\":[[1]],\"baseline\":[0]}");
		}
		for (String model : List.of("/v2/models/fraud", "/v2/models/%66raud", "/v2/models/fraud/versions/1")) {
			routes.put(model + "/infer", INFER);
			Stream.of("", "/ready", "/config", "/stats").forEach(verb -> routes.put(model + verb, ""));
		}
		routes.forEach((path, body) -> {
			assertThat(send("", path, body).is(401).header("WWW-Authenticate")).as(path).startsWith("Basic");
			send("guest", path, body).is(403, "may not use the model 'fraud'");
			send("analyst", path, body).is(200);
		});
		for (String verb : List.of(":classify", ":regress")) {
			send("guest", "/v1/models/fraud" + verb, "{\"examples\":[{\"x\":1.0}]}").is(403);
		}
		send("guest", "/v1/models/fraud/labels/absent:predict", ROWS).is(403);
		send("", "/v1/models/open:predict", ROWS).is(200);
		send("", "/v2/health/ready", "").is(200);
	}

	@Test
	void listingsAndErrorsNameOnlyWhatTheCallerMayUse() {
		Map.of("/v1/openapi.json", "", "/v2/models/stats", "", "/v2/repository/index", "{}", "/v1/models/absent", "",
				"/v1/models/absent:predict", ROWS, "/v2/models/absent", "")
			.forEach((path, body) -> {
				assertThat(send("guest", path, body).text()).contains("open").doesNotContain("fraud");
				assertThat(send("analyst", path, body).text()).contains("fraud");
			});
		try (GrpcClient guest = new GrpcClient(app, "guest"); GrpcClient analyst = new GrpcClient(app, "analyst")) {
			for (String method : List.of("/RepositoryIndex", "/ModelStatistics")) {
				assertThat(guest.call(GrpcClient.INFERENCE + method, ByteString.EMPTY)).contains("open")
					.doesNotContain("fraud");
				assertThat(analyst.call(GrpcClient.INFERENCE + method, ByteString.EMPTY)).contains("fraud");
			}
		}
	}

	@Test
	void loadingAndUnloadingNeedTheirOwnPermission() {
		for (String verb : List.of("/unload", "/load")) {
			send("", "/v2/repository/models/open" + verb, "{}").is(401);
			send("analyst", "/v2/repository/models/open" + verb, "{}").is(403, "may not manage");
			send("admin", "/v2/repository/models/fraud" + verb, "{}").is(403, "may not use");
			send("admin", "/v2/repository/models/open" + verb, "{}").is(200);
		}
	}

	@Test
	void everyGrpcMethodIsCovered() {
		ByteString name = field(1, "fraud");
		ByteString spec = field(1, name);
		Map<String, ByteString> calls = new LinkedHashMap<>();
		Stream.of("/Predict", "/Classify", "/Regress")
			.forEach(method -> calls.put(GrpcClient.PREDICTION + method, spec));
		calls.put(GrpcClient.PREDICTION + "/MultiInference", field(1, spec));
		calls.put(GrpcClient.PREDICTION + "/GetModelMetadata", spec.concat(field(2, "signature_def")));
		calls.put(GrpcClient.MODELS + "/GetModelStatus", spec);
		calls.put(GrpcClient.MODELS + "/HandleReloadConfigRequest", ByteString.EMPTY);
		Stream.of("/ModelInfer", "/ModelReady", "/ModelMetadata", "/ModelConfig", "/ModelStatistics")
			.forEach(method -> calls.put(GrpcClient.INFERENCE + method, name));
		Stream.of("/RepositoryModelLoad", "/RepositoryModelUnload")
			.forEach(method -> calls.put(GrpcClient.INFERENCE + method, field(2, "fraud")));
		try (GrpcClient anonymous = new GrpcClient(app, "");
				GrpcClient admin = new GrpcClient(app, "admin");
				GrpcClient analyst = new GrpcClient(app, "analyst")) {
			calls.forEach((method, request) -> {
				assertThat(anonymous.status(method, request)).as(method).isEqualTo(Status.Code.UNAUTHENTICATED);
				assertThat(admin.status(method, request)).as(method).isEqualTo(Status.Code.PERMISSION_DENIED);
			});
			assertThat(analyst.call(GrpcClient.INFERENCE + "/ModelInfer", echo("fraud"))).contains("FP32");
			assertThat(anonymous.call(GrpcClient.INFERENCE + "/ModelInfer", echo("open"))).contains("FP32");
			// Tasks for several models are refused as such, so none can hide behind the
			// first.
			assertThat(anonymous.status(GrpcClient.PREDICTION + "/MultiInference",
					field(1, field(1, field(1, "open"))).concat(field(1, field(1, name, field(3, "other"))))))
				.isEqualTo(Status.Code.INVALID_ARGUMENT);
		}
	}

	@Test
	void eachMessageOfAStreamIsChecked() throws Exception {
		try (GrpcClient guest = new GrpcClient(app, "guest"); GrpcClient analyst = new GrpcClient(app, "analyst")) {
			BlockingClientCall<byte[], byte[]> stream = guest.stream();
			assertThat(GrpcClient.exchange(stream, echo("open"))).contains("FP32");
			assertThat(GrpcClient.exchange(analyst.stream(), echo("fraud"))).contains("FP32");
			assertThat(GrpcClient.exchange(stream, echo("fraud"))).contains("may not use").doesNotContain("FP32");
			assertThat(GrpcClient.exchange(stream, echo("open"))).contains("FP32");
		}
	}

	static class Secured {

		@Bean
		AuthorizationManager<ModelAuthorizationContext> modelRule() {
			return (user, wanted) -> {
				Set<String> roles = AuthorityUtils.authorityListToSet(user.get().getAuthorities());
				if (wanted.action() == Action.MANAGE) {
					return new AuthorizationDecision(roles.contains("ROLE_ADMIN"));
				}
				return new AuthorizationDecision(!wanted.model().equals("fraud") || roles.contains("ROLE_ANALYST"));
			};
		}

		@Bean
		@GlobalServerInterceptor
		AuthenticationProcessInterceptor grpcAuthentication(GrpcSecurity grpc) throws Exception {
			return grpc.authorizeRequests(requests -> requests.allRequests().permitAll())
				.httpBasic(Customizer.withDefaults())
				.build();
		}

		@Bean
		UserDetailsService users() {
			return name -> User.withUsername(name)
				.password("{noop}secret")
				.roles(name.toUpperCase(Locale.ROOT))
				.build();
		}

		@Bean
		ReactiveUserDetailsService reactiveUsers(UserDetailsService users) {
			return name -> Mono.just(users.loadUserByUsername(name));
		}

	}

}
