package io.tensorflux.server;

import java.util.Map;

import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.support.DefaultListableBeanFactory;
import org.springframework.boot.context.event.ApplicationEnvironmentPreparedEvent;
import org.springframework.boot.context.event.ApplicationPreparedEvent;
import org.springframework.boot.context.event.SpringApplicationEvent;
import org.springframework.boot.web.server.reactive.context.ReactiveWebServerApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.core.env.MapPropertySource;

/**
 * Turns REST off for {@code --rest_api_port=0}, as TF Serving does. It is a listener
 * because Spring Boot chooses the kind of context before any initializer runs.
 */
final class RestSwitch implements ApplicationListener<SpringApplicationEvent> {

	/** Spring joins a repeated flag with commas, and the last value counts. */
	static boolean isOff(Environment environment) {
		return environment.getProperty("rest_api_port", "").matches("(.*,)?0+");
	}

	@Override
	public void onApplicationEvent(SpringApplicationEvent event) {
		if (event instanceof ApplicationEnvironmentPreparedEvent prepared && isOff(prepared.getEnvironment())) {
			turnOff(prepared.getEnvironment());
		}
		else if (event instanceof ApplicationPreparedEvent prepared
				&& prepared.getApplicationContext() instanceof ReactiveWebServerApplicationContext context
				&& isOff(context.getEnvironment())) {
			neverStartNetty(context);
		}
	}

	/** A management port of its own needs a web application, but no port of that one. */
	private static void turnOff(ConfigurableEnvironment environment) {
		boolean managed = environment.getProperty("management.server.port", Integer.class, -1) >= 0;
		environment.getPropertySources()
			.addFirst(new MapPropertySource("--rest_api_port=0",
					managed ? Map.of("server.port", "-1", "tensorflux.web.enabled", "false")
							: Map.of("spring.main.web-application-type", "none")));
	}

	/** Tomcat takes the port -1 to mean none, while Netty would fail on it. */
	private static void neverStartNetty(ReactiveWebServerApplicationContext context) {
		DefaultListableBeanFactory beans = context.getDefaultListableBeanFactory();
		context.registerBean(SmartInitializingSingleton.class, () -> () -> {
			beans.destroySingleton("webServerStartStop");
			beans.destroySingleton("webServerGracefulShutdown");
		});
	}

}
