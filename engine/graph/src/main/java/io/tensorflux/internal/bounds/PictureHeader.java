package io.tensorflux.internal.bounds;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * What a PNG, JPEG, GIF or BMP file says about its size. TensorFlow's decoders go by the
 * first bytes and not by the op's name, and so does this.
 *
 * @param pixels those of one frame
 * @param channels how many the file has
 * @param workingBytes what the decoder holds beside its result
 */
record PictureHeader(double pixels, int channels, double frames, double workingBytes) {

	/** The decoder refuses such a file before it allocates anything. */
	private static final PictureHeader UNREADABLE = new PictureHeader(0, 0, 0, 0);

	static PictureHeader of(ByteBuffer file) {
		try {
			return switch (file.order(ByteOrder.BIG_ENDIAN).getShort(0) & 0xffff) {
				case 0x8950 -> png(file);
				case 0xffd8 -> jpeg(file);
				case 0x4749 -> gif(file.order(ByteOrder.LITTLE_ENDIAN));
				case 0x424d -> bmp(file.order(ByteOrder.LITTLE_ENDIAN));
				default -> UNREADABLE;
			};
		}
		catch (IndexOutOfBoundsException cutOff) {
			return UNREADABLE;
		}
	}

	/** The decoder passes over unknown chunks that come before the header. */
	private static PictureHeader png(ByteBuffer file) {
		long chunk = 8;
		while (file.getInt((int) Math.min(chunk + 4, file.limit())) != 0x49484452) {
			chunk += 12 + Integer.toUnsignedLong(file.getInt((int) chunk));
		}
		int header = (int) chunk + 8;
		int channels = switch (file.get(header + 9)) {
			case 0 -> 1;
			case 4 -> 2;
			case 2, 3 -> 3;
			default -> 4;
		};
		return new PictureHeader(
				(double) Integer.toUnsignedLong(file.getInt(header)) * Integer.toUnsignedLong(file.getInt(header + 4)),
				channels, 1, 0);
	}

	/** Like the decoder, this skips stray bytes between segments. */
	private static PictureHeader jpeg(ByteBuffer file) {
		for (int at = 2;; at++) {
			int marker = file.get(at + 1) & 0xff;
			boolean hasLength = file.get(at) == (byte) 0xff && marker > 1 && marker != 0xff
					&& (marker < 0xd0 || marker > 0xd9);
			if (hasLength && marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc) {
				double pixels = (double) file.getChar(at + 5) * file.getChar(at + 7);
				int components = file.get(at + 9) & 0xff;
				// A progressive file is held whole, even for a crop or a smaller copy.
				return new PictureHeader(pixels, Math.min(3, components), 1,
						((marker & 3) == 2) ? pixels * components : 0);
			}
			if (hasLength) {
				at += 1 + Math.max(2, file.getChar(at + 2));
			}
		}
	}

	/** Every frame is unpacked, even if only the first is wanted. */
	private static PictureHeader gif(ByteBuffer file) {
		double width = file.getChar(6);
		double height = file.getChar(8);
		double frames = 0;
		double unpacked = 0;
		int at = 13 + colourTable(file.get(10));
		while (at + 9 < file.limit() && (file.get(at) == ',' || file.get(at) == '!')) {
			if (file.get(at) == ',') {
				width = Math.max(width, file.getChar(at + 5));
				height = Math.max(height, file.getChar(at + 7));
				unpacked += (double) file.getChar(at + 5) * file.getChar(at + 7);
				frames++;
				at += 9 + colourTable(file.get(at + 9));
			}
			at += 2;
			while (at < file.limit() && file.get(at) != 0) {
				at += 1 + (file.get(at) & 0xff);
			}
			at++;
		}
		return new PictureHeader(width * height, 3, frames, unpacked);
	}

	private static int colourTable(byte flags) {
		return (flags < 0) ? 3 << ((flags & 7) + 1) : 0;
	}

	private static PictureHeader bmp(ByteBuffer file) {
		return new PictureHeader(Math.abs((double) file.getInt(18) * file.getInt(22)),
				Math.max(1, file.getChar(28) / 8), 1, 0);
	}

}
