package io.tensorflux.server;

import java.util.concurrent.CompletableFuture;

import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;

import io.tensorflux.SessionOptions;
import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.spi.ContextThreads;
import io.tensorflux.spi.ManagedContext;

/**
 * Loads TensorFlow on another thread while Spring reads its configuration. Only the
 * server can, since in an application a bean may choose other options.
 */
final class Preloading implements ApplicationContextInitializer<ConfigurableApplicationContext>, AutoCloseable {

	private CompletableFuture<?> loading = CompletableFuture.completedFuture(null);

	@Override
	public void initialize(ConfigurableApplicationContext context) {
		SessionOptions options = TensorfluxAutoConfiguration.sessionOptions(context.getEnvironment());
		this.loading = CompletableFuture.runAsync(() -> ManagedContext.preload(options),
				ContextThreads.withoutContext().pool("preload", 1, 0));
	}

	/**
	 * A start that fails must not exit while the library is half loaded. If loading
	 * failed, the context meets that failure too, and reports it.
	 */
	@Override
	public void close() {
		this.loading.exceptionally(failure -> null).join();
	}

}
