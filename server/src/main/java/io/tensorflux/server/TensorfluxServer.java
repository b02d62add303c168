package io.tensorflux.server;

import java.util.Arrays;

import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;

import io.tensorflux.ModelRepository;
import io.tensorflux.grpc.spi.ConfigReloader;
import io.tensorflux.repository.spi.ExternalModels;
import io.tensorflux.repository.spi.ManagedRepository;
import io.tensorflux.repository.spi.ModelSources;

/** Serves models over HTTP, or checks one. */
@SpringBootApplication(proxyBeanMethods = false)
public final class TensorfluxServer {

	private TensorfluxServer() {
	}

	/**
	 * Takes Spring Boot's usual arguments and TF Serving's flags, or a command:
	 * {@code check}, {@code generate}, {@code baseline} or {@code score}.
	 */
	public static void main(String[] args) {
		if (args.length > 0 && args[0].equals("check")) {
			System.exit(CheckCommand.run(Arrays.copyOfRange(args, 1, args.length), System.out));
		}
		if (args.length > 0 && args[0].equals("generate")) {
			System.exit(GenerateCommand.run(Arrays.copyOfRange(args, 1, args.length), System.out, System.err));
		}
		if (args.length > 0 && args[0].equals("baseline")) {
			System.exit(BaselineCommand.run(Arrays.copyOfRange(args, 1, args.length), System.out));
		}
		if (args.length > 0 && args[0].equals("score")) {
			ScoreCommand.silenceLogs();
			System.exit(ScoreCommand.run(Arrays.copyOfRange(args, 1, args.length), System.out, System.err));
		}
		start(args);
	}

	static ConfigurableApplicationContext start(String... args) {
		SpringApplication application = new SpringApplication(TensorfluxServer.class);
		application.addInitializers(new ServingFlags(new DefaultApplicationArguments(args)));
		return application.run(args);
	}

	/**
	 * The server has no routes of its own to ask first, and asking takes time. The
	 * mapping is found by name, since the MVC build has no WebFlux types.
	 */
	@Bean
	static BeanPostProcessor protocolsFirst() {
		return new BeanPostProcessor() {

			@Override
			public Object postProcessAfterInitialization(Object bean, String name) {
				if (name.equals("tfServingMapping")) {
					new BeanWrapperImpl(bean).setPropertyValue("order", Ordered.HIGHEST_PRECEDENCE);
				}
				return bean;
			}

		};
	}

	@Bean
	ModelConfigFile modelConfigFile(Environment environment, ModelSources sources) {
		return new ModelConfigFile(environment, sources);
	}

	@Bean
	ExternalModels configuredModels(ModelConfigFile file) {
		return file.names();
	}

	@Bean
	ConfigReloader configReloader(ModelConfigFile file, ModelRepository repository) {
		return config -> file.reload((ManagedRepository) repository, config);
	}

	@Bean
	static OptionalGrpcPort optionalGrpcPort(ApplicationEventPublisher publisher, Environment environment) {
		return new OptionalGrpcPort(publisher, environment);
	}

	@Bean
	InitializingBean serveConfiguredModels(ModelConfigFile file, ModelRepository repository) {
		return () -> file.serve((ManagedRepository) repository);
	}

}
