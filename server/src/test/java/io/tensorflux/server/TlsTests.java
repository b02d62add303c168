package io.tensorflux.server;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

import io.grpc.Status;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.boot.ssl.SslBundleRegistry;
import org.springframework.boot.ssl.pem.PemSslStoreBundle;
import org.springframework.boot.ssl.pem.PemSslStoreDetails;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.boot.web.server.context.WebServerApplicationContext;
import org.springframework.core.env.SimpleCommandLinePropertySource;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

class TlsTests {

	@TempDir
	static Path folder;

	private static Certificates server;

	private static Certificates client;

	@BeforeAll
	static void makeCertificates() throws Exception {
		server = Certificates.make(folder, "server");
		client = Certificates.make(folder, "client");
		String pair = field("server_key", server.key()) + field("server_cert", server.certificate());
		Files.writeString(folder.resolve("plain.cfg"), pair);
		Files.writeString(folder.resolve("mutual.cfg"),
				pair + field("custom_ca", client.certificate()) + "client_verify: true");
		Files.writeString(folder.resolve("no-ca.cfg"), pair + "client_verify: true");
		Files.writeString(folder.resolve("typo.cfg"), pair + "client_verfy: true");
		Files.writeString(folder.resolve("unquoted.cfg"), "server_key: " + Files.readString(server.key()));
		Files.writeString(folder.resolve("paths.cfg"), "server_key: 'a.key' server_cert: 'a.crt'");
		Files.writeString(folder.resolve("no-key.cfg"), field("server_cert", server.certificate()));
		Files.writeString(folder.resolve("other-key.cfg"),
				field("server_key", client.key()) + field("server_cert", server.certificate()));
	}

	private static String field(String name, Path pem) throws IOException {
		return name + ": \"" + String.join("\\n", Files.readAllLines(pem)) + "\"\n";
	}

	private static void assertServed(RunningServer running, @Nullable SslBundle tls) throws Exception {
		assertThat(running.send(tls, "server", "/v1/models/echo:predict", "{\"instances\": [[1.5]]}").body())
			.contains("1.5");
		assertThat(running.call(tls, RunningServer.METADATA, null)).isEqualTo(Status.Code.OK);
	}

	private static void assertRefused(RunningServer running, @Nullable SslBundle tls) throws Exception {
		if (tls != null) {
			assertThatIOException().isThrownBy(() -> running.send(tls, "server", "/v2", null));
		}
		// Which status a failed handshake gets depends on when the client notices it.
		assertThat(running.call(tls, RunningServer.METADATA, null)).isNotEqualTo(Status.Code.OK);
	}

	@Test
	void tfServingsFileSecuresAllPortsAndVerifiesClients() throws Exception {
		try (RunningServer running = RunningServer.start("--ssl_config_file=" + folder.resolve("mutual.cfg"),
				"--management.server.port=0", "--management.server.address=127.0.0.1")) {
			assertServed(running, server.trustedBy(client));
			assertRefused(running, server.trustedBy(null));
			assertRefused(running, server.trustedBy(server));
			assertRefused(running, null);
			assertThat(running.send(server.trustedBy(client), "management", "/actuator/health", null).statusCode())
				.isEqualTo(200);
			assertThatIOException()
				.isThrownBy(() -> running.send(server.trustedBy(null), "management", "/actuator/health", null));
		}
	}

	@Test
	void aKeyStoreAndItsProtocolsHoldOnBothPorts() throws Exception {
		try (RunningServer running = RunningServer.start("--server.ssl.key-store=" + server.store(),
				"--server.ssl.key-store-password=" + Certificates.PASSWORD, "--server.ssl.enabled-protocols=TLSv1.3")) {
			assertServed(running, server.trustedBy(null));
			assertRefused(running, server.trustedBy(null, "TLSv1.2"));
			assertRefused(running, null);
		}
	}

	@Test
	@Tag("slow")
	void aRenewedBundleIsServedOnBothPorts() throws Exception {
		try (RunningServer running = RunningServer.start("--server.ssl.bundle=web",
				"--spring.ssl.bundle.pem.web.keystore.certificate=" + server.certificate(),
				"--spring.ssl.bundle.pem.web.keystore.private-key=" + server.key())) {
			assertServed(running, server.trustedBy(null, "TLSv1.2"));
			running.beans()
				.getBean(SslBundleRegistry.class)
				.updateBundle("web",
						SslBundle
							.of(new PemSslStoreBundle(PemSslStoreDetails.forCertificate(client.certificate().toString())
								.withPrivateKey(client.key().toString()), null)));
			assertServed(running, client.trustedBy(null));
			assertRefused(running, server.trustedBy(null));
		}
	}

