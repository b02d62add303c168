package io.tensorflux.acceptance;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.Function;

import org.springframework.util.FileSystemUtils;
import org.tensorflow.types.TFloat32;

import io.tensorflux.DType;
import io.tensorflux.Tensor;
import io.tensorflux.TfContext;
import io.tensorflux.TfVariable;
import io.tensorflux.TracedFunction;

/** Makes and copies the models that tests serve. */
final class Models {

	static final Path TESTDATA = Path.of("../../testdata/models");

	private Models() {
	}

	/** Exports y = x * factor, with the factor in a variable, as that folder. */
	static Path times(Path folder, float factor, String input) {
		return export(folder, context -> {
			TfVariable<TFloat32> weight = context.variable("factor", TFloat32.class, Tensor.scalar(factor));
			return Map.of("serving_default",
					context.define("times")
						.input(input, DType.FLOAT32, -1)
						.body((tf, in) -> Map.of("y", tf.math.mul(in.<TFloat32>get(0), weight.read(tf)))));
		});
	}

	/** Exports a version that answers 1 with its own number. */
	static Path numbered(Path model, int version) {
		return times(model.resolve(Integer.toString(version)), version, "x");
	}

	static Path export(Path folder, Function<TfContext, Map<String, TracedFunction>> signatures) {
		try (TfContext context = TfContext.create()) {
			Path draft = Files.createDirectories(folder.resolveSibling(".draft"));
			Files.move(context.export(draft, signatures.apply(context)), folder);
			Files.delete(draft);
			return folder;
		}
		catch (IOException failure) {
			throw new UncheckedIOException(failure);
		}
	}

	static Path copy(String name, Path folder) throws IOException {
		FileSystemUtils.copyRecursively(TESTDATA.resolve(name + "/1"), folder);
		return folder;
	}

	static Path copyGraph(String name, Path folder) throws IOException {
		return copy("../graphs/" + name, folder);
	}

	static Path write(Path file, byte[] content) throws IOException {
		Files.createDirectories(file.getParent());
		return Files.write(file, content);
	}

	static Path write(Path file, String content) throws IOException {
		return write(file, content.getBytes(StandardCharsets.UTF_8));
	}

	static byte[] golden(String name) throws IOException {
		return Files.readAllBytes(Path.of("../../testdata/golden", name + ".json"));
	}

}
