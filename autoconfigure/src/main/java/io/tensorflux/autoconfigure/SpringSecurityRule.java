package io.tensorflux.autoconfigure;

import java.util.List;
import java.util.Objects;

import org.jspecify.annotations.Nullable;
import reactor.core.publisher.Mono;

import org.springframework.security.access.AccessDeniedException;
import org.springframework.security.authentication.AnonymousAuthenticationToken;
import org.springframework.security.authentication.AuthenticationTrustResolver;
import org.springframework.security.authentication.AuthenticationTrustResolverImpl;
import org.springframework.security.authorization.AuthorizationManager;
import org.springframework.security.authorization.AuthorizationResult;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.security.core.authority.AuthorityUtils;
import org.springframework.security.core.context.ReactiveSecurityContextHolder;
import org.springframework.security.core.context.SecurityContext;
import org.springframework.security.core.context.SecurityContextHolder;

import io.tensorflux.protocol.spi.AccessRule;
import io.tensorflux.serving.ModelAuthorizationContext;

/**
 * Asks the application's authorization managers about the caller that Spring Security has
 * found. As in its own filters, a manager that abstains does not refuse.
 */
record SpringSecurityRule(List<AuthorizationManager<ModelAuthorizationContext>> managers) implements AccessRule {

	private static final Authentication ANONYMOUS = new AnonymousAuthenticationToken("tensorflux", "anonymousUser",
			AuthorityUtils.createAuthorityList("ROLE_ANONYMOUS"));

	private static final AuthenticationTrustResolver TRUST = new AuthenticationTrustResolverImpl();

	/** A servlet's filter chain leaves an authentication even for an anonymous caller. */
	@Override
	public Caller callerOfThread() {
		Authentication found = SecurityContextHolder.getContext().getAuthentication();
		return new SecurityCaller(this.managers, Objects.requireNonNullElse(found, ANONYMOUS), found != null);
	}

	@Override
	public Mono<Caller> callerOfSubscriber() {
		return Mono.deferContextual(context -> ReactiveSecurityContextHolder.getContext()
			.mapNotNull(SecurityContext::getAuthentication)
			.defaultIfEmpty(ANONYMOUS)
			.map(found -> new SecurityCaller(this.managers, found, context.hasKey(SecurityContext.class))));
	}

	/**
	 * One caller.
	 *
	 * @param filtered whether the request has passed one of Spring Security's filter
	 * chains
	 */
	private record SecurityCaller(List<AuthorizationManager<ModelAuthorizationContext>> managers,
			Authentication authentication, boolean filtered) implements Caller {

		@Override
		public boolean may(ModelAuthorizationContext wanted) {
			try {
				for (AuthorizationManager<ModelAuthorizationContext> manager : this.managers) {
					AuthorizationResult result = manager.authorize(this::authentication, wanted);
					if (result != null && !result.isGranted()) {
						return false;
					}
				}
				return true;
			}
			catch (AccessDeniedException | AuthenticationException refused) {
				return false;
			}
		}

		@Override
		public boolean isAuthenticated() {
			return TRUST.isAuthenticated(this.authentication);
		}

		@Override
		public @Nullable RuntimeException challenge() {
			return this.filtered ? new AccessDeniedException("Access Denied") : null;
		}

	}

}