	@Test
	void withRestOffOnlyGrpcIsServed() throws Exception {
		try (RunningServer running = RunningServer.start("--rest_api_port=0",
				"--server.ssl.certificate=" + server.certificate(),
				"--server.ssl.certificate-private-key=" + server.key())) {
			assertThat(running.beans()).isNotInstanceOf(WebServerApplicationContext.class);
			assertThat(running.call(server.trustedBy(null), RunningServer.METADATA, null)).isEqualTo(Status.Code.OK);
			assertRefused(running, null);
		}
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|',
			textBlock = """
					--use_alts_credentials                                       | cannot honour --use_alts_credentials
					--use_alts_credentials=true                                  | cannot honour --use_alts_credentials
					--ssl_config_file                                            | names no file
					--ssl_config_file=@/absent.cfg                               | absent.cfg of --ssl_config_file cannot be read
					--ssl_config_file=@/no-ca.cfg                                | client_verify but no custom_ca
					--ssl_config_file=@/typo.cfg                                 | unknown field client_verfy
					--ssl_config_file=@/unquoted.cfg                             | not valid at line 1
					--ssl_config_file=@/paths.cfg                                | no usable server_cert
					--ssl_config_file=@/no-key.cfg                               | no usable server_key
					--ssl_config_file=@/other-key.cfg                            | is not its certificate's
					--ssl_config_file=KEY                                        | cannot be read
					--ssl_config_file=@/plain.cfg PEM                            | --ssl_config_file and server.ssl.cert
					--ssl_config_file=@/plain.cfg --server.ssl.enabled=false     | and server.ssl.enabled are both set
					--ssl_config_file=@/plain.cfg GRPC                           | and spring.grpc.server.ssl.bundle are both set
					PEM --server.ssl.client-auth=need                            | names no authority
					PEM --server.ssl.client-auth=yes                             | server.ssl.client-auth is not valid
					PEM --server.ssl.client-aut=need                             | server.ssl.client-aut is unknown
					PEM --server.ssl.key-store=@/server.p12                      | key-store and server.ssl.certificate are both set
					PEM --server.ssl.server-name-bundles[0].bundle=web           | cannot honour server.ssl.server-name-bundles
					PEM --spring.grpc.server.ssl.client-auth=require             | names no bundle
					PEM GRPC --server.ssl.client-auth=need                       | replaces it for gRPC
					PEM GRPC --spring.grpc.server.ssl.secure=false               | would trust any client
					PEM GRPC --spring.grpc.server.ssl.client-auth=require        | names no authority
					GRPC                                                         | would leave another port in plaintext
					GRPC --rest_api_port=0 --management.server.port=0            | would leave another port in plaintext
					--management.server.ssl.bundle=web --management.server.port=0 | would leave another port in plaintext
					--management.server.ssl.bundle=web                           | has no port of its own
					--server.ssl.keystor=@/server.p12                            | server.ssl.keystor is unknown
					--server.ssl.key-store=@/server.p12 --server.ssl.key-store-password=wrong | cannot be loaded
					--server.ssl.certificate=@/server.crt --server.ssl.certificate-private-key=KEY | cannot be loaded
					--server.ssl.certificate=@/server.crt                        | cannot be loaded
					--server.ssl.trust-certificate=@/server.crt                  | has no private key
					--server.ssl.bundle=absent                                   | absent
					--server.ssl.bundle=web --server.ssl.ciphers[0]=any          | bundle and server.ssl.ciphers are both set
					""")
	void aSettingThatCannotBeHonouredStopsStartUp(String arguments, String message) throws IOException {
		String secret = Files.readAllLines(server.key()).get(1);
		checking(arguments.replace("KEY", secret)).run(context -> {
			assertThat(context).getFailure()
				.hasStackTraceContaining("ConfigurationException")
				.hasMessageContaining(message);
			for (Throwable cause = context.getStartupFailure(); cause != null; cause = cause.getCause()) {
				assertThat(cause.toString()).doesNotContain(secret.substring(0, 20));
			}
		});
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			--use_alts_credentials=false --ssl_config_file=          | false
			--ssl_config_file=@/plain.cfg --server.ssl.enabled=true  | true
			PEM --server.ssl.enabled=false                           | false
			PEM --spring.grpc.server.ssl.enabled=false               | false
			PEM --management.server.ssl.enabled=false                | true
			PEM GRPC                                                 | false
			GRPC --server.ssl.enabled=false                          | false
			GRPC --rest_api_port=0                                   | false
			""")
	void aPortDiffersOnlyWhereThatIsAskedFor(String arguments, boolean shared) {
		checking(arguments).run(context -> assertThat(context.getBeansOfType(GrpcTls.class)).hasSize(shared ? 1 : 0));
	}

	/** Runs only the checks, which is far quicker than starting a server. */
	private static ApplicationContextRunner checking(String line) {
		String[] arguments = Stream
			.of(line
				.replace("PEM ",
						"--server.ssl.certificate=@/server.crt --server.ssl.certificate-private-key=@/server.key ")
				.replaceFirst("PEM$", "--server.ssl.certificate=@/server.crt")
				.replace("GRPC", "--spring.grpc.server.ssl.bundle=web")
				.split(" "))
			.map(argument -> argument.replace("@", folder.toString()))
			.toArray(String[]::new);
		return new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(SslAutoConfiguration.class))
			.withPropertyValues("tensorflux.grpc.enabled=true",
					"spring.ssl.bundle.pem.web.keystore.certificate=" + server.certificate(),
					"spring.ssl.bundle.pem.web.keystore.private-key=" + server.key())
			.withInitializer(context -> {
				context.getEnvironment().getPropertySources().addFirst(new SimpleCommandLinePropertySource(arguments));
				ConfigurationPropertySources.attach(context.getEnvironment());
				context.getBeanFactory().registerSingleton("arguments", new DefaultApplicationArguments(arguments));
			})
			.withBean(TlsSettings.class);
	}

}
