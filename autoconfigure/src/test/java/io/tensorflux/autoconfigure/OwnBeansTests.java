package io.tensorflux.autoconfigure;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

import org.junit.jupiter.api.Test;
import org.mockito.Mockito;

import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.boot.health.contributor.Health;
import org.springframework.boot.health.contributor.HealthIndicator;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.util.ClassUtils;

import io.tensorflux.ModelRepository;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfModel;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelOptions;
import io.tensorflux.repository.spi.RepositoryOptions;

import static org.assertj.core.api.Assertions.assertThat;

class OwnBeansTests {

	private final ApplicationContextRunner runner = new ApplicationContextRunner()
		.withConfiguration(AutoConfigurations.of(TensorfluxAutoConfiguration.class,
				TensorfluxActuatorAutoConfiguration.class, TensorfluxHealthAutoConfiguration.class));

	@Test
	void everyBeanOfAPublicTypeYields() {
		Stream<Method> beans = ImportCandidates.load(AutoConfiguration.class, null)
			.getCandidates()
			.stream()
			.filter(name -> name.startsWith("io.tensorflux"))
			.<Class<?>>map(name -> ClassUtils.resolveClassName(name, null))
			.flatMap(type -> Stream.concat(Stream.of(type, ProtocolConfiguration.class, MonitoringConfiguration.class),
					Stream.of(type.getDeclaredClasses())))
			.flatMap(type -> Stream.of(type.getDeclaredMethods()))
			.filter(method -> method.isAnnotationPresent(Bean.class)
					&& Modifier.isPublic(method.getReturnType().getModifiers()));
		assertThat(beans).isNotEmpty().allMatch(method -> method.isAnnotationPresent(ConditionalOnMissingBean.class));
	}

	@Test
	void anApplicationsOwnRepositoryBacksTheModelBeansAndTheHealth() {
		try (TfContext context = TfContext.create();
				ManagedRepository managed = ManagedRepository.create(context,
						new RepositoryOptions(Duration.ZERO, Duration.ZERO, Long.MAX_VALUE), ModelOptions.DEFAULTS)) {
			managed.load("echo", Path.of("../testdata/models/echo_f32"));
			// It shows only the public interface, as one of the application's would.
			ModelRepository own = Mockito.mock(ModelRepository.class,
					org.mockito.AdditionalAnswers.delegatesTo(managed));
			this.runner.withBean(ModelRepository.class, () -> own)
				.withPropertyValues("tensorflux.models.echo.location=absent")
				.run(beans -> {
					assertThat(beans).getBean(ModelRepository.class).isSameAs(own);
					assertThat(beans.getBean(TfModel.class)
						.function()
						.call(Tensor.of(new float[] { 2 }, 1, 1))
						.single()
						.toFloat()).isEqualTo(2);
					assertThat(beans.getBean(HealthIndicator.class).health().getStatus().getCode()).isEqualTo("UP");
				});
		}
	}

	@Test
	void aBeanOfACommonTypeYieldsByItsName() {
		HealthIndicator own = () -> Health.down().build();
		this.runner.withBean("tensorflowHealthIndicator", HealthIndicator.class, () -> own)
			.run(beans -> assertThat(beans).getBean(HealthIndicator.class).isSameAs(own));
		this.runner.withBean("another", HealthIndicator.class, () -> own)
			.run(beans -> assertThat(beans).getBeans(HealthIndicator.class).hasSize(2));
	}

	@Test
	void anOwnContextCanStartFromTheConfiguredBuilder() {
		this.runner.withUserConfiguration(OwnContext.class)
			.withPropertyValues("tensorflux.session.intra-op-threads=3")
			.run(beans -> assertThat(beans.getBean("own", TfContext.class).sessionOptions().intraOpThreads())
				.isEqualTo(3));
	}

	static class OwnContext {

		@Bean
		TfContext own(TfContext.Builder builder) {
			return builder.maxTraces(4).build();
		}

	}

}
