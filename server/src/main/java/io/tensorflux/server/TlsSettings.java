package io.tensorflux.server;

import java.lang.System.Logger.Level;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

import io.grpc.TlsServerCredentials;
import org.jspecify.annotations.Nullable;

import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.autoconfigure.ssl.SslBundleRegistrar;
import org.springframework.boot.grpc.server.autoconfigure.GrpcServerProperties;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.boot.web.server.Ssl;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.stereotype.Component;

import io.tensorflux.ConfigurationException;

/**
 * Decides on TLS for all ports, before any bean is made. {@code server.ssl} is the one
 * setting, and {@code --ssl_config_file} is turned into it. A port differs from the
 * others only where the user says so for that port.
 */
@Component
final class TlsSettings implements BeanFactoryPostProcessor {

	private static final System.Logger LOG = System.getLogger(TensorfluxServer.class.getName());

	private static final String SHARED = "server.ssl";

	private static final String GRPC = "spring.grpc.server.ssl";

	private static final String MANAGEMENT = "management.server.ssl";

	private static final String FILE = "--" + SslConfigFile.FLAG;

	private static final String SEE_BOOT = "Correct it or remove it. The names and values are Spring Boot's.";

	/** Of each pair, Spring Boot would silently drop one. */
	private static final List<List<String>> RIVALS = List.of(List.of("key-store", "certificate"),
			List.of("trust-store", "trust-certificate"), List.of("bundle", "key-store"),
			List.of("bundle", "certificate"), List.of("bundle", "trust-store"), List.of("bundle", "trust-certificate"),
			List.of("bundle", "ciphers"), List.of("bundle", "enabled-protocols"));

	/** The settings that are on, by the name that the user knows. */
	private final Map<String, Ssl> inUse = new LinkedHashMap<>();

