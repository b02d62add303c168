package io.tensorflux.server;

import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import java.util.function.Supplier;

import picocli.CommandLine;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NestedExceptionUtils;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelRepository;
import io.tensorflux.SessionOptions;
import io.tensorflux.TfException;
import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.LoadedVersion;

/** A command of the server's jar, which works on one model and then ends. */
@SuppressWarnings("NullAway.Init")
abstract class ModelCommand implements Callable<Integer> {

	@Spec
	CommandSpec spec;

	@Parameters(index = "0", paramLabel = "MODEL",
			description = "A SavedModel, an ONNX model, or a folder whose highest version is used.")
	private Path location;

	/** It has the property's name, since the refusal of a model names that. */
	@Option(names = "--tensorflux.session.op-libraries", paramLabel = "FILE", split = ",",
			description = "Libraries with custom ops that the model needs.")
	private Path[] opLibraries = {};

	@Option(names = "--help", usageHelp = true, description = "Shows this text.")
	boolean help;

	/** The server's properties and flags, which go to Spring and not to picocli. */
	private String[] settings = {};

	static Map<String, Supplier<ModelCommand>> all() {
		return Map.of("check", CheckCommand::new, "generate", GenerateCommand::new, "baseline", BaselineCommand::new,
				"score", ScoreCommand::new);
	}

	/** Returns the command with that name. Only that one is set up, which saves time. */
	static Optional<CommandLine> named(String name) {
		return Optional.ofNullable(all().get(name))
			.map(command -> new CommandLine(command.get()).setExpandAtFiles(false)
				.setOverwrittenOptionsAllowed(true)
				.setCaseInsensitiveEnumValuesAllowed(true));
	}

	/** Runs a command with the arguments after its name, and returns the exit status. */
	static int execute(CommandLine line, List<String> arguments) {
		ModelCommand command = line.getCommand();
		boolean startsSpring = command instanceof CheckCommand || command instanceof BaselineCommand;
		Predicate<String> isSetting = argument -> startsSpring && ServingFlags.isSetting(argument);
		command.settings = arguments.stream().filter(isSetting).toArray(String[]::new);
		return line.execute(arguments.stream().filter(isSetting.negate()).toArray(String[]::new));
	}

	/** Does the work on one version's folder or archive, and returns the exit status. */
	abstract int run(Path version) throws IOException;

	void printFailure(String reason) {
		out().println("FAILED: " + reason);
	}

	@Override
	public Integer call() {
		ServerUsage.mistake(List.of(this.settings)).ifPresent(mistake -> {
			throw new ParameterException(this.spec.commandLine(), mistake);
		});
		try {
			return run(ModelFolders.latest(this.location));
		}
		catch (ParameterException misuse) {
			throw misuse;
		}
		catch (NoSuchFileException absent) {
			printFailure("There is no file " + absent.getFile() + ".");
		}
		catch (IOException failure) {
			printFailure(failure.toString());
		}
		catch (RuntimeException failure) {
			Throwable cause = NestedExceptionUtils.getMostSpecificCause(failure);
			printFailure(String.valueOf(((failure instanceof TfException) ? failure : cause).getMessage()));
		}
		return ExitCode.SOFTWARE;
	}

	PrintWriter out() {
		return this.spec.commandLine().getOut();
	}

	PrintWriter errors() {
		return this.spec.commandLine().getErr();
	}

	/** Returns the options for a command that makes its context without Spring. */
	SessionOptions sessionOptions() {
		return SessionOptions.defaults().withOpLibraries(List.of(this.opLibraries));
	}

	/** Starts an empty repository that admits models as the server would. */
	ConfigurableApplicationContext startRepository() {
		try {
			return new SpringApplicationBuilder(TensorfluxAutoConfiguration.class).web(WebApplicationType.NONE)
				.initializers(new ServingFlags(this.settings, false))
				.properties("logging.level.root=off", "tensorflux.repository.poll-interval=0")
				.run(this.settings);
		}
		catch (ConfigurationException misuse) {
			throw new ParameterException(this.spec.commandLine(), misuse.getMessage());
		}
	}

	/** Nothing swaps a command's model, so the result can be used without a lease. */
	static LoadedVersion admit(ModelRepository repository, Path version) {
		return VersionSelector.DEFAULT.lease(repository.load(ModelFolders.modelName(version), version))
			.use(LoadedVersion.class::cast);
	}

}
