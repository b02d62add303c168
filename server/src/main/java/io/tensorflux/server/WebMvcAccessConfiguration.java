package io.tensorflux.server;

import java.io.IOException;
import java.security.Principal;
import java.util.Collections;

import io.netty.util.NetUtil;
import jakarta.servlet.Filter;
import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.ServletRequest;
import jakarta.servlet.ServletResponse;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletRequestWrapper;
import jakarta.servlet.http.HttpServletResponse;

import org.springframework.boot.actuate.autoconfigure.web.ManagementContextConfiguration;
import org.springframework.boot.actuate.autoconfigure.web.ManagementContextType;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.server.ConfigurableWebServerFactory;
import org.springframework.boot.web.server.WebServerFactoryCustomizer;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.annotation.Bean;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.http.HttpHeaders;
import org.springframework.web.util.ServletRequestPathUtils;

/**
 * Applies {@link HttpAccess} on Spring MVC, before anything reads a body. Scanning finds
 * it for the serving port. A management port inherits no filters, and so imports it too.
 */
@ManagementContextConfiguration(value = ManagementContextType.CHILD, proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
final class WebMvcAccessConfiguration {

	/** It follows the filters that apply a proxy's prefix and that count requests. */
	@Bean
	FilterRegistrationBean<Filter> accessFilter(HttpAccess access) {
		FilterRegistrationBean<Filter> registration = new FilterRegistrationBean<>(new AccessFilter(access));
		registration.setOrder(Ordered.HIGHEST_PRECEDENCE + 2);
		return registration;
	}

	/**
	 * On Kubernetes, Spring Boot would by itself have Tomcat take addresses from headers,
	 * after which no caller could be known to be local.
	 */
	@Bean
	WebServerFactoryCustomizer<ConfigurableWebServerFactory> truePeerAddresses(Environment environment) {
		return factory -> {
			if (!environment.containsProperty("server.request.header.forwarded.strategy")
					&& !environment.containsProperty("server.forward-headers-strategy")) {
				factory.setForwardedRequestHeaders(null);
			}
		};
	}

	private record AccessFilter(HttpAccess access) implements Filter {

		/**
		 * Tomcat sets it where it may have taken the address from a proxy's header, which
		 * it then removes. The true peer is lost, so nobody counts as local there.
		 */
		private static final String REWRITTEN = "org.apache.tomcat.request.forwarded";

		@Override
		public void doFilter(ServletRequest in, ServletResponse out, FilterChain chain)
				throws IOException, ServletException {
			HttpServletRequest request = (HttpServletRequest) in;
			Verdict verdict = this.access.judge(ServletRequestPathUtils.parse(request).pathWithinApplication(),
					request.getHeader(HttpHeaders.AUTHORIZATION), () -> isLocal(request));
			if (verdict.passes()) {
				chain.doFilter((verdict.caller() != null) ? from(verdict.caller(), request) : request, out);
				return;
			}
			HttpServletResponse response = (HttpServletResponse) out;
			response.setStatus(verdict.status().value());
			verdict.headers().forEach(response::setHeader);
			response.getOutputStream().write(verdict.body());
		}

		/** It unwraps the request, since Spring's wrapper hides a proxy's headers. */
		private static boolean isLocal(HttpServletRequest request) {
			if (request instanceof HttpServletRequestWrapper wrapper) {
				return isLocal((HttpServletRequest) wrapper.getRequest());
			}
			return request.getAttribute(REWRITTEN) == null
					&& HttpAccess.isLocal(NetUtil.createInetAddressFromIpAddressString(request.getRemoteAddr()),
							Collections.list(request.getHeaderNames()));
		}

		private static HttpServletRequest from(Principal caller, HttpServletRequest request) {
			return new HttpServletRequestWrapper(request) {

				@Override
				public Principal getUserPrincipal() {
					return caller;
				}

			};
		}

	}

}
