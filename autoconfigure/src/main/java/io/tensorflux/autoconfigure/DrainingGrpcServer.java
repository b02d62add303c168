package io.tensorflux.autoconfigure;

import java.lang.System.Logger.Level;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.convert.DurationStyle;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.grpc.server.GrpcServerFactory;
import org.springframework.grpc.server.lifecycle.GrpcServerLifecycle;

import io.tensorflux.TfContext;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.ManagedContext;

/**
 * Spring gRPC's lifecycle, moved into the {@link ShutdownPeriod}. Its own blocks an
 * earlier phase, during which HTTP would go on taking calls.
 */
final class DrainingGrpcServer extends GrpcServerLifecycle {

	private static final System.Logger LOG = System.getLogger(GrpcServerLifecycle.class.getName());

	private final ContextThreads threads;

	DrainingGrpcServer(GrpcServerFactory factory, Duration grace, ApplicationEventPublisher events,
			ContextThreads threads) {
		super(factory, grace, events);
		this.threads = threads;
	}

	@Override
	@SuppressWarnings("FutureReturnValueIgnored")
	public void stop(Runnable stopped) {
		CompletableFuture.runAsync(this::stop, this.threads.pool("grpc-shutdown", 8, 0))
			.whenComplete((nothing, failure) -> {
				if (failure != null) {
					LOG.log(Level.WARNING, "The gRPC server did not stop cleanly", failure);
				}
				stopped.run();
			});
	}

	@Override
	public int getPhase() {
		return ShutdownPeriod.PHASE;
	}

	/** Replaces the lifecycle of each kind of server, unless it is a subclass. */
	record Installer(ApplicationContext beans) implements BeanPostProcessor {

		@Override
		public Object postProcessAfterInitialization(Object bean, String name) {
			if (bean.getClass() != GrpcServerLifecycle.class) {
				return bean;
			}
			Duration most = ShutdownPeriod.of(this.beans.getEnvironment()).forConnections();
			// The server's own grace period can only shorten that. Below zero, it is
			// endless.
			Duration grace = Optional
				.ofNullable(this.beans.getEnvironment().getProperty("spring.grpc.server.shutdown.grace-period"))
				.map(own -> DurationStyle.detectAndParse(own, ChronoUnit.SECONDS))
				.filter(own -> !own.isNegative() && own.compareTo(most) < 0)
				.orElse(most);
			return new DrainingGrpcServer(((GrpcServerLifecycle) bean).getFactory(), grace, this.beans,
					ManagedContext.of(this.beans.getBean(TfContext.class)).threads());
		}

	}

}
