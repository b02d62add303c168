package io.tensorflux.files;

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.Set;

import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import javax.imageio.stream.MemoryCacheImageInputStream;

import com.drew.imaging.ImageProcessingException;
import com.drew.imaging.jpeg.JpegMetadataReader;
import com.drew.imaging.png.PngChunk;
import com.drew.imaging.png.PngChunkReader;
import com.drew.imaging.png.PngChunkType;
import com.drew.lang.ByteArrayReader;
import com.drew.lang.SequentialByteArrayReader;
import com.drew.metadata.Directory;
import com.drew.metadata.Metadata;
import com.drew.metadata.exif.ExifDirectoryBase;
import com.drew.metadata.exif.ExifIFD0Directory;
import com.drew.metadata.exif.ExifReader;
import com.drew.metadata.jpeg.JpegDirectory;
import com.drew.metadata.jpeg.JpegReader;
import org.tensorflow.Operand;
import org.tensorflow.op.Ops;
import org.tensorflow.op.image.DecodeImage;
import org.tensorflow.types.TString;
import org.tensorflow.types.TUint8;

import io.tensorflux.DType;
import io.tensorflux.InvalidInputException;
import io.tensorflux.Tensor;
import io.tensorflux.TfOperands;

/** Decodes a picture as a viewer shows it. */
final class Picture {

	/** The most pixels of a picture that is decoded on the heap. */
	private static final long MAX_PIXELS = 32 << 20;

	/** Where a PNG says what kind of pixels it has. From four on, they have an alpha. */
	private static final int PNG_COLOUR_TYPE = 25;

	private final byte[] file;

	private final Metadata metadata = new Metadata();

	private boolean hasAlpha;

	Picture(byte[] file) {
		this.file = file;
		try {
			if (startsWith(0xff)) {
				JpegMetadataReader.process(this.metadata, new ByteArrayInputStream(file),
						List.of(new JpegReader(), new ExifReader()));
			}
			else if (startsWith(0x89)) {
				readPngChunks();
			}
		}
		catch (IOException | ImageProcessingException | RuntimeException damaged) {
			// As in viewers, a picture with damaged metadata stays as it is stored.
		}
	}

	/** Tells whether {@link #decode} gives three channels where one is asked for. */
	boolean isOnlyInColour() {
		return startsWith('G') || startsWith('B')
				|| tag(JpegDirectory.class, JpegDirectory.TAG_NUMBER_OF_COMPONENTS) == 4;
	}

	/** Returns its height, width and channels, upright. */
	Operand<TUint8> decode(Ops tf, long channels) {
		if (startsWith('G') || startsWith('B')) {
			return TfOperands.constant(tf, decodeInJava((channels == 4) ? 4 : 3)).asOutput().expect(TUint8.class);
		}
		// TensorFlow gives a JPEG no alpha, and some opaque PNGs a wrong one.
		boolean lacksAlpha = channels == 4 && !this.hasAlpha;
		Operand<TUint8> pixels = tf.image.decodeImage(
				TfOperands.constant(tf, Tensor.ofByteString(this.file)).asOutput().expect(TString.class), TUint8.class,
				DecodeImage.channels((lacksAlpha || isOnlyInColour()) ? 3 : channels).expandAnimations(false));
		if (lacksAlpha) {
			pixels = tf.pad(pixels, tf.constant(new int[][] { { 0, 0 }, { 0, 0 }, { 0, 1 } }),
					tf.constant((byte) 0xff));
		}
		// EXIF numbers the four ways to mirror, and then the same after a transposition.
		int orientation = tag(ExifIFD0Directory.class, ExifDirectoryBase.TAG_ORIENTATION);
		if (orientation >= 5 && orientation <= 8) {
			pixels = tf.linalg.transpose(pixels, tf.array(1, 0, 2));
		}
		return switch (orientation) {
			case 2, 6 -> tf.reverse(pixels, tf.array(1));
			case 3, 7 -> tf.reverse(pixels, tf.array(0, 1));
			case 4, 8 -> tf.reverse(pixels, tf.array(0));
			default -> pixels;
		};
	}

	/** TensorFlow ignores a BMP's palette and masks, and has no alpha for a GIF. */
	private Tensor decodeInJava(int channels) {
		ImageReader reader = ImageIO.getImageReadersByFormatName(startsWith('G') ? "gif" : "bmp").next();
		try (ImageInputStream in = new MemoryCacheImageInputStream(new ByteArrayInputStream(this.file))) {
			reader.setInput(in);
			int width = reader.getWidth(0);
			int height = reader.getHeight(0);
			if ((long) width * height > MAX_PIXELS) {
				throw new IOException("it has more than " + MAX_PIXELS + " pixels");
			}
			BufferedImage picture = reader.read(0);
			// Java would brighten a grey picture, which it takes to be linear.
			boolean isGrey = picture.getType() == BufferedImage.TYPE_BYTE_GRAY;
			ByteBuffer pixels = ByteBuffer.allocate(width * height * channels);
			for (int y = 0; y < height; y++) {
				for (int x = 0; x < width; x++) {
					int argb = isGrey ? 0xff000000 | (0x010101 * picture.getRaster().getSample(x, y, 0))
							: picture.getRGB(x, y);
					pixels.put((byte) (argb >> 16)).put((byte) (argb >> 8)).put((byte) argb);
					if (channels == 4) {
						pixels.put((byte) (argb >> 24));
					}
				}
			}
			return Tensor.of(DType.UINT8, pixels.flip(), height, width, channels);
		}
		catch (IOException | RuntimeException broken) {
			throw new InvalidInputException("The picture cannot be decoded: " + broken + ".", "");
		}
		finally {
			reader.dispose();
		}
	}

	private void readPngChunks() throws IOException, ImageProcessingException {
		this.hasAlpha = this.file[PNG_COLOUR_TYPE] >= 4;
		for (PngChunk chunk : new PngChunkReader().extract(new SequentialByteArrayReader(this.file),
				Set.of(PngChunkType.eXIf, PngChunkType.tRNS))) {
			if (chunk.getType().equals(PngChunkType.tRNS)) {
				this.hasAlpha = true;
			}
			else {
				new ExifReader().extract(new ByteArrayReader(chunk.getBytes()), this.metadata);
			}
		}
	}

	private boolean startsWith(int first) {
		return this.file.length > 0 && this.file[0] == (byte) first;
	}

	/** Returns a number of the metadata, or else zero. */
	private int tag(Class<? extends Directory> directory, int tag) {
		return Optional.ofNullable(this.metadata.getFirstDirectoryOfType(directory))
			.map(found -> found.getInteger(tag))
			.orElse(0);
	}

}
