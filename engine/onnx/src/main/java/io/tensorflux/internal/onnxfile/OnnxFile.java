package io.tensorflux.internal.onnxfile;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiFunction;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.UnsafeByteOperations;
import org.apache.commons.lang3.math.NumberUtils;

import io.tensorflux.DType;
import io.tensorflux.StatusCode;
import io.tensorflux.TfException;
import io.tensorflux.internal.onnx.proto.OnnxConstant;
import io.tensorflux.internal.onnx.proto.OnnxModel;
import io.tensorflux.internal.support.ErrorText;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.internal.support.NaNs;

/** Reads an ONNX file, and finds the files that hold its external data. */
record OnnxFile(Path path) {

	private static final String LFS_POINTER = "version https://git-lfs";

	private static final int BLOCK_BYTES = 1 << 16;

	private static final String COPY_AGAIN = "Check that the whole folder was copied.";

	/** Returns the model, in which each call of a local function is spelt out. */
	OnnxModel read() {
		refuseLfsPointer(this.path);
		try (InputStream in = Files.newInputStream(this.path)) {
			OnnxModel model = OnnxModel.parseFrom(in);
			// The opsets follow the graph, so a file that is cut short lacks them.
			if (!model.hasGraph() || model.getOpsetImportCount() == 0) {
				throw new InvalidProtocolBufferException("it holds no graph, or names no opset");
			}
			return LocalFunctions.inline(model);
		}
		catch (InvalidProtocolBufferException malformed) {
			throw new TfException(StatusCode.DATA_LOSS, "Its %s is damaged or cut short: %s"
				.formatted(ModelFolders.name(this.path), malformed.getMessage()), COPY_AGAIN);
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(this.path, failure);
		}
		catch (OutOfMemoryError full) {
			throw new TfException(StatusCode.RESOURCE_EXHAUSTED,
					"Its " + ModelFolders.name(this.path) + " does not fit into the heap.",
					"Raise the heap to twice its size, or export the weights as external data, which stay off the heap.");
		}
	}

	/**
	 * Returns the size of the file and of its external data, and throws if some are
	 * missing.
	 */
	long bytes(OnnxModel model) {
		return this.path.toFile().length() + dataFiles(model).stream().mapToLong(file -> file.toFile().length()).sum();
	}

	/**
	 * Writes an edited model into an empty folder. The external data are copied, because
	 * ONNX Runtime maps them, and would crash if the user's files were cut short
	 * meanwhile.
	 */
	Path write(OnnxModel model, Path folder) throws IOException {
		List<Path> files = dataFiles(model);
		for (Path file : files) {
			Files.copy(file, folder.resolve(files.indexOf(file) + ".data"));
		}
		Path target = folder.resolve(ModelFolders.ONNX_FILE);
		try (OutputStream out = Files.newOutputStream(target)) {
			editExternal(model,
					(constant, data) -> constant.toBuilder()
						.clearExternalData()
						.addExternalData(place("location", files.indexOf(data.file) + ".data"))
						.addExternalData(place("offset", Long.toString(data.offset)))
						.addExternalData(place("length", Long.toString(data.length)))
						.build())
				.writeTo(out);
		}
		return target;
	}

	/** Returns an edited model with its external data inside it. */
	byte[] whole(OnnxModel model) {
		return editExternal(model, this::withData).toByteArray();
	}

	/** Takes small external constants into the model, since they may be axes or sizes. */
	OnnxModel withSmallData(OnnxModel model) {
		return editExternal(model, (constant, data) -> (data.length <= OnnxMessages.MAX_SMALL_SIZE * Long.BYTES)
				? withData(constant, data) : constant);
	}

	/** Reads external data in blocks, since they may be larger than the heap. */
	boolean holdsNaN(OnnxConstant constant) {
		DType type = OnnxMessages.type(constant.getDataType());
		if (type == null || !type.isFloating()) {
			return false;
		}
		if (constant.getDataLocation() != 1) {
			return NaNs.in(constant.getRawData().asReadOnlyByteBuffer(), type)
					|| constant.getFloatDataList().contains(Float.NaN)
					|| constant.getDoubleDataList().contains(Double.NaN)
					|| constant.getInt32DataList().stream().anyMatch(bits -> NaNs.isHalf(bits, type));
		}
		ExternalData data = locate(constant);
		try (InputStream in = Files.newInputStream(data.file)) {
			in.skipNBytes(data.offset);
			byte[] block = new byte[BLOCK_BYTES];
			for (long left = data.length; left > 0; left -= BLOCK_BYTES) {
				int read = in.readNBytes(block, 0, (int) Math.min(left, BLOCK_BYTES));
				if (NaNs.in(ByteBuffer.wrap(block, 0, read), type)) {
					return true;
				}
			}
			return false;
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(data.file, failure);
		}
	}

