package io.tensorflux.internal.support;

import java.util.Collection;
import java.util.regex.Pattern;

import io.tensorflux.InvalidInputException;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;

/** Tells a model's own failures from those that its caller's input caused. */
public final class ModelFaults {

	/**
	 * An older calling convention is no fix, since a recent JAX still writes a StableHLO
	 * that TensorFlow 2.18 cannot read.
	 */
	public static final String NEWER_JAX_FIX = "Its JAX program is too new for TensorFlow 2.18. Export it with JAX 0.4.38, as ONNX, or with Keras on the TensorFlow backend.";

	private static final Pattern MODELS_OWN = Pattern.compile(
			"No OpKernel was registered|No registered '.*' OpKernel|Op type not registered|Could not find variable|uninitialized value|Table not initialized|Cannot assign a device|You must feed a value for placeholder|unsupported operations when trying to compile|Cannot deserialize computation|XlaCallModuleOp|among the platforms|No registered implementation for|only supports? (the )?NHWC|NCHW.* not supported|Could not find callback");

	/**
	 * A caller's text in a message could look like any of those, but TensorFlow's own ops
	 * that repeat it say so first.
	 */
	private static final Pattern QUOTES_INPUT = Pattern
		.compile("assertion failed|could not correctly convert|Could not parse|Feature: |Key: |Field \\d+ in record");

	/** The decoders' messages, for a graph whose ops have names of their own. */
	private static final Pattern UNDECODABLE = Pattern.compile(
			"Unknown image file format|Invalid (JPEG|PNG|GIF) |jpeg::Uncompress failed|Incomplete bmp|\\{\\{node [^}]*Decode(Image|Jpeg|Png|Gif|Bmp|Wav|Base64|Compressed)");

	private static final Pattern READS_FILES = Pattern
		.compile("File|Reader|Dataset|Iterator|Restore|Checkpoints|Remap|ImmutableConst");

	private ModelFaults() {
	}

	/**
	 * Tells whether a decoder refused its bytes. The type of the op that failed is empty
	 * if unknown.
	 */
	public static boolean isUndecodable(TfException failure, String op) {
		if (failure.code() == StatusCode.DATA_LOSS) {
			return op.startsWith("Decode");
		}
		return failure.code() == StatusCode.INVALID_ARGUMENT && !isModelsOwn(failure)
				&& (op.startsWith("Decode") || UNDECODABLE.matcher(failure.problem()).find());
	}

	/**
	 * Does the same for a graph with ops of those types. TensorFlow reports damaged bytes
	 * as {@code DATA_LOSS}, and they are the caller's if the graph reads no file.
	 */
	public static boolean isUndecodable(TfException failure, Collection<String> ops) {
		return (failure.code() == StatusCode.DATA_LOSS) ? ops.stream().noneMatch(READS_FILES.asPredicate())
				: isUndecodable(failure, "");
	}

	public static InvalidInputException undecodable(String problem) {
		return new InvalidInputException(problem,
				"Send the whole file as it is, in a format that the function decodes.");
	}

	/**
	 * Returns the code to report for a failure of a graph. A fault of the model's is
	 * {@code INTERNAL}, whatever TensorFlow calls it.
	 */
	public static StatusCode code(TfException failure) {
		return (failure.code() == StatusCode.FAILED_PRECONDITION || isModelsOwn(failure)) ? StatusCode.INTERNAL
				: failure.code();
	}

	/** Returns what to do about a failure that is the model's own. */
	public static String fix(TfException failure) {
		return failure.problem().contains("Cannot deserialize computation") ? NEWER_JAX_FIX
				: "Export it again for a CPU and for TensorFlow 2.18, with all its variables and tables tracked.";
	}

	/** Tells whether every call will fail like this. */
	public static boolean isModelsOwn(TfException failure) {
		return MODELS_OWN.matcher(failure.problem()).find() && !QUOTES_INPUT.matcher(failure.problem()).find();
	}

}
