package io.tensorflux.internal.onnxfile;

import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

import com.google.protobuf.ByteString;
import com.google.protobuf.Message;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

import io.tensorflux.GraphFunction;
import io.tensorflux.ModelLoadException;
import io.tensorflux.TfContext;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxGraph;
import io.tensorflux.internal.onnx.proto.OnnxModel;
import io.tensorflux.internal.onnx.proto.OnnxOpset;
import io.tensorflux.spi.LoadedVersion;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

class OnnxLoadingTests extends OnnxFileTest {

	@TempDir
	Path scratch;

	private Path copy(String name) throws IOException {
		Path version = this.scratch.resolve("my módel/7");
		FileUtils.copyDirectory(onnx(name).toFile(), version.toFile());
		return version;
	}

	private void assertRefused(Path location, String... mentions) {
		assertThatExceptionOfType(ModelLoadException.class).isThrownBy(() -> this.context.load(location))
			.withMessageContainingAll(mentions);
	}

	private static <P extends Message> void edit(Path version, Class<P> kind, UnaryOperator<P> change)
			throws IOException {
		Path file = version.resolve("model.onnx");
		Files.write(file,
				OnnxMessages.replace(OnnxModel.parseFrom(Files.readAllBytes(file)), kind, change).toByteArray());
	}

	@Test
	void itLoadsFromVersionsAFolderOrAFile() throws IOException {
		Path version = copy("external");
		for (Path location : List.of(version.getParent(), version, version.resolve("model.onnx"))) {
			LoadedVersion model = (LoadedVersion) this.context.load(location);
			assertThat(model).hasToString("model 'my módel' version 7");
			assertThat(model.folder()).as("where its samples are").isEqualTo(version);
			assertAnswersAsPython(model.function(), "external");
		}
		Path renamed = Files.move(version.resolve("model.onnx"), version.resolve("net.ONNX"));
		assertThat(this.context.load(renamed)).hasToString("model 'net' version 1");
		assertRefused(version, "net.ONNX", "my_model/1/model.onnx");
	}

	@Test
	void itLoadsFromTheFolderThatTritonGivesAModelOfSeveralFiles() throws IOException {
		Path version = copy("external");
		Path files = Files.move(version, version.resolveSibling("files"));
		Files.move(files, Files.createDirectory(version).resolve("model.onnx"));
		LoadedVersion model = (LoadedVersion) this.context.load(version.getParent());
		assertThat(model.version()).isEqualTo(7);
		assertThat(model.folder()).isEqualTo(version);
		assertAnswersAsPython(model.function(), "external");
	}

	@ParameterizedTest
	@ValueSource(strings = { "dense", "embedding", "convolution", "lstm", "weights_in_branch" })
	void aWeightWithNaNIsFound(String name) throws IOException {
		Path version = copy(name);
		try (LoadedVersion sound = (LoadedVersion) this.context.load(version)) {
			sound.checkWeights();
		}
		edit(version, OnnxConstant.class,
				weight -> (weight.getDataType() == 1 && weight.getRawData().size() > 4) ? weight.toBuilder()
					.setRawData(weight.getRawData().substring(4).concat(ByteString.fromHex("0000c07f")))
					.build() : weight);
		assertHoldsNaN(version);
	}

	@Test
	void aNaNInExternalDataIsFound() throws IOException {
		Path data = copy("external").resolve("model.onnx.data");
		byte[] bytes = Files.readAllBytes(data);
		Arrays.fill(bytes, bytes.length - 4, bytes.length, (byte) 0xff);
		assertHoldsNaN(Files.write(data, bytes).getParent());
	}

	@ParameterizedTest
	@CsvSource({ "Mul,Relu,true", "Mul,IsNaN,false", "MatMul,IsNaN,true", "Where,Relu,false" })
	void aNaNThatMarksWhatIsMissingIsNoWeight(String user, String next, boolean found) {
		OnnxGraph.Builder graph = OnnxGraph.newBuilder()
			.addInitializer(OnnxConstant.newBuilder().setName("w").addDims(2));
		graph.addNodeBuilder().setOpType("Cast").addInput("w").addOutput("cast");
		graph.addNodeBuilder().setOpType(user).addInput("x").addInput("cast").addOutput("used");
		graph.addNodeBuilder().setOpType(next).addInput("used").addOutput("y");
		graph.addNodeBuilder().setOpType("MatMul").addInput("x").addInput("w").addOutput("unused");
		graph.addOutputBuilder().setName("y");
		assertThat(OnnxWeights.firstWithNaN(graph.build(), weight -> true).isPresent()).isEqualTo(found);
	}

