package io.tensorflux.server;

import java.util.List;

import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;

import io.tensorflux.ModelRepository;

/** Serves models over HTTP, gRPC and Kafka, or runs a command. */
@SpringBootApplication(proxyBeanMethods = false)
public final class TensorfluxServer {

	private TensorfluxServer() {
	}

	/**
	 * Takes Spring Boot's usual arguments and TF Serving's flags, or a command:
	 * {@code check}, {@code generate}, {@code baseline} or {@code score}.
	 */
	public static void main(String[] args) {
		skipTheSearchForCuda();
		String first = (args.length > 0) ? args[0] : "";
		if (first.equals("score")) {
			ScoreCommand.silenceLogs();
		}
		ModelCommand.named(first)
			.ifPresent(command -> System.exit(ModelCommand.execute(command, List.of(args).subList(1, args.length))));
		ServerUsage.answer(List.of(args), System.out, System.err).ifPresent(System::exit);
		start(args);
	}

	/**
	 * Unless JavaCPP is told of another flavour, it looks for 17 libraries of CUDA in
	 * each nested jar, which takes a tenth of the start. The property holds for all of
	 * JavaCPP's libraries, so it is not set in other applications.
	 */
	private static void skipTheSearchForCuda() {
		if (TensorfluxServer.class
			.getResource("/org/tensorflow/internal/c_api/linux-x86_64-gpu/libjnitensorflow.so") == null) {
			System.getProperties().putIfAbsent("org.bytedeco.javacpp.platform.extension", "-cpu");
		}
	}

	static ConfigurableApplicationContext start(String... args) {
		SpringApplication application = new SpringApplication(TensorfluxServer.class);
		application.addInitializers(new ServingFlags(args, true));
		return application.run(args);
	}

	@Bean
	static BeanFactoryPostProcessor misspeltSecurityCheck(Environment environment) {
		return beans -> SecuritySettings.refuseNearMisses(environment);
	}

	@Bean
	static ServerAvailability applicationAvailability(ObjectProvider<ModelRepository> repository) {
		return new ServerAvailability(repository);
	}

	/**
	 * Has the protocols' routes tried first, which saves time, since the server has no
	 * routes of its own. The mapping is found by name, since the MVC build has no WebFlux
	 * types.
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

}
