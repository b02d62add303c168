package io.tensorflux.files;

import java.io.File;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.core.ReduceSum;
import org.tensorflow.op.image.DecodeImage;
import org.tensorflow.op.image.ResizeBilinear;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TString;
import org.tensorflow.types.TUint8;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.TfOperands;
import io.tensorflux.files.ReadOptions.PixelRange;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.spi.ManagedFunction;
import io.tensorflux.support.ModelFolders;

/**
 * The pictures in a folder and below it, in the order of their paths. The only column is
 * {@code file}. A string input gets a picture's bytes, and a numeric one its pixels,
 * decoded and resized by TensorFlow as {@code tf.image.resize} does.
 */
final class PictureTable extends Table {

	private static final Pattern PICTURE = Pattern.compile("(?i).*\\.(png|jpe?g|gif|bmp)");

	private static final long MAX_FILE = 64 << 20;

	private final RowLayout layout;

	private final List<String> files = new ArrayList<>();

	private long pixelBytes;

	private int next;

	PictureTable(OpenedFile folder, ReadOptions options) throws IOException {
		super(folder, options);
		TensorSpec input = options.inputs()
			.only()
			.orElseThrow(() -> new ConfigurationException("The model has the inputs " + options.inputs().specs() + ".",
					"Pictures need a model with one input."));
		if (input.type() != DType.STRING) {
			checkTakesPixels(input);
		}
		List<String> others = new ArrayList<>();
		try (Stream<Path> all = Files.walk(this.file.path, FileVisitOption.FOLLOW_LINKS)) {
			all.filter(Files::isRegularFile)
				.map(this.file.path::relativize)
				.filter(file -> !ModelFolders.isStray(file))
				.map(file -> file.toString().replace(File.separatorChar, '/'))
				.sorted()
				.forEach(name -> (PICTURE.matcher(name).matches() ? this.files : others).add(name));
		}
		if (this.files.isEmpty()) {
			throw new InvalidInputException("The folder has no PNG, JPEG, GIF or BMP files.",
					"To score a file of rows, name that file.");
		}
		if (!others.isEmpty()) {
			this.notes.add("Files that are not PNG, JPEG, GIF or BMP were passed over: " + others.size() + ", such as "
					+ others.get(0) + ".");
		}
		this.layout = RowLayout.forOnlyInput(this, List.of("file"), 0, "file");
	}

	@Override
	@Nullable SourceRow next() {
		if (this.next == this.files.size()) {
			return null;
		}
		String name = this.files.get(this.next++);
		return new SourceRow(this.layout, this.next, new Object[] { name }, null,
				this.file.path.resolve(name).toFile().length() + this.pixelBytes);
	}

	@Override
	Object value(SourceRow row, int column, TensorSpec input) {
		Path file = this.file.path.resolve(String.valueOf(row.cells()[column]));
		try {
			if (Files.size(file) > MAX_FILE) {
				throw new InvalidInputException("The picture has more than " + MAX_FILE + " bytes.", "");
			}
			byte[] bytes = Files.readAllBytes(file);
			return (input.type() == DType.STRING) ? bytes : pixels(bytes, input);
		}
		catch (IOException unreadable) {
			throw new InvalidInputException("The picture cannot be read: " + unreadable + ".", "");
		}
		catch (TfException failure) {
			throw FailureKind.of(failure).isInputsFault() ? new InvalidInputException(failure.problem(), "") : failure;
		}
	}

	@Override
	double fractionRead() {
		return this.next / (double) this.files.size();
	}

	@Override
	List<TypedColumn> columns() {
		return List.of(TypedColumn.text("file"));
	}

	private void checkTakesPixels(TensorSpec input) {
		Shape shape = Rows.rowOf(input).shape();
		if (!(this.options.function() instanceof ManagedFunction) || !(shape.numDimensions() == 2
				|| (shape.numDimensions() == 3 && Set.of(1L, 3L, 4L).contains(shape.get(2))))) {
			throw new ConfigurationException(
					"The input " + input + " takes neither a picture's bytes nor its height, width and channels.",
					"Export the model with its decoding, or score with a @TfFunction that decodes and then applies it.");
		}
		if (this.options.pixelRange() == null && Objects.requireNonNull(input.type()).isFloating()) {
			throw new ConfigurationException(
					"The input " + input + " does not tell which range of pixels it was trained on.",
					"Give it with --pixels=0..1, --pixels=-1..1 or --pixels=0..255, or withPixelRange.");
		}
		this.pixelBytes = (shape.size() >= 0) ? shape.size() * Float.BYTES : MAX_ROW;
	}

	private Tensor pixels(byte[] file, TensorSpec input) {
		Shape shape = Rows.rowOf(input).shape();
		long channels = (shape.numDimensions() == 3) ? shape.get(2) : 1;
		PixelRange range = Objects.requireNonNullElse(this.options.pixelRange(), new PixelRange(0, 255));
		Tensor pixels = ((ManagedFunction) this.options.function()).context().eager(tf -> {
			// TensorFlow decodes a GIF or a BMP only in colour.
			boolean colourOnly = channels == 1 && file.length > 0 && (file[0] == 'G' || file[0] == 'B');
			Operand<TUint8> decoded = tf.image.decodeImage(
					TfOperands.constant(tf, Tensor.ofByteString(file)).asOutput().expect(TString.class), TUint8.class,
					DecodeImage.channels(colourOnly ? 3 : channels).expandAnimations(false));
			Operand<TUint8> batch = tf.expandDims(decoded, tf.constant(0));
			Operand<TFloat32> sized = (shape.get(0) < 0 || shape.get(1) < 0) ? tf.dtypes.cast(batch, TFloat32.class)
					: tf.image.resizeBilinear(batch, tf.array((int) shape.get(0), (int) shape.get(1)),
							ResizeBilinear.halfPixelCenters(true));
			if (colourOnly) {
				sized = tf.reduceSum(tf.math.mul(sized, tf.array(0.2989f, 0.587f, 0.114f)), tf.constant(-1),
						ReduceSum.keepDims(true));
			}
			Operand<TFloat32> scaled = tf.math.add(
					tf.math.mul(sized, tf.constant((range.white() - range.black()) / 255)), tf.constant(range.black()));
			return Objects.requireNonNull(input.type()).isFloating() ? scaled : tf.math.round(scaled);
		}).single().row(0);
		return (shape.numDimensions() == 2) ? pixels.reshape(pixels.dim(0), pixels.dim(1)) : pixels;
	}

}
