package io.tensorflux.actuator.internal;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

import javax.xml.parsers.DocumentBuilderFactory;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.observation.ObservationRegistry;
import org.w3c.dom.NodeList;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

import io.tensorflux.TfContext;
import io.tensorflux.actuator.spi.ActuatorFactory;
import io.tensorflux.monitoring.spi.Monitoring;
import io.tensorflux.repository.spi.AdmissionOptions;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.ModelSources;
import io.tensorflux.repository.spi.RepositoryOptions;
import io.tensorflux.repository.spi.StorageOptions;
import io.tensorflux.serving.DefaultTfCallObservationConvention;
import io.tensorflux.serving.spi.CallObservations;
import io.tensorflux.spi.ManagedContext;

import static org.assertj.core.api.Assertions.assertThat;

/**
 * A context with a repository, meters and the endpoint, wired as Spring Boot wires them.
 */
final class MonitoredApplication implements AutoCloseable {

	final TfContext context;

	final Monitoring monitoring;

	final ManagedRepository repository;

	final EndpointOperations endpoint;

	final MeterRegistry meters = new SimpleMeterRegistry();

	final ObservationRegistry observations = ObservationRegistry.create();

	MonitoredApplication() {
		this.context = TfContext.create();
		this.monitoring = Monitoring.of(this.context);
		this.repository = ManagedRepository.create(this.context,
				new RepositoryOptions(Duration.ZERO, Duration.ZERO, 1 << 20), name -> ModelOptions.DEFAULTS, status -> {
				}, this.monitoring);
		this.endpoint = (EndpointOperations) ActuatorFactory.endpoint(this.context, this.repository, this.monitoring);
		CallObservations calls = CallObservations.of(this.observations, new DefaultTfCallObservationConvention());
		ManagedContext.of(this.context).addListener(calls);
		ActuatorFactory.meters(this.context, () -> this.repository, () -> calls).bindTo(this.meters);
	}

	/** Serves a folder, which may be given relative to the test data. */
	MonitoredApplication serve(String name, Object folder, AdmissionOptions admission) {
		try (ModelSources sources = ModelSources.create(
				new StorageOptions(Duration.ZERO, Duration.ZERO, Path.of("target"), 1),
				Path.of("../testdata")::resolve)) {
			assertThat(this.repository.serve(name, sources.model(folder.toString()),
					ModelOptions.of(List.of(), Map.of(), Map.of(), admission), true))
				.isEmpty();
		}
		return this;
	}

	MonitoredApplication serve(String name, Object folder) {
		return serve(name, folder, AdmissionOptions.DEFAULTS);
	}

	/** Calls the read operation for a path below the endpoint, which may have a query. */
	Reply get(String route) {
		String[] path = route.replaceFirst("\\?.*", "").split("/");
		Map<String, String> query = Pattern.compile("(\\w+)=([^&]*)")
			.matcher(route)
			.results()
			.collect(Collectors.toMap(pair -> pair.group(1), pair -> pair.group(2)));
		Function<String, Integer> number = name -> query.containsKey(name) ? Integer.valueOf(query.get(name)) : null;
		return new Reply(switch (route.isEmpty() ? 0 : path.length) {
			case 0 -> this.endpoint.overview();
			case 1 -> this.endpoint.section(path[0]);
			case 2 -> this.endpoint.one(path[0], path[1]);
			default -> this.endpoint.graph(path[0], path[1], path[2], GraphFormat.JSON, query.get("format"), null,
					query.get("signature"), query.get("type"), query.get("filter"), number.apply("page"),
					number.apply("size"), query.get("scope"), query.get("explanation"));
		});
	}

	Reply post(String route) {
		String[] path = route.split("/");
		return new Reply((path.length == 3) ? this.endpoint.act(path[0], path[1], path[2])
				: this.endpoint.profile(path[0], path[1], path[2], path[3]));
	}

	@Override
	public void close() {
		this.repository.close();
		this.monitoring.close();
		this.context.close();
	}

	record Reply(WebEndpointResponse<byte[]> response) {

		String text() {
			return new String(this.response.getBody(), StandardCharsets.UTF_8);
		}

		JsonNode json() {
			return JsonMapper.shared().readTree(text());
		}

		NodeList svgElements(String tag) throws Exception {
			assertThat(this.response.getContentType()).hasToString("image/svg+xml");
			return DocumentBuilderFactory.newDefaultInstance()
				.newDocumentBuilder()
				.parse(new ByteArrayInputStream(this.response.getBody()))
				.getElementsByTagName(tag);
		}

		Reply is(int status, String... mentions) {
			assertThat(this.response.getStatus()).as(text()).isEqualTo(status);
			Stream.of(mentions).forEach(mention -> assertThat(text()).contains(mention));
			return this;
		}

	}

}
