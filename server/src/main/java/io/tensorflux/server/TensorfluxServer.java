package io.tensorflux.server;

import java.util.Arrays;

import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;

import io.tensorflux.ModelRepository;
import io.tensorflux.internal.repository.DefaultModelRepository;

/** Serves models over HTTP, or checks one. */
@SpringBootApplication(proxyBeanMethods = false)
public final class TensorfluxServer {

	private TensorfluxServer() {
	}

	/**
	 * Takes Spring Boot's usual arguments and TF Serving's flags, or {@code check DIR}.
	 */
	public static void main(String[] args) {
		if (args.length > 0 && args[0].equals("check")) {
			System.exit(CheckCommand.run(Arrays.copyOfRange(args, 1, args.length), System.out));
		}
		start(args);
	}

	static ConfigurableApplicationContext start(String... args) {
		SpringApplication application = new SpringApplication(TensorfluxServer.class);
		application.addInitializers(new ServingFlags(new DefaultApplicationArguments(args)));
		return application.run(args);
	}

	@Bean
	ModelConfigFile modelConfigFile(ModelRepository repository, Environment environment) {
		return new ModelConfigFile((DefaultModelRepository) repository, environment);
	}

}
