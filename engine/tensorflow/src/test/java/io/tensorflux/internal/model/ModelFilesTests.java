package io.tensorflux.internal.model;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.proto.SavedModel;

import io.tensorflux.StatusCode;
import io.tensorflux.Tensor;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.LoadedVersion;

import static org.assertj.core.api.Assertions.assertThat;

/** Archives, and what people put where a SavedModel belongs. */
class ModelFilesTests extends RuntimeTest {

	private static final Tensor TEXT = Tensor.of(new String[] { "a good film" });

	@TempDir
	Path folder;

	private static Map<String, byte[]> files(String prefix) throws IOException {
		Path model = model("text_embed/1");
		Map<String, byte[]> files = new TreeMap<>();
		try (Stream<Path> all = Files.walk(model)) {
			for (Path file : all.filter(Files::isRegularFile).toList()) {
				files.put(prefix + model.relativize(file), Files.readAllBytes(file));
			}
		}
		return files;
	}

	private Path pack(String name, Map<String, byte[]> files) throws IOException {
		Path archive = this.folder.resolve(name);
		Files.createDirectories(archive.getParent());
		if (name.endsWith(".zip")) {
			try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(archive))) {
				for (Map.Entry<String, byte[]> file : files.entrySet()) {
					zip.putNextEntry(new ZipEntry(file.getKey()));
					zip.write(file.getValue());
				}
			}
			return archive;
		}
		try (TarArchiveOutputStream tar = new TarArchiveOutputStream(
				new GZIPOutputStream(Files.newOutputStream(archive)))) {
			for (Map.Entry<String, byte[]> file : files.entrySet()) {
				TarArchiveEntry entry = new TarArchiveEntry(file.getKey(), true);
				entry.setSize(file.getValue().length);
				tar.putArchiveEntry(entry);
				tar.write(file.getValue());
				tar.closeArchiveEntry();
			}
		}
		return archive;
	}

	@ParameterizedTest
	@CsvSource({ "model.zip, '', model.zip, 1", "model.tar.gz, ./, model.tar.gz, 1", "m/7.tgz, wrapped/, m, 7",
			"m/3/archive.zip, a b/1/, m, 3", "m/9223372036854775807.zip, '', m, 9223372036854775807" })
	void anArchiveAnswersAsItsFolderDoesAndLeavesNothingBehind(String name, String prefix, String location,
			long version) throws IOException {
		Map<String, byte[]> files = files(prefix);
		files.put("__MACOSX/._variables", new byte[9]);
		pack(name, files);
		LoadedVersion model = (LoadedVersion) this.runtime.load(this.folder.resolve(location));
		assertThat(model.version()).isEqualTo(version);
		assertThat(model.function().call(TEXT)).isEqualTo(this.runtime.load(model("text_embed")).function().call(TEXT));
		model.close();
		assertThat(model.folder()).doesNotExist();
	}

	@ParameterizedTest
	@ValueSource(strings = { "m.zip", "m.tar.gz" })
	void anArchiveStaysWithinItsFolderAndItsLimit(String name) throws IOException {
		for (String entry : List.of("../escaped", this.folder + "/escaped")) {
			Path archive = pack(name, Map.of(entry, new byte[1]));
			assertFails(() -> this.runtime.load(archive), StatusCode.INVALID_ARGUMENT, "lies outside");
		}
		Path large = pack(name, Map.of("saved_model.pb", new byte[5 << 20]));
		assertFails(() -> this.runtime.load("m", large, new LoadOptions(Set.of(), Duration.ZERO, 1 << 20)),
				StatusCode.INVALID_ARGUMENT, "max-unpacked-size");
		Path cut = pack(name, files(""));
		Files.write(cut, Arrays.copyOf(Files.readAllBytes(cut), (int) Files.size(cut) - 30));
		assertFails(() -> this.runtime.load(cut), StatusCode.DATA_LOSS, "copied whole");
	}

	@ParameterizedTest
	@CsvSource(delimiter = '|', textBlock = """
			m/v0.1/saved_model.pb     | m            | [v0.1]           | whole number
			m/1/export/saved_model.pb | m            | [export]         | Move the files
			m/frozen_graph.pb         | m            | frozen GraphDef  | import_graph_def
			m/1/net.keras             | m            | Keras file       | model.export()
			net.H5                    | net.H5       | Keras file       | model.export()
			m/net.weights.h5          | m            | only the weights | load_weights
			m/1/model.ckpt-9.index    | m            | checkpoint       | restore
			model.tflite              | model.tflite | TensorFlow Lite  | SavedModel that it was converted from
			""")
	void whatIsNoSavedModelIsNamedWithAFix(String file, String location, String found, String fix) throws IOException {
		Files.createDirectories(this.folder.resolve(file).getParent());
		Files.write(this.folder.resolve(file), new byte[1]);
		assertFails(() -> this.runtime.load(this.folder.resolve(location)), StatusCode.INVALID_ARGUMENT, found, fix);
	}

	@Test
	void aFrozenGraphIsKnownEvenUnderTheSavedModelsName() throws IOException {
		Files.write(this.folder.resolve("saved_model.pb"),
				SavedModel.parseFrom(files("").get("saved_model.pb")).getMetaGraphs(0).getGraphDef().toByteArray());
		assertFails(() -> this.runtime.load(this.folder), StatusCode.INVALID_ARGUMENT, "frozen GraphDef");
	}

}
