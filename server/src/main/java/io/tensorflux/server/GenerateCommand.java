package io.tensorflux.server;

import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

import javax.lang.model.SourceVersion;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;

import org.springframework.util.StringUtils;

import io.tensorflux.InvalidInputException;
import io.tensorflux.TfContext;
import io.tensorflux.binding.spi.RowBinding;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.spi.SavedSignature;

/**
 * The command {@code generate}. It loads the model, so that a signature which cannot
 * answer gets no method. Only source goes to the standard output, which users save.
 */
@Command(name = "generate", description = "Prints a typed client for a model.")
final class GenerateCommand extends ModelCommand {

	@Option(names = "--package", paramLabel = "NAME", description = "The client's package.")
	private String packageName = "";

	@Option(names = "--model_name", paramLabel = "NAME", description = "The name under which the model is served.")
	private @Nullable String modelName;

	@Option(names = "--saved_model_tags", paramLabel = "TAGS", description = "Picks one of several graphs.")
	private String tags = "";

	@Override
	int run(Path version) {
		if (!this.packageName.isEmpty() && !SourceVersion.isName(this.packageName)) {
			throw new ParameterException(this.spec.commandLine(), "'" + this.packageName + "' is no Java package.");
		}
		String name = (this.modelName != null) ? this.modelName : ModelFolders.modelName(version);
		LoadOptions options = new LoadOptions(StringUtils.commaDelimitedListToSet(this.tags), Duration.ZERO,
				LoadOptions.DEFAULTS.maxUnpackedBytes());
		try (TfContext context = TfContext.builder().session(sessionOptions()).build()) {
			List<SavedSignature> signatures = ManagedContext.of(context).load(name, version, options).callable();
			if (signatures.isEmpty()) {
				throw new InvalidInputException("The model has no signature that can be called.",
						"Export it with one, as model.export() does.");
			}
			out().append(RowBinding.clientSource(name, this.packageName, signatures)).flush();
			return 0;
		}
	}

	@Override
	void printFailure(String reason) {
		errors().println(reason);
	}

}
