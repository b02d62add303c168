package io.tensorflux.internal.ort;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtLoggingLevel;
import ai.onnxruntime.OrtSession;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.function.FailableConsumer;
import org.jspecify.annotations.Nullable;

import io.tensorflux.internal.capi.FloatMode;

/**
 * An ONNX graph after ONNX Runtime has optimised it and laid its weights out for this
 * processor. It lies in temporary files, which each session maps. So the sessions of one
 * graph share one copy of the weights, and only the parts that they read take memory.
 * <p>
 * The files lose their names as soon as the sessions are open, so that even a killed
 * process leaves nothing behind.
 */
final class PreparedGraph implements AutoCloseable {

	private static final String GRAPH = "prepared.onnx";

	private static final String WEIGHTS = "prepared.weights";

	/**
	 * The first would hand a padding of zeros to a max pool, which ignores its padding.
	 * The others write a layer norm with a variance that cancels where the mean is large.
	 */
	private static final String UNSAFE_REWRITES = "Pad_Fusion;LayerNormFusion;LayerNormFusionL1;LayerNormFusionL2;SimplifiedLayerNormFusion";

	private final Path folder;

	private final Map<String, RandomAccessFile> files = new LinkedHashMap<>();

	/** The model as it was given, if it could not be prepared in files. */
	private final byte @Nullable [] inMemory;

	private PreparedGraph(Path folder, byte @Nullable [] inMemory) {
		this.folder = folder;
		this.inMemory = inMemory;
	}

	/**
	 * Its folder is never made. Each session optimises the model and holds its own
	 * weights.
	 */
	static PreparedGraph inMemory(byte[] model) {
		return new PreparedGraph(Path.of("tensorflux-onnx-" + UUID.randomUUID()), model);
	}

	/**
	 * Prepares the model that the source puts into an empty folder, or names elsewhere.
	 */
	static PreparedGraph of(OrtGraph.Source source) throws IOException, OrtException {
		PreparedGraph graph = new PreparedGraph(newFolder(), null);
		try (OrtSession.SessionOptions options = options(1)) {
			Path model = source.write(Files.createDirectory(graph.folder.resolve("source")));
			options.setOptimizedModelFilePath(graph.folder.resolve(GRAPH).toString());
			options.addConfigEntry("session.optimized_model_external_initializers_file_name", WEIGHTS);
			options.addConfigEntry("session.save_external_prepacked_constant_initializers", "1");
			options.addConfigEntry("optimization.disable_specified_optimizers", UNSAFE_REWRITES);
			options.setCPUArenaAllocator(false);
			graph.open(model, options).close();
			if (Files.exists(graph.folder.resolve(WEIGHTS))) {
				WeightAlignment.apply(graph.folder.resolve(GRAPH), graph.folder.resolve(WEIGHTS));
			}
			for (String name : List.of(GRAPH, WEIGHTS)) {
				if (Files.exists(graph.folder.resolve(name))) {
					graph.files.put(name, new RandomAccessFile(graph.folder.resolve(name).toFile(), "r"));
				}
			}

			return graph;
		}
		catch (IOException | OrtException | RuntimeException | Error failure) {
			graph.close();
			throw failure;
		}
	}

	/** Opens a session with that many threads, the caller's included. */
	OrtSession openSession(int threads) throws OrtException {
		try (OrtSession.SessionOptions options = optionsForPrepared(threads)) {
			return open(this.folder.resolve(GRAPH), options);
		}
	}

	/** Removes the names of the files. Windows keeps them until they are closed. */
	void unlink() {
		FileUtils.deleteQuietly(this.folder.toFile());
	}

	/**
	 * Returns the report of a session that times its ops. That can be chosen only when a
	 * session opens, so one is opened for the work, on a copy of the files.
	 */
	synchronized List<String> profile(int threads, FailableConsumer<OrtSession, OrtException> work)
			throws IOException, OrtException {
		Path copy = newFolder();
		try (OrtSession.SessionOptions options = optionsForPrepared(threads)) {
			for (Map.Entry<String, RandomAccessFile> file : this.files.entrySet()) {
				file.getValue().seek(0);
				Files.copy(new FileInputStream(file.getValue().getFD()), copy.resolve(file.getKey()));
			}
			options.enableProfiling(copy.resolve("profile").toString());
			try (OrtSession session = open(copy.resolve(GRAPH), options)) {
				work.accept(session);
				return Files.readAllLines(Path.of(session.endProfiling()), StandardCharsets.UTF_8);
			}
		}
		finally {
			FileUtils.deleteQuietly(copy.toFile());
		}
	}

	@Override
	public synchronized void close() {
		this.files.values().forEach(IOUtils::closeQuietly);
		unlink();
	}

	private static Path newFolder() throws IOException {
		return Files.createTempDirectory("tensorflux-onnx-");
	}

	private static OrtSession.SessionOptions optionsForPrepared(int threads) throws OrtException {
		OrtSession.SessionOptions options = options(threads);
		options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.NO_OPT);
		// A plan of the memory would be kept for each shape that callers ever send.
		options.setMemoryPatternOptimization(false);
		// The pool's threads spin between the ops of a call, and sleep as soon as it
		// ends.
		options.addConfigEntry("session.intra_op.allow_spinning", "1");
		options.addConfigEntry("session.force_spinning_stop", "1");
		return options;
	}

	private static OrtSession.SessionOptions options(int threads) throws OrtException {
		OrtSession.SessionOptions options = new OrtSession.SessionOptions();
		options.setIntraOpNumThreads(threads);
		// A failure is reported to its caller, and its text may hold the caller's values.
		options.setSessionLogLevel(OrtLoggingLevel.ORT_LOGGING_LEVEL_FATAL);
		options.addConfigEntry("session.set_denormal_as_zero", FloatMode.canChange() ? "1" : "0");
		return options;
	}

	/**
	 * The first session of a process sets the floating-point mode of the thread that
	 * opens it.
	 */
	private OrtSession open(Path model, OrtSession.SessionOptions options) throws OrtException {
		FloatMode.flushSubnormals();
		try {
			if (this.inMemory != null) {
				options.setOptimizationLevel(OrtSession.SessionOptions.OptLevel.ALL_OPT);
				options.addConfigEntry("optimization.disable_specified_optimizers", UNSAFE_REWRITES);
				return SharedEnvironment.get().createSession(this.inMemory, options);
			}
			return SharedEnvironment.get().createSession(model.toString(), options);
		}
		finally {
			FloatMode.restore();
		}
	}

}
