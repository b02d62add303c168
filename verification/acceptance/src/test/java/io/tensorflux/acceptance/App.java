package io.tensorflux.acceptance;

import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.AutoConfigurationPackage;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.reactor.netty.NettyReactiveWebServerFactory;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.config.annotation.web.configurers.AbstractHttpConfigurer;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.server.SecurityWebFilterChain;

/**
 * An application on loopback, always behind Spring Security, which lets everyone in
 * unless {@code secured} is set.
 */
final class App implements AutoCloseable {

	final ConfigurableApplicationContext beans;

	final Http http;

	App(String stack, Class<?> extra, String... properties) {
		this.beans = new SpringApplicationBuilder(Base.class, extra)
			.properties("spring.main.web-application-type=" + stack, "spring.main.banner-mode=off",
					"server.address=127.0.0.1", "server.port=0", "tensorflux.web.enabled=true",
					"management.endpoints.web.exposure.include=*", "management.endpoint.health.show-details=always",
					"spring.security.user.name=user", "spring.security.user.password=secret")
			.properties(properties)
			.run();
		this.http = new Http(this.beans.getEnvironment().getProperty("local.server.port", int.class, 0));
	}

	App(String stack, String... properties) {
		this(stack, Base.class, properties);
	}

	<T> T bean(Class<T> type) {
		return this.beans.getBean(type);
	}

	@Override
	public void close() {
		this.beans.close();
	}

	@EnableAutoConfiguration
	@Configuration(proxyBeanMethods = false)
	@AutoConfigurationPackage(basePackages = "none")
	static class Base {

		@Configuration(proxyBeanMethods = false)
		@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
		static class OnWebFlux {

			@Bean
			SecurityWebFilterChain security(ServerHttpSecurity http, @Value("${secured:false}") boolean secured) {
				return http.csrf(ServerHttpSecurity.CsrfSpec::disable)
					.httpBasic(Customizer.withDefaults())
					.authorizeExchange(
							secured ? all -> all.anyExchange().authenticated() : all -> all.anyExchange().permitAll())
					.build();
			}

			@Bean
			NettyReactiveWebServerFactory netty() {
				return new NettyReactiveWebServerFactory();
			}

		}

		@Configuration(proxyBeanMethods = false)
		@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
		static class OnWebMvc {

			@Bean
			SecurityFilterChain security(HttpSecurity http, @Value("${secured:false}") boolean secured) {
				return http.csrf(AbstractHttpConfigurer::disable)
					.httpBasic(Customizer.withDefaults())
					.authorizeHttpRequests(
							secured ? all -> all.anyRequest().authenticated() : all -> all.anyRequest().permitAll())
					.build();
			}

		}

	}

}
