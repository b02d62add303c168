package io.tensorflux.internal.ort;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.SystemUtils;

import io.tensorflux.internal.onnx.proto.OnnxModel;
import io.tensorflux.internal.support.ScratchFolder;

/**
 * An ONNX graph after ONNX Runtime has optimised it and laid its weights out for this
 * processor. It lies in temporary files, which each session maps. So the sessions of one
 * graph share one copy of the weights, and only the parts that they read take memory.
 * <p>
 * The files lose their names as soon as the sessions are open, so that even a killed
 * process leaves nothing behind.
 */
final class PreparedGraph implements SessionSource {

	private static final String GRAPH = "prepared.onnx";

	private static final String WEIGHTS = "prepared.weights";

	private static final long SMALL_BYTES = 8 << 20;

	private final ScratchFolder folder;

	private final Map<String, RandomAccessFile> files = new LinkedHashMap<>();

	private boolean hasNames = true;

	private long bytes;

	private PreparedGraph(ScratchFolder folder) {
		this.folder = folder;
	}

	/**
	 * Prepares the model that the source puts into an empty folder, or names elsewhere.
	 */
	static PreparedGraph of(OrtGraph.Source source) throws IOException, OrtException {
		PreparedGraph graph = new PreparedGraph(newFolder());
		try {
			graph.optimise(source.write(Files.createDirectory(graph.file("source"))));
			graph.mend();
			for (String name : List.of(GRAPH, WEIGHTS)) {
				if (Files.exists(graph.file(name))) {
					graph.files.put(name, new RandomAccessFile(graph.file(name).toFile(), "r"));
					graph.bytes += Files.size(graph.file(name));
				}
			}
			return graph;
		}
		catch (IOException | OrtException | RuntimeException | Error failure) {
			graph.close();
			throw failure;
		}
	}

	static ScratchFolder newFolder() throws IOException {
		return ScratchFolder.temporary("tensorflux-onnx-");
	}

	/** Once the files have lost their names, a session gets copies of them. */
	@Override
	public synchronized OrtSession create(OrtSession.SessionOptions options) throws IOException, OrtException {
		options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.NO_OPT);
		if (this.hasNames) {
			return SharedEnvironment.get().createSession(file(GRAPH).toString(), options);
		}
		try (ScratchFolder copy = newFolder()) {
			for (Map.Entry<String, RandomAccessFile> file : this.files.entrySet()) {
				file.getValue().seek(0);
				Files.copy(new FileInputStream(file.getValue().getFD()), copy.path().resolve(file.getKey()));
			}
			return SharedEnvironment.get().createSession(copy.path().resolve(GRAPH).toString(), options);
		}
	}

	@Override
	public boolean isSmall() {
		return this.bytes < SMALL_BYTES;
	}

	/**
	 * Windows deletes no file that is in use, so there they stay until {@link #close()}.
	 */
	synchronized void removeNames() {
		if (!SystemUtils.IS_OS_WINDOWS) {
			this.folder.close();
			this.hasNames = false;
		}
	}

	@Override
	public synchronized void close() {
		this.files.values().forEach(IOUtils::closeQuietly);
		this.folder.close();
	}

	private void optimise(Path model) throws IOException, OrtException {
		try (OrtSession.SessionOptions options = SessionSource.options(1)) {
			options.setOptimizedModelFilePath(file(GRAPH).toString());
			options.addConfigEntry("session.optimized_model_external_initializers_file_name", WEIGHTS);
			options.addConfigEntry("session.save_external_prepacked_constant_initializers", "1");
			options.setCPUArenaAllocator(false);
			SessionSource original = given -> SharedEnvironment.get().createSession(model.toString(), given);
			original.open(options).close();
		}
	}

	private void mend() throws IOException {
		OnnxModel.Builder model = OnnxModel.parseFrom(Files.readAllBytes(file(GRAPH))).toBuilder();
		BlockedActivations.apply(model.getGraphBuilder());
		if (Files.exists(file(WEIGHTS))) {
			WeightAlignment.apply(model.getGraphBuilder(), file(WEIGHTS));
		}
		Files.write(file(GRAPH), model.build().toByteArray());
	}

	private Path file(String name) {
		return this.folder.path().resolve(name);
	}

}