	private void assertHoldsNaN(Path version) {
		assertThatExceptionOfType(ModelLoadException.class)
			.isThrownBy(((LoadedVersion) this.context.load(version))::checkWeights)
			.withMessageContaining("holds NaN");
	}

	@Test
	void itLoadsFromAnArchive() throws IOException {
		Path archive = this.scratch.resolve("net.zip");
		try (ZipOutputStream out = new ZipOutputStream(Files.newOutputStream(archive))) {
			for (String file : List.of("model.onnx", "model.onnx.data")) {
				out.putNextEntry(new ZipEntry("wrapper/" + file));
				Files.copy(onnx("external").resolve(file), out);
			}
		}
		assertAnswersAsPython(this.context.load(archive).function(), "external");
	}

	@Test
	void itsFilesMayChangeWhileItIsServed() throws IOException {
		Path version = copy("external");
		GraphFunction function = this.context.load(version).function();
		Files.write(version.resolve("model.onnx.data"), new byte[0]);
		assertAnswersAsPython(function, "external");
		assertRefused(version, "model.onnx.data", "cut short");
		Files.delete(version.resolve("model.onnx.data"));
		assertRefused(version, "model.onnx.data", "missing");
	}

	@Test
	void externalDataMustLieInItsFolder() throws IOException {
		Path version = copy("external");
		Path outside = Files.move(version.resolve("model.onnx.data"), version.resolveSibling("weights"));
		Files.createSymbolicLink(version.resolve("link"), outside);
		for (String location : List.of("../weights", outside.toAbsolutePath().toString(), "link")) {
			edit(version, OnnxConstant.Place.class,
					place -> place.getKey().equals("location") ? place.toBuilder().setValue(location).build() : place);
			assertRefused(version, "outside its folder");
		}
	}

	@ParameterizedTest
	@CsvSource({ "sequence,output 'y' is a sequence", "custom_op,without custom ops", "endless_function,calls itself",
			"zero_stride,Conv (y) has strides", "circular_tree,circle of nodes",
			"divide_constants,Div (q) divides an integer by zero", "huge_constant,a tensor of more than" })
	void whatCannotRunIsRefused(String name, String reason) {
		assertRefused(onnx(name), "'" + name + "'", reason);
	}

	@Test
	void aNewerFormatIsNamed() throws IOException {
		Path version = copy("dense");
		edit(version, OnnxOpset.class, opset -> opset.toBuilder().setVersion(99).build());
		assertRefused(version, "older opset");
	}

	@Test
	void aDamagedFileIsRefused() throws IOException {
		Path file = copy("dense").resolve("model.onnx");
		byte[] whole = Files.readAllBytes(file);
		for (int length : new int[] { 0, 1, 2, whole.length / 2, whole.length - 1 }) {
			assertRefused(Files.write(file, Arrays.copyOf(whole, length)), "damaged or cut short");
		}
		assertRefused(Files.writeString(file, "<html>Not found</html>"), "damaged");
		assertRefused(Files.writeString(file, "version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
	}

	@Test
	void closingFreesAVersion() {
		this.context.load(onnx("dense")).close();
		long before = liveObjects(this.context);
		for (String name : List.of("external", "words", "weights_in_branch")) {
			this.context.load(onnx(name)).close();
		}
		assertRefused(onnx("custom_op"), "Secret");
		assertThat(liveObjects(this.context)).isEqualTo(before);
	}

	@ParameterizedTest
	@CsvSource({ "onnxruntime-,com.microsoft.onnxruntime:onnxruntime",
			"io.tensorflux.internal.model.OnnxLoader,io.tensorflux:tensorflux-onnx" })
	void anExcludedDependencyIsNamed(String excluded, String fix) throws Exception {
		String classPath = Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
			.filter(entry -> !Path.of(entry).getFileName().toString().startsWith(excluded)
					&& !Files.exists(Path.of(entry, "META-INF/services", excluded)))
			.collect(Collectors.joining(File.pathSeparator));
		Process process = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin/java").toString(),
				"-XX:TieredStopAtLevel=1", "-cp", classPath, Application.class.getName(), onnx("dense").toString())
			.redirectErrorStream(true)
			.start();
		assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
			.contains("ModelLoadException", "is an ONNX model", "Depend on " + fix);
	}

	static final class Application {

		public static void main(String[] arguments) {
			try (TfContext context = TfContext.create()) {
				context.load(Path.of(arguments[0]));
			}
		}

	}

}
