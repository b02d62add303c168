package io.tensorflux.monitoring.internal;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;

import io.tensorflux.GraphFunction;
import io.tensorflux.Tensors;
import io.tensorflux.monitoring.spi.DriftBaseline;
import io.tensorflux.serving.spi.CallOptions;
import io.tensorflux.serving.spi.CallResult;
import io.tensorflux.serving.spi.ServedFunction;
import io.tensorflux.serving.spi.batch.CallInput;

/** Keeps a sketch of each feature of each signature. */
public final class BaselineRecorder implements DriftBaseline {

	private static final Pattern START = Pattern
		.compile("\\s*\\{\\s*\"format\"\\s*:\\s*\\d+\\s*,\\s*\"features\"\\s*:\\s*\\[\\s*\\{\\s*\"signature\"");

	private final Map<String, FeatureSet<Sketch>> signatures = new TreeMap<>();

	private long rows;

	/** Only the start is read, since the file may be anything, and large. */
	public static boolean isStoredIn(Path file) {
		try (InputStream in = Files.newInputStream(file)) {
			return START.matcher(new String(in.readNBytes(256), StandardCharsets.UTF_8)).lookingAt();
		}
		catch (IOException unreadable) {
			return false;
		}
	}

	@Override
	public Consumer<CallResult> intercept(ServedFunction function, List<CallInput> inputs, CallOptions options) {
		return result -> result.outputs()
			.stream()
			.filter(output -> output.error() == null)
			.map(ObservedCall::of)
			.forEach(call -> add(function.function(), call.inputs(), call.outputs()));
	}

	@Override
	public synchronized void add(GraphFunction function, Tensors inputs, Tensors outputs) {
		this.signatures
			.computeIfAbsent(function.name(),
					name -> new FeatureSet<>(function.signature().inputs(), function.signature().outputs(),
							feature -> new Sketch()))
			.add(inputs, outputs);
		this.rows += CallInput.arguments(inputs).countedRows();
	}

	@Override
	public synchronized long rows() {
		return this.rows;
	}

	@Override
	public synchronized byte[] toJson() {
		return StoredJson.MAPPER.writeValueAsBytes(BaselineFile.of(this.signatures));
	}

}
