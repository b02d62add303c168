package io.tensorflux.server;

import java.util.List;
import java.util.Objects;

import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLSessionContext;

import io.grpc.netty.GrpcSslContexts;
import io.grpc.netty.NettyServerBuilder;
import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;

import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.ssl.SslOptions;
import org.springframework.boot.web.server.Ssl;
import org.springframework.boot.web.server.WebServerSslBundle;
import org.springframework.grpc.server.ServerBuilderCustomizer;
import org.springframework.util.StringUtils;

import io.tensorflux.ConfigurationException;

/**
 * Gives gRPC the TLS of the HTTP port. Spring Boot's own TLS for gRPC takes only a
 * bundle, refuses one that limits protocols or ciphers, and misses a renewed certificate.
 */
record GrpcTls(Ssl ssl, ObjectProvider<SslBundles> bundles) implements ServerBuilderCustomizer<NettyServerBuilder> {

	private static final String NEGOTIATOR = "protocolNegotiatorFactory";

	@Override
	public void customize(NettyServerBuilder server) {
		RenewableContext context = new RenewableContext(
				context(WebServerSslBundle.get(this.ssl, this.bundles.getObject())));
		if (StringUtils.hasText(this.ssl.getBundle())) {
			this.bundles.getObject()
				.addBundleUpdateHandler(this.ssl.getBundle(), renewed -> context.current = context(renewed));
		}
		// Spring gRPC has given the builder plain credentials, after which it takes no
		// context. Should gRPC rename this field, start-up fails, and no port is opened.
		new DirectFieldAccessor(server).setPropertyValue(NEGOTIATOR,
				new DirectFieldAccessor(NettyServerBuilder.forPort(0).sslContext(context))
					.getPropertyValue(NEGOTIATOR));
	}

	private SslContext context(SslBundle bundle) {
		SslOptions options = bundle.getOptions();
		SslContextBuilder builder = GrpcSslContexts
			.configure(SslContextBuilder.forServer(bundle.getManagers().getKeyManagerFactory()), SslProvider.JDK)
			.trustManager(bundle.getManagers().getTrustManagerFactory())
			.clientAuth(Objects.requireNonNull(Ssl.ClientAuth.map(this.ssl.getClientAuth(), ClientAuth.NONE,
					ClientAuth.OPTIONAL, ClientAuth.REQUIRE)))
			.protocols(options.getEnabledProtocols());
		if (options.getCiphers() != null) {
			builder.ciphers(List.of(options.getCiphers()));
		}
		try {
			SslContext context = builder.build();
			// Only an engine tells whether the protocols and ciphers exist.
			context.newEngine(ByteBufAllocator.DEFAULT);
			return context;
		}
		catch (SSLException | IllegalArgumentException failure) {
			throw new ConfigurationException("The TLS of server.ssl cannot be served: " + failure.getMessage(),
					"Name its enabled protocols and ciphers as Java does, such as TLSv1.3.", failure);
		}
	}

	/** Gives each new connection the latest certificate. */
	private static final class RenewableContext extends SslContext {

		private volatile SslContext current;

		RenewableContext(SslContext first) {
			this.current = first;
		}

		@Override
		public boolean isClient() {
			return false;
		}

		@Override
		public List<String> cipherSuites() {
			return this.current.cipherSuites();
		}

		@Override
		@SuppressWarnings("deprecation")
		public io.netty.handler.ssl.ApplicationProtocolNegotiator applicationProtocolNegotiator() {
			return this.current.applicationProtocolNegotiator();
		}

		@Override
		public SSLEngine newEngine(ByteBufAllocator allocator) {
			return this.current.newEngine(allocator);
		}

		@Override
		public SSLEngine newEngine(ByteBufAllocator allocator, String peerHost, int peerPort) {
			return this.current.newEngine(allocator, peerHost, peerPort);
		}

		@Override
		public SSLSessionContext sessionContext() {
			return this.current.sessionContext();
		}

	}

}
