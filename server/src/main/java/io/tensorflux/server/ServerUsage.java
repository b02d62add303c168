package io.tensorflux.server;

import java.io.PrintStream;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;

import picocli.CommandLine.ExitCode;

import org.springframework.util.function.SingletonSupplier;

import io.tensorflux.autoconfigure.spi.KnownProperties;
import io.tensorflux.binding.spi.NameMatcher;
import io.tensorflux.internal.support.Release;

/**
 * Answers the command lines that must not start a server: those that ask for help or the
 * version, and those with an argument that nothing would read.
 */
final class ServerUsage {

	private static final String HELP = """
			Usage: java -jar tensorflux-server.jar [--NAME=VALUE]...
			       java -jar tensorflux-server.jar COMMAND MODEL [ARGUMENT]...

			Without a command, it serves models over HTTP and gRPC.

			  --tensorflux.repository.path=FOLDER  Serves each NAME/VERSION in a folder or bucket.
			  --model_name=NAME --model_base_path=FOLDER
			                                       Serves one model.
			  --model_config_file=FILE             Serves the models of a TF Serving config.
			  --rest_api_port=PORT                 The port for HTTP: 8501 by default, 0 for none.
			  --port=PORT                          The port for gRPC: 8500 by default, 0 for any.
			  --server.address=ADDRESS             Listens only there, and not on all interfaces.
			  --ssl_config_file=FILE               Turns on TLS for both ports, as server.ssl.* does.
			  --tensorflux.security.api-keys=KEYS  Callers must send one as a bearer token.
			  --help, --version                    Prints this text, or the version.

			It also takes TF Serving's other flags, and any property of Tensorflux or Spring Boot.

			Commands, each with its own --help:
			  check     Admits a model as the server would, and prints the outcome.
			  score     Scores a file.
			  generate  Prints a typed client for a model.
			  baseline  Makes a baseline for drift from a file of rows.
			""";

	/** Spring Boot reads these, but no jar declares them. */
	private static final List<String> UNDECLARED = List.of("spring.application.json", "spring.config.on-not-found",
			"management.endpoint.tensorflow.access", "management.endpoint.tensorflow.cache.time-to-live",
			"management.endpoint.*.enabled", "management.health.tensorflow.enabled",
			"management.health.tensorflow-pipelines.enabled");

	private ServerUsage() {
	}

	/**
	 * Prints the answer and returns the exit status, or nothing if the server may start.
	 */
	static Optional<Integer> answer(List<String> arguments, PrintStream out, PrintStream errors) {
		if (!Collections.disjoint(arguments, Set.of("--help", "-h", "help"))) {
			out.print(HELP);
			return Optional.of(ExitCode.OK);
		}
		if (!Collections.disjoint(arguments, Set.of("--version", "-V", "version"))) {
			out.println("Tensorflux " + Release.version());
			return Optional.of(ExitCode.OK);
		}
		return mistake(arguments).map(mistake -> {
			errors.println(mistake + " See --help.");
			return ExitCode.USAGE;
		});
	}

	/**
	 * Describes the first argument that nothing would read. Values may be secret, so none
	 * is shown.
	 */
	static Optional<String> mistake(List<String> arguments) {
		Supplier<KnownProperties> properties = SingletonSupplier.of(() -> new KnownProperties(
				Stream.concat(KnownProperties.declared().patterns().stream(), UNDECLARED.stream()).toList()));
		String previous = "";
		for (String argument : arguments) {
			String name = ServingFlags.nameOf(argument);
			if (!argument.startsWith("-") && !argument.isBlank()) {
				return Optional.of(strayWord(name, previous));
			}
			// The auto-configuration checks our own properties, from any source.
			boolean isKnown = ServingFlags.isSetting(argument)
					&& (!name.contains(".") || name.startsWith("tensorflux.") || properties.get().has(name));
			if (!isKnown && !argument.isBlank()) {
				Stream<String> others = Stream.of("help", "version", properties.get().nearest(name));
				return Optional.of("Unknown option %s. The nearest is --%s.".formatted(argument.split("=", 2)[0],
						nearest(name, Stream.concat(ServingFlags.names().stream(), others).toList())));
			}
			if (isKnown && !argument.contains("=") && !ServingFlags.isSwitch(name)) {
				return Optional.of("The option --%1$s has no value. Write --%1$s=VALUE.".formatted(name));
			}
			previous = argument;
		}
		return Optional.empty();
	}

	private static String strayWord(String word, String previous) {
		if (previous.isBlank()) {
			return "Unknown command '%s'. The nearest is '%s'.".formatted(word,
					nearest(word, ModelCommand.all().keySet()));
		}
		if (ModelCommand.all().containsKey(word)) {
			return "The command '" + word + "' must come first.";
		}
		return "The word after --%1$s belongs to no option. Write --%1$s=VALUE, in quotes if it has spaces."
			.formatted(ServingFlags.nameOf(previous));
	}

	private static String nearest(String name, Collection<String> known) {
		return known.stream()
			.sorted()
			.min(Comparator.comparingInt(each -> NameMatcher.distance(name, each)))
			.orElseThrow();
	}

}
