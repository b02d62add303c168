package io.tensorflux.server;

import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NestedExceptionUtils;

import io.tensorflux.ModelRepository;
import io.tensorflux.TfException;
import io.tensorflux.TfModel;
import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.serving.spi.VersionSelector;
import io.tensorflux.spi.LoadedVersion;
import io.tensorflux.support.ModelFolders;

/**
 * What the commands that work on one model share: admitting it as the server would, and
 * saying why they failed.
 */
final class ModelCommand {

	static final int FAILED = 1;

	static final int MISUSED = 2;

	private ModelCommand() {
	}

	/**
	 * Admits the model in a folder, which is the highest of a folder of versions, with no
	 * fallback. Returns the work's exit status, or prints the failure after that word.
	 */
	static int run(String[] args, String folder, String failureWord, PrintStream out, Work work) {
		try (ConfigurableApplicationContext beans = new SpringApplicationBuilder(TensorfluxAutoConfiguration.class)
			.web(WebApplicationType.NONE)
			.initializers(ServingFlags.forCheck(new DefaultApplicationArguments(args)))
			.properties("logging.level.root=off", "tensorflux.repository.poll-interval=0")
			.run(args)) {
			Path version = ModelFolders.latest(Path.of(folder));
			return work.run(beans, beans.getBean(ModelRepository.class).load(ModelFolders.modelName(version), version));
		}
		catch (NoSuchFileException absent) {
			out.println(failureWord + ": There is no file " + absent.getFile() + ".");
		}
		catch (IOException failure) {
			out.println(failureWord + ": " + failure);
		}
		catch (RuntimeException failure) {
			out.println(failureWord + ": "
					+ ((failure instanceof TfException) ? failure : NestedExceptionUtils.getMostSpecificCause(failure))
						.getMessage());
		}
		return FAILED;
	}

	/** Nothing swaps a command's model, so it needs no lease. */
	static LoadedVersion loaded(TfModel model) {
		return VersionSelector.DEFAULT.lease(model).use(LoadedVersion.class::cast);
	}

	/** What a command does with its model. */
	@FunctionalInterface
	interface Work {

		int run(ConfigurableApplicationContext beans, TfModel model) throws IOException;

	}

}
