package io.tensorflux.files;

import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;

import org.jspecify.annotations.Nullable;
import org.tensorflow.Operand;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.op.core.ReduceSum;
import org.tensorflow.op.image.ResizeBilinear;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TUint8;

import io.tensorflux.ConfigurationException;
import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TensorSpec;
import io.tensorflux.TfException;
import io.tensorflux.files.ReadOptions.PixelRange;
import io.tensorflux.serving.spi.batch.Rows;
import io.tensorflux.serving.spi.failure.FailureKind;
import io.tensorflux.spi.ManagedFunction;

/**
 * Pictures, each of which is a row. The only column is {@code file}. A string input gets
 * a picture's bytes, and a numeric one its pixels, upright and resized as
 * {@code tf.image.resize} does.
 */
final class PictureTable extends Table {

	private static final Pattern PICTURE = Pattern.compile("(?i).*\\.(png|jpe?g|gif|bmp)");

	private static final int MAX_FILE = 64 << 20;

	private final RowLayout layout;

	private final List<Part> files;

	private long pixelBytes;

	private int next;

	PictureTable(List<Part> files, ReadOptions options) {
		super(new OpenedFile(files.get(0)), options);
		this.files = files;
		TensorSpec input = options.inputs()
			.only()
			.orElseThrow(() -> new ConfigurationException("The model has the inputs " + options.inputs().specs() + ".",
					"Pictures need a model with one input."));
		if (input.type() != DType.STRING) {
			checkTakesPixels(input);
		}
		this.layout = RowLayout.forOnlyInput(this, List.of("file"), 0, "file");
	}

	static boolean isPicture(Part part) {
		return PICTURE.matcher(part.name()).matches();
	}

	@Override
	@Nullable SourceRow next() throws IOException {
		if (this.next == this.files.size()) {
			return null;
		}
		Part picture = this.files.get(this.next++);
		String problem = isPicture(picture) ? "The picture has more than " + MAX_FILE + " bytes."
				: "It is no PNG, JPEG, GIF or BMP file.";
		Object[] cells = { picture.below() };
		if (isPicture(picture) && picture.size() <= MAX_FILE) {
			if (picture.file() != null) {
				// A download that fails is no fault of the picture's.
				picture.file().get();
			}
			try (InputStream in = picture.stream().get()) {
				byte[] bytes = in.readNBytes(MAX_FILE);
				return new SourceRow(this.layout, this.next, cells, bytes, bytes.length + this.pixelBytes);
			}
			catch (IOException unreadable) {
				problem = "The picture cannot be read: " + unreadable + ".";
			}
		}
		return new SourceRow(RowLayout.bad(this, this.layout.names(), problem), this.next, cells, null, 0);
	}

	@Override
	Object value(SourceRow row, int column, TensorSpec input) {
		byte[] bytes = (byte[]) Objects.requireNonNull(row.original());
		try {
			return (input.type() == DType.STRING) ? bytes : pixels(new Picture(bytes), input);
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

	private Tensor pixels(Picture picture, TensorSpec input) {
		Shape shape = Rows.rowOf(input).shape();
		long channels = (shape.numDimensions() == 3) ? shape.get(2) : 1;
		PixelRange range = Objects.requireNonNullElse(this.options.pixelRange(), new PixelRange(0, 255));
		Tensor pixels = ((ManagedFunction) this.options.function()).context().eager(tf -> {
			Operand<TUint8> batch = tf.expandDims(picture.decode(tf, channels), tf.constant(0));
			Operand<TFloat32> sized = (shape.get(0) < 0 || shape.get(1) < 0) ? tf.dtypes.cast(batch, TFloat32.class)
					: tf.image.resizeBilinear(batch, tf.array((int) shape.get(0), (int) shape.get(1)),
							ResizeBilinear.halfPixelCenters(true));
			if (channels == 1 && picture.isOnlyInColour()) {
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