	private OnnxConstant withData(OnnxConstant constant, ExternalData data) {
		try (InputStream in = Files.newInputStream(data.file)) {
			in.skipNBytes(data.offset);
			return constant.toBuilder()
				.clearExternalData()
				.clearDataLocation()
				.setRawData(UnsafeByteOperations.unsafeWrap(in.readNBytes(Math.toIntExact(data.length))))
				.build();
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(data.file, failure);
		}
	}

	private List<Path> dataFiles(OnnxModel model) {
		Set<Path> files = new LinkedHashSet<>();
		editExternal(model, (constant, data) -> {
			files.add(data.file);
			return constant;
		});
		return List.copyOf(files);
	}

	private OnnxModel editExternal(OnnxModel model, BiFunction<OnnxConstant, ExternalData, OnnxConstant> edit) {
		return OnnxMessages.replace(model, OnnxConstant.class,
				constant -> (constant.getDataLocation() == 1) ? edit.apply(constant, locate(constant)) : constant);
	}

	private ExternalData locate(OnnxConstant constant) {
		Map<String, String> place = new HashMap<>();
		constant.getExternalDataList().forEach(entry -> place.put(entry.getKey(), entry.getValue()));
		String location = place.getOrDefault("location", "");
		Path file = inside(location);
		refuseLfsPointer(file);
		long size = file.toFile().length();
		DType type = OnnxMessages.type(constant.getDataType());
		long offset = NumberUtils.toLong(place.getOrDefault("offset", "0"), -1);
		long length = NumberUtils.toLong(place.get("length"),
				(type != null) ? OnnxMessages.size(constant) * type.byteSize() : size - offset);
		if (offset < 0 || length < 0 || length > size - offset) {
			throw new TfException(StatusCode.DATA_LOSS, "Its external data %s are cut short: they lack the weight '%s'."
				.formatted(ErrorText.shorten(location), constant.getName()), COPY_AGAIN);
		}
		return new ExternalData(file, offset, length);
	}

	/**
	 * A link may also lead to where the model's own link does, as in Hugging Face's
	 * cache.
	 */
	private Path inside(String location) {
		Path folder = this.path.toAbsolutePath().resolveSibling("").normalize();
		String subject = "Its external data " + ErrorText.shorten(location);
		try {
			Path file = folder.resolve(location).normalize();
			if (file.startsWith(folder) && !Files.isRegularFile(file)) {
				throw new TfException(StatusCode.DATA_LOSS, subject + " are missing.",
						"Copy them into the folder of the ONNX file.");
			}
			if (!file.startsWith(folder) || !(file.toRealPath().startsWith(folder.toRealPath())
					|| file.toRealPath().startsWith(this.path.toRealPath().resolveSibling("")))) {
				throw new TfException(StatusCode.INVALID_ARGUMENT, subject + " lie outside its folder.",
						"Save them beside the ONNX file, under a relative name.");
			}
			return file;
		}
		catch (IOException | InvalidPathException failure) {
			throw ModelFolders.unreadable(folder, failure);
		}
	}

	private static void refuseLfsPointer(Path file) {
		try (InputStream in = Files.newInputStream(file)) {
			if (new String(in.readNBytes(LFS_POINTER.length()), StandardCharsets.UTF_8).equals(LFS_POINTER)) {
				throw new TfException(StatusCode.DATA_LOSS,
						"Its " + ModelFolders.name(file) + " is only a Git LFS pointer.",
						"Fetch the real file with git lfs pull.");
			}
		}
		catch (IOException failure) {
			throw ModelFolders.unreadable(file, failure);
		}
	}

	private static OnnxConstant.Place place(String key, String value) {
		return OnnxConstant.Place.newBuilder().setKey(key).setValue(value).build();
	}

	private record ExternalData(Path file, long offset, long length) {
	}

}
