package io.tensorflux.server;

import java.io.PrintStream;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

import javax.lang.model.SourceVersion;

import org.springframework.boot.ApplicationArguments;
import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.util.StringUtils;

import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.binding.spi.RowBinding;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.SavedSignature;
import io.tensorflux.support.ModelFolders;

/**
 * Prints a typed client for a model. It loads the model, so that a signature which cannot
 * answer gets no method.
 */
final class GenerateCommand {

	private static final int FAILED = 1;

	private static final int MISUSED = 2;

	private static final Set<String> OPTIONS = Set.of("package", "model_name", "saved_model_tags");

	private GenerateCommand() {
	}

	/**
	 * Returns the exit status. Only source goes to {@code out}, so that it can be saved
	 * as it is.
	 */
	static int run(String[] args, PrintStream out, PrintStream errors) {
		ApplicationArguments arguments = new DefaultApplicationArguments(args);
		String packageName = option(arguments, "package").orElse("");
		if (arguments.getNonOptionArgs().size() != 1 || !OPTIONS.containsAll(arguments.getOptionNames())
				|| !(packageName.isEmpty() || SourceVersion.isName(packageName))) {
			errors.println(
					"Usage: java -jar tensorflux-server.jar generate DIR [--package=com.example] [--model_name=NAME] [--saved_model_tags=serve]");
			return MISUSED;
		}
		try (TfContext context = TfContext.create()) {
			Path folder = ModelFolders.latest(Path.of(arguments.getNonOptionArgs().get(0)));
			Set<String> tags = StringUtils.commaDelimitedListToSet(option(arguments, "saved_model_tags").orElse(""));
			String name = option(arguments, "model_name").orElseGet(() -> ModelFolders.modelName(folder));
			List<SavedSignature> signatures = ManagedContext.of(context)
				.load(name, folder, new LoadOptions(tags, Duration.ZERO, LoadOptions.DEFAULTS.maxUnpackedBytes()))
				.callable();
			if (signatures.isEmpty()) {
				errors.println(
						"The model has no signature that can be called. Export it with one, as model.export() does.");
				return FAILED;
			}
			out.print(RowBinding.clientSource(name, packageName, signatures));
			out.flush();
			return 0;
		}
		catch (TfException | InvalidPathException failure) {
			errors.println(failure.getMessage());
			return FAILED;
		}
	}

	private static Optional<String> option(ApplicationArguments arguments, String name) {
		return Stream.ofNullable(arguments.getOptionValues(name)).flatMap(List::stream).findFirst();
	}

}
