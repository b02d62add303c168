package io.tensorflux.server;

import java.io.IOException;
import java.lang.System.Logger.Level;
import java.time.Duration;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.core.env.Environment;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;

/**
 * Lets the server start without gRPC if its port is taken, since those who use only REST
 * may run several servers on one machine.
 */
final class OptionalGrpcPort implements BeanPostProcessor {

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private final ApplicationEventPublisher publisher;

	private final Duration gracePeriod;

	OptionalGrpcPort(ApplicationEventPublisher publisher, Environment environment) {
		this.publisher = publisher;
		this.gracePeriod = Binder.get(environment)
			.bind("spring.grpc.server.shutdown.grace-period", Duration.class)
			.orElseGet(() -> Duration.ofSeconds(30));
	}

	@Override
	public Object postProcessAfterInitialization(Object bean, String name) {
		if (!(bean instanceof GrpcServerLifecycle strict)) {
			return bean;
		}
		return new GrpcServerLifecycle(strict.getFactory(), this.gracePeriod, this.publisher) {

			@Override
			protected void createAndStartGrpcServer() {
				try {
					super.createAndStartGrpcServer();
				}
				catch (IOException taken) {
					LOG.log(Level.WARNING,
							"There is no gRPC in this run. " + taken.getMessage() + ". Give a free port with --port.");
				}
			}

		};
	}

}
