package io.tensorflux.server;

import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.Map;
import java.util.Objects;

import javax.net.ssl.X509KeyManager;

import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.web.server.Ssl;
import org.springframework.boot.web.server.WebServerSslBundle;
import org.springframework.core.NestedExceptionUtils;

import io.tensorflux.ConfigurationException;

/**
 * Checks the keys and certificates of one TLS setting. With these mistakes, a server
 * would start and then either fail each handshake or trust the wrong clients.
 */
final class TlsMaterial {

	private static final Map<String, String> SIGNATURES = Map.of("RSA", "SHA256withRSA", "EC", "SHA256withECDSA",
			"EdDSA", "EdDSA");

	private TlsMaterial() {
	}

	/**
	 * Fails unless the setting can be served.
	 * @param source how the user named it
	 */
	static void check(String source, Ssl ssl, SslBundles bundles) {
		try {
			SslBundle bundle = WebServerSslBundle.get(ssl, bundles);
			checkKeys(source, bundle);
			KeyStore trusted = bundle.getStores().getTrustStore();
			if (ssl.getClientAuth() != null && ssl.getClientAuth() != Ssl.ClientAuth.NONE
					&& (trusted == null || trusted.size() == 0)) {
				throw new ConfigurationException(
						source + " asks for client certificates but names no authority, so any public one would do.",
						"Add a trust-certificate or trust-store with the authority that signs your clients' certificates.");
			}
		}
		catch (ConfigurationException explained) {
			throw explained;
		}
		catch (GeneralSecurityException | RuntimeException failure) {
			// The cause is left out, since a key that is taken for a path is in its text.
			throw new ConfigurationException(
					"The keys of " + source + " cannot be loaded. "
							+ withoutKeys(
									failure.getMessage() + ": " + NestedExceptionUtils.getMostSpecificCause(failure)),
					"Give it a key-store, a certificate with its certificate-private-key, or a bundle. "
							+ "Check their paths, permissions and passwords.");
		}
	}

	/** Cuts a text where something starts that looks like a key. */
	static String withoutKeys(String text) {
		return text.replaceFirst("(?s)(-----BEGIN|[A-Za-z0-9+/]{64}).*", "...");
	}

	private static void checkKeys(String source, SslBundle bundle) throws GeneralSecurityException {
		KeyStore store = bundle.getStores().getKeyStore();
		boolean hasKey = false;
		if (store != null && bundle.getManagers().getKeyManagers()[0] instanceof X509KeyManager keys) {
			for (String alias : Collections.list(store.aliases())) {
				PrivateKey key = keys.getPrivateKey(alias);
				hasKey |= key != null;
				if (key != null && !match(key, Objects.requireNonNull(keys.getCertificateChain(alias))[0])) {
					throw new ConfigurationException("The private key of " + source + " is not its certificate's.",
							"Give the key that the certificate was made for, and put that certificate first in its chain.");
				}
			}
		}
		if (!hasKey) {
			throw new ConfigurationException(source + " has no private key.",
					"Give it a key-store that holds one, or a certificate with its certificate-private-key.");
		}
	}

	private static boolean match(PrivateKey key, X509Certificate certificate) throws GeneralSecurityException {
		String algorithm = SIGNATURES.get(key.getAlgorithm());
		if (algorithm == null) {
			return true;
		}
		if (!key.getAlgorithm().equals(certificate.getPublicKey().getAlgorithm())) {
			return false;
		}
		Signature signer = Signature.getInstance(algorithm);
		signer.initSign(key);
		signer.update((byte) 0);
		byte[] signature = signer.sign();
		Signature verifier = Signature.getInstance(algorithm);
		verifier.initVerify(certificate.getPublicKey());
		verifier.update((byte) 0);
		try {
			return verifier.verify(signature);
		}
		catch (SignatureException otherLength) {
			return false;
		}
	}

}
