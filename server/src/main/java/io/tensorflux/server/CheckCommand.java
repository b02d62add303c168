package io.tensorflux.server;

import java.io.PrintStream;
import java.nio.file.Path;
import java.util.List;

import org.springframework.boot.DefaultApplicationArguments;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.NestedExceptionUtils;

import io.tensorflux.ModelRepository;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfException;
import io.tensorflux.UnsupportedSignatureException;
import io.tensorflux.autoconfigure.TensorfluxAutoConfiguration;
import io.tensorflux.spi.ModelFolders;

/** Runs admission on one model, as the server would, and prints the outcome. */
final class CheckCommand {

	private static final int REFUSED = 1;

	private static final int MISUSED = 2;

	private CheckCommand() {
	}

	/**
	 * Returns the exit status. Of a folder of versions it checks the highest, with no
	 * fallback.
	 */
	static int run(String[] args, PrintStream out) {
		List<String> folders = new DefaultApplicationArguments(args).getNonOptionArgs();
		if (folders.size() != 1) {
			out.println(
					"Usage: java -jar tensorflux-server.jar check DIR [--tensorflux.repository.require-samples=true ...]");
			return MISUSED;
		}
		try (ConfigurableApplicationContext beans = new SpringApplicationBuilder(TensorfluxAutoConfiguration.class)
			.web(WebApplicationType.NONE)
			.properties("logging.level.root=off", "tensorflux.repository.poll-interval=0")
			.run(args)) {
			return check(beans.getBean(ModelRepository.class), ModelFolders.latest(Path.of(folders.get(0))), out);
		}
		catch (RuntimeException failure) {
			out.println("REFUSED: "
					+ ((failure instanceof TfException) ? failure : NestedExceptionUtils.getMostSpecificCause(failure))
						.getMessage());
			return REFUSED;
		}
	}

	private static int check(ModelRepository repository, Path folder, PrintStream out) {
		ModelVersion version = repository.load(ModelFolders.modelName(folder), folder).versions().get(0);
		out.println("Signatures of " + version + ":");
		for (String name : version.signatureNames()) {
			try {
				out.println("  " + name + ": " + version.function(name).signature());
			}
			catch (UnsupportedSignatureException notDense) {
				out.println("  " + name + ": " + notDense.problem());
			}
		}
		repository.status()
			.stream()
			.filter(status -> status.model().equals(version.name()))
			.forEach(status -> out.println("ADMITTED: " + status.detail()));
		return 0;
	}

}
