package io.tensorflux.server;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

import com.google.protobuf.TextFormat;
import org.jspecify.annotations.Nullable;

import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.pem.PemContent;
import org.springframework.boot.ssl.pem.PemSslStore;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;

import io.tensorflux.ConfigurationException;
import io.tensorflux.codecs.spi.Utf8;
import io.tensorflux.server.internal.proto.SslConfig;

/**
 * The file of TF Serving's {@code --ssl_config_file}. It holds a private key, so no
 * message quotes it, and no exception keeps a cause that might.
 */
record SslConfigFile(SslBundle bundle, boolean verifiesClients) {

	static final String FLAG = "ssl_config_file";

	private static final Pattern UNKNOWN_FIELD = Pattern.compile("SslConfig\\.([a-z_]{1,30})$", Pattern.MULTILINE);

	static SslConfigFile read(String file) {
		SslConfig config = parse(file);
		if (config.getClientVerify() && config.getCustomCa().isBlank()) {
			throw mistake(file, "has client_verify but no custom_ca",
					"Add the certificate of the authority that signs your clients' certificates as custom_ca.");
		}
		PemSslStore keys = PemSslStore.of(pem(file, "server_cert", config.getServerCert(), PemContent::getCertificates),
				pem(file, "server_key", config.getServerKey(), PemContent::getPrivateKey));
		PemSslStore trusted = config.getCustomCa().isBlank() ? null
				: PemSslStore.of(pem(file, "custom_ca", config.getCustomCa(), PemContent::getCertificates), null);
		return new SslConfigFile(SslBundle.of(new PemSslStoreBundle(keys, trusted)), config.getClientVerify());
	}

	private static SslConfig parse(String file) {
		SslConfig.Builder config = SslConfig.newBuilder();
		try (InputStream in = Files.newInputStream(Path.of(file))) {
			ServingConfig.PARSER.merge(Utf8.reader(in), config);
			return config.build();
		}
		catch (TextFormat.ParseException malformed) {
			Matcher unknown = UNKNOWN_FIELD.matcher(String.valueOf(malformed.getMessage()));
			throw mistake(file,
					unknown.find() ? "has the unknown field " + unknown.group(1)
							: "is not valid at line " + malformed.getLine() + ", column " + malformed.getColumn(),
					"Write it in protobuf's text format, with server_key, server_cert, custom_ca and client_verify "
							+ "at most once each, and with \\n for the line breaks in a string.");
		}
		catch (IOException | InvalidPathException unreadable) {
			throw mistake(file, "cannot be read (" + unreadable.getClass().getSimpleName() + ")",
					"Check its path and its permissions.");
		}
	}

	private static <T> T pem(String file, String field, String text, Function<PemContent, @Nullable T> parser) {
		ConfigurationException unusable = mistake(file, "has no usable " + field,
				"Give that field the PEM text itself, not a path, and a key without a password.");
		try {
			T parsed = parser.apply(PemContent.of(text));
			if (parsed != null) {
				return parsed;
			}
		}
		catch (IllegalStateException | IllegalArgumentException malformed) {
			throw unusable;
		}
		throw unusable;
	}

	private static ConfigurationException mistake(String file, String problem, String fix) {
		return new ConfigurationException(
				"The file " + TlsMaterial.withoutKeys(file) + " of --" + FLAG + " " + problem + ".", fix);
	}

}
