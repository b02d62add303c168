package io.tensorflux.storage.internal;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;

import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;

import static org.assertj.core.api.Assertions.assertThat;

/** A self-signed certificate for this machine, made once. */
final class LoopbackTls {

	private static SSLContext context;

	private LoopbackTls() {
	}

	/** Returns a server that has not started. */
	static HttpsServer server() throws Exception {
		HttpsServer server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
		server.setHttpsConfigurator(new HttpsConfigurator(context()));
		return server;
	}

	/** Returns a context that both shows and trusts the certificate. */
	static SSLContext context() throws Exception {
		if (context == null) {
			Path file = Path.of("target/loopback.p12");
			Files.deleteIfExists(file);
			assertThat(new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
					"-genkeypair", "-keyalg", "EC", "-dname", "CN=localhost", "-ext", "san=dns:localhost,ip:127.0.0.1",
					"-storepass", "testing", "-keystore", file.toString())
				.start()
				.waitFor()).isZero();
			KeyStore store = KeyStore.getInstance(file.toFile(), "testing".toCharArray());
			KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
			keys.init(store, "testing".toCharArray());
			TrustManagerFactory trust = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
			trust.init(store);
			context = SSLContext.getInstance("TLS");
			context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
		}
		return context;
	}

}