	@Override
	public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
		ConfigurableEnvironment environment = beans.getBean(ConfigurableEnvironment.class);
		if (!environment.getProperty("use_alts_credentials", "false").matches("(?i)false|0")) {
			throw new ConfigurationException("The server cannot honour --use_alts_credentials, since it has no ALTS.",
					"Remove the flag, and use TLS through " + FILE + " or " + SHARED + ".*.");
		}
		boolean byFile = applyFile(environment, beans);
		Optional<Ssl> shared = bind(environment, SHARED);
		Optional<Ssl> secured = shared.filter(ssl -> ssl.isEnabled());
		secured.ifPresent(ssl -> this.inUse.put(byFile ? FILE : SHARED, ssl));
		Optional<GrpcServerProperties.Ssl> grpc = SecuritySettings.bind(environment, GRPC,
				GrpcServerProperties.Ssl.class, SEE_BOOT);
		grpc.ifPresent(own -> checkOwn(own, secured.orElse(null), environment));
		Optional<Ssl> management = bind(environment, MANAGEMENT);
		management.filter(ssl -> ssl.isEnabled()).ifPresent(ssl -> this.inUse.put(MANAGEMENT, ssl));
		if (this.inUse.containsKey(MANAGEMENT) && !environment.containsProperty("management.server.port")) {
			throw new ConfigurationException(MANAGEMENT + " is set, but the actuator has no port of its own.",
					"Set management.server.port, or use " + SHARED + ".* for all ports.");
		}
		if (shared.isEmpty()) {
			refuseAccidentalPlaintext(environment, grpc.isPresent(), management.isPresent());
		}
		if (secured.isPresent() && grpc.isEmpty()) {
			share(secured.get(), environment, beans);
		}
		checkMaterialOnceLoaded(beans);
	}

	private static boolean applyFile(ConfigurableEnvironment environment, ConfigurableListableBeanFactory beans) {
		if (List.of(beans.getBean(ApplicationArguments.class).getSourceArgs()).contains(FILE)) {
			throw new ConfigurationException(FILE + " names no file.", "Write it as " + FILE + "=PATH.");
		}
		String path = environment.getProperty(SslConfigFile.FLAG, "");
		if (path.isEmpty()) {
			return false;
		}
		Stream.of(SHARED, GRPC)
			.flatMap(prefix -> SecuritySettings.namesUnder(environment, prefix).values().stream())
			.map(Object::toString)
			.filter(name -> !name.equals(SHARED + ".enabled") || !environment.getProperty(name, Boolean.class, false))
			.findFirst()
			.ifPresent(name -> {
				throw contradiction(FILE, name);
			});
		SslConfigFile file = SslConfigFile.read(path);
		beans.registerSingleton("sslConfigFile",
				(SslBundleRegistrar) registry -> registry.registerBundle(SslConfigFile.FLAG, file.bundle()));
		environment.getPropertySources()
			.addFirst(new MapPropertySource(FILE, Map.of(SHARED + ".bundle", SslConfigFile.FLAG,
					SHARED + ".client-auth", file.verifiesClients() ? "need" : "none")));
		return true;
	}

	private static Optional<Ssl> bind(ConfigurableEnvironment environment, String prefix) {
		Optional<Ssl> bound = SecuritySettings.bind(environment, prefix, Ssl.class, SEE_BOOT);
		bound.filter(ssl -> ssl.isEnabled()).ifPresent(ssl -> {
			for (List<String> rivals : RIVALS) {
				List<String> names = rivals.stream().map(name -> prefix + "." + name).toList();
				if (names.stream().allMatch(name -> SecuritySettings.isSet(environment, name))) {
					throw contradiction(names.get(0), names.get(1));
				}
			}
		});
		return bound;
	}

	/**
	 * Checks gRPC's own setting, which Spring Boot applies in place of the shared one.
	 */
	private void checkOwn(GrpcServerProperties.Ssl own, @Nullable Ssl shared, ConfigurableEnvironment environment) {
		if (Boolean.FALSE.equals(own.getEnabled())) {
			if (shared != null) {
				LOG.log(Level.WARNING, "gRPC is served in plaintext, since " + GRPC + ".enabled is false.");
			}
			return;
		}
		if (own.getBundle() == null) {
			throw new ConfigurationException(GRPC + " is set, but names no bundle.",
					"Remove it, since " + SHARED + ".* secures gRPC too, or set " + GRPC + ".bundle.");
		}
		if (!own.isSecure()) {
			throw new ConfigurationException(GRPC + ".secure=false would trust any client's certificate.",
					"Remove it.");
		}
		if (shared != null && shared.getClientAuth() == Ssl.ClientAuth.NEED
				&& !environment.containsProperty(GRPC + ".client-auth")) {
			throw new ConfigurationException(
					SHARED + ".client-auth asks for client certificates, but " + GRPC + " replaces it for gRPC.",
					"Remove " + GRPC + ".*, or set " + GRPC + ".client-auth too.");
		}
		Ssl ssl = Ssl.forBundle(own.getBundle());
		ssl.setClientAuth((own.getClientAuth() == TlsServerCredentials.ClientAuth.NONE) ? Ssl.ClientAuth.NONE
				: Ssl.ClientAuth.NEED);
		this.inUse.put(GRPC, ssl);
	}

	/** Without a shared setting, each open port needs its own once any port has TLS. */
	private void refuseAccidentalPlaintext(ConfigurableEnvironment environment, boolean grpcIsSet,
			boolean managementIsSet) {
		boolean hasManagementPort = environment.getProperty("management.server.port", Integer.class, -1) >= 0;
		if (!this.inUse.isEmpty() && (!RestSwitch.isOff(environment) || (!grpcIsSet && servesGrpc(environment))
				|| (!managementIsSet && hasManagementPort))) {
			throw new ConfigurationException(
					String.join(" and ", this.inUse.keySet()) + " would leave another port in plaintext.",
					"Use " + SHARED + ".*, which secures all ports, or set " + SHARED
							+ ".enabled=false if plaintext is meant.");
		}
	}

	private static void share(Ssl ssl, ConfigurableEnvironment environment, ConfigurableListableBeanFactory beans) {
		if (!ssl.getServerNameBundles().isEmpty() && servesGrpc(environment)) {
			throw new ConfigurationException("gRPC cannot honour " + SHARED + ".server-name-bundles.",
					"Use one certificate for all names, or give gRPC its own with " + GRPC + ".bundle.");
		}
		beans.registerSingleton("grpcTls", new GrpcTls(ssl, beans.getBeanProvider(SslBundles.class)));
	}

	/** Every server asks for the bundles first, so this comes before their own errors. */
	private void checkMaterialOnceLoaded(ConfigurableListableBeanFactory beans) {
		beans.addBeanPostProcessor(new BeanPostProcessor() {

			@Override
			public Object postProcessAfterInitialization(Object bean, String name) {
				if (bean instanceof SslBundles bundles) {
					TlsSettings.this.inUse.forEach((source, ssl) -> TlsMaterial.check(source, ssl, bundles));
				}
				return bean;
			}

		});
	}

	private static boolean servesGrpc(ConfigurableEnvironment environment) {
		return environment.getProperty("tensorflux.grpc.enabled", Boolean.class, false)
				&& environment.getProperty("spring.grpc.server.enabled", Boolean.class, true);
	}

	private static ConfigurationException contradiction(String first, String second) {
		return new ConfigurationException(first + " and " + second + " are both set, and only one can be honoured.",
				"Remove one of them.");
	}

}
