package io.tensorflux.demo;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

import org.springframework.boot.EnvironmentPostProcessor;
import org.springframework.boot.SpringApplication;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.ClassPathResource;
import org.springframework.util.FileSystemUtils;

/**
 * Copies the model from Python into a temporary folder, and names that in the property
 * {@code demo.model-folder}. New versions are exported beside it, so each start of the
 * demo begins with version 1. A real service would name a folder or a bucket of its own.
 * <p>
 * The model ships the names of its classes, and a baseline for drift that the server's
 * command {@code baseline} made from the training pictures.
 */
class ModelFolder implements EnvironmentPostProcessor {

	private static final List<String> FILES = List.of("saved_model.pb", "variables/variables.index",
			"variables/variables.data-00000-of-00001", "assets.extra/labels.txt", "assets.extra/drift-baseline.json");

	@Override
	public void postProcessEnvironment(ConfigurableEnvironment environment, SpringApplication application) {
		try {
			Path temporary = Files.createTempDirectory("tensorflux-demo-");
			SpringApplication.getShutdownHandlers().add(() -> FileSystemUtils.deleteRecursively(temporary.toFile()));
			Path model = temporary.resolve("fashion_mlp");
			Files.createDirectories(model.resolve("1/variables"));
			Files.createDirectories(model.resolve("1/assets.extra"));
			for (String file : FILES) {
				Files.write(model.resolve("1").resolve(file),
						new ClassPathResource("models/fashion_mlp/1/" + file).getContentAsByteArray());
			}
			environment.getPropertySources()
				.addLast(new MapPropertySource("demo", Map.of("demo.model-folder", model.toString())));
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
	}

}
