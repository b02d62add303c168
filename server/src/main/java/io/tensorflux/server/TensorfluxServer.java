package io.tensorflux.server;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

/** Serves the models of {@code tensorflux.repository.path} over HTTP. */
@SpringBootApplication(proxyBeanMethods = false)
public final class TensorfluxServer {

	private TensorfluxServer() {
	}

	/** Takes Spring Boot's usual arguments. */
	public static void main(String[] args) {
		SpringApplication.run(TensorfluxServer.class, args);
	}

}
