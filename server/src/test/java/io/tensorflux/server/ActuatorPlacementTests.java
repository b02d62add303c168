package io.tensorflux.server;

import java.util.List;

import io.grpc.Status;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

import static org.assertj.core.api.Assertions.assertThat;

/** Who may use the actuator once the operator has moved it. */
class ActuatorPlacementTests {

	private static final String[] STRANGER = { "X-Forwarded-For", "127.0.0.1" };

	@Test
	@Tag("slow")
	void theRuleFollowsOtherPathsAndSpringsHandlingOfProxies() throws Exception {
		try (RunningServer moved = RunningServer.start("--server.request.header.forwarded.strategy=framework",
				"--spring.webflux.base-path=/app", "--server.servlet.context-path=/app",
				"--management.endpoints.web.base-path=/", "--management.endpoints.web.path-mapping.tensorflow=tf",
				"--management.endpoints.web.path-mapping.health=up", "--tensorflux.web.base-path=ml/",
				"--tensorflux.security.api-keys=secret")) {
			moved.get("/app/tf/models").is(200, "echo");
			moved.get("/app/tf/models", STRANGER).is(401);
			moved.get("/app/tf/models", "X-Forwarded-Proto", "https").is(401);
			moved.get("/app/up", STRANGER).is(200);
			moved.get("/app/ml/v2/health/ready", STRANGER).is(200);
			moved.get("/app/ml/v1/models/echo").is(401);
		}
	}

	@Test
	void withRestOffAManagementPortStillOpensToWhoeverReachesIt() throws Exception {
		try (RunningServer managed = RunningServer.start("--rest_api_port=0", "--management.server.port=0",
				"--management.server.address=127.0.0.1")) {
			assertThat(managed.beans().getEnvironment().getProperty("local.server.port", "-1")).isEqualTo("-1");
			assertThat(managed.call(null, RunningServer.METADATA, null)).isEqualTo(Status.Code.OK);
			for (String path : List.of("/actuator/tensorflow/models", "/actuator/health")) {
				assertThat(managed.send(null, "management", path, null, STRANGER).body()).contains("echo");
			}
			assertThat(managed.send(null, "management", "/v1/models/echo", null).statusCode()).isEqualTo(404);
		}
	}

	@Test
	@Tag("slow")
	void keysGuardAManagementPortToo() throws Exception {
		try (RunningServer managed = RunningServer.start("--management.server.port=0",
				"--management.server.address=127.0.0.1", "--management.server.base-path=/admin",
				"--tensorflux.security.api-keys=secret")) {
			String models = "/admin/actuator/tensorflow/models";
			assertThat(managed.send(null, "management", models, null, STRANGER).statusCode()).isEqualTo(401);
			assertThat(managed.send(null, "management", models, null, "Via", "proxy", "Authorization", "Bearer secret")
				.body()).contains("echo");
			assertThat(managed.send(null, "management", "/admin/actuator/health", null, STRANGER).statusCode())
				.isEqualTo(200);
			assertThat(managed.send(null, "management", "/v1/models/echo", null).statusCode()).isEqualTo(404);
			managed.get("/v1/models/echo").is(401);
		}
	}

}
