package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Base64;
import java.util.List;

import org.jspecify.annotations.Nullable;

import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundleKey;
import org.springframework.boot.ssl.SslOptions;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import org.springframework.boot.ssl.pem.PemSslStoreDetails;

import static org.assertj.core.api.Assertions.assertThat;

/** A new self-signed certificate for loopback, as a key store and as PEM files. */
record Certificates(Path store, Path certificate, Path key) {

	static final String PASSWORD = "store-secret";

	static Certificates make(Path folder, String name)
			throws IOException, InterruptedException, GeneralSecurityException {
		Path store = folder.resolve(name + ".p12");
		Process keytool = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
				"-J-XX:TieredStopAtLevel=1", "-genkeypair", "-keyalg", "EC", "-alias", name, "-dname", "CN=" + name,
				"-ext", "san=ip:127.0.0.1", "-keystore", store.toString(), "-storepass", PASSWORD)
			.redirectErrorStream(true)
			.redirectOutput(ProcessBuilder.Redirect.DISCARD)
			.start();
		assertThat(keytool.waitFor()).isZero();
		KeyStore keys = KeyStore.getInstance(store.toFile(), PASSWORD.toCharArray());
		return new Certificates(store,
				pem(folder.resolve(name + ".crt"), "CERTIFICATE", keys.getCertificate(name).getEncoded()),
				pem(folder.resolve(name + ".key"), "PRIVATE KEY",
						keys.getKey(name, PASSWORD.toCharArray()).getEncoded()));
	}

	private static Path pem(Path file, String type, byte[] content) throws IOException {
		return Files.write(file, List.of("-----BEGIN " + type + "-----",
				Base64.getMimeEncoder(64, new byte[] { '\n' }).encodeToString(content), "-----END " + type + "-----"));
	}

	/**
	 * Returns what a client needs to trust this one, and to show its own if it has one.
	 */
	SslBundle trustedBy(@Nullable Certificates client, String... protocols) {
		PemSslStoreDetails own = (client == null) ? null
				: PemSslStoreDetails.forCertificate(client.certificate.toString())
					.withPrivateKey(client.key.toString());
		return SslBundle.of(new PemSslStoreBundle(own, PemSslStoreDetails.forCertificate(this.certificate.toString())),
				SslBundleKey.NONE, SslOptions.of(null, (protocols.length == 0) ? null : protocols));
	}

}
