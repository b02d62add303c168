package io.tensorflux.files;

import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Locale;
import java.util.zip.GZIPOutputStream;
import java.util.zip.InflaterInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

import com.github.luben.zstd.ZstdOutputStream;
import io.airlift.compress.lz4.Lz4HadoopStreams;
import io.airlift.compress.snappy.SnappyHadoopStreams;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorOutputStream;
import org.apache.commons.compress.compressors.deflate.DeflateCompressorInputStream;
import org.apache.commons.compress.compressors.gzip.GzipCompressorInputStream;
import org.apache.commons.compress.compressors.lz4.FramedLZ4CompressorInputStream;
import org.apache.commons.compress.compressors.xz.XZCompressorInputStream;
import org.apache.commons.compress.compressors.zstandard.ZstdCompressorInputStream;
import org.apache.commons.compress.compressors.zstandard.ZstdUtils;
import org.apache.commons.io.FilenameUtils;
import org.apache.commons.lang3.StringUtils;
import org.tukaani.xz.LZMA2Options;
import org.tukaani.xz.XZOutputStream;

import io.tensorflux.ConfigurationException;

/** Unpacks and packs whole files. */
final class Compression {

	static final String ENDING = "(?:\\.(?:gz|gzip|bz2|zst|zstd|xz|zip|deflate|zlib|zz|lz4|snappy))";

	static final int BUFFER = 1 << 16;

	private static final int SIGNATURE = 12;

	private Compression() {
	}

	/**
	 * Returns the unpacked bytes, or the stream itself if it is not packed. A signature
	 * counts before the name, since TensorFlow packs records without an ending, and
	 * pandas gives one to Parquet whose pages alone are packed.
	 */
	static InputStream unpack(BufferedInputStream in, String name, FileFormat format) throws IOException {
		in.mark(SIGNATURE);
		byte[] start = in.readNBytes(SIGNATURE);
		in.reset();
		int length = start.length;
		if (length == 0 || (format == FileFormat.TFRECORD && TfRecordTable.isHeader(start))
				|| (format == FileFormat.PARQUET && start[0] == 'P')) {
			return in;
		}
		if (GzipCompressorInputStream.matches(start, length)) {
			return GzipCompressorInputStream.builder().setInputStream(in).setDecompressConcatenated(true).get();
		}
		if (BZip2CompressorInputStream.matches(start, length)) {
			return new BZip2CompressorInputStream(in, true);
		}
		if (ZstdUtils.matches(start, length)) {
			return new ZstdCompressorInputStream(in);
		}
		if (XZCompressorInputStream.matches(start, length)) {
			return XZCompressorInputStream.builder().setInputStream(in).setDecompressConcatenated(true).get();
		}
		if (FramedLZ4CompressorInputStream.matches(start, length)) {
			return new FramedLZ4CompressorInputStream(in, true);
		}
		// Hadoop's blocks have no signature, and that of zlib could be the start of a
		// text.
		return switch (ending(name)) {
			case "snappy" -> new SnappyHadoopStreams().createInputStream(in);
			case "lz4" -> new Lz4HadoopStreams().createInputStream(in);
			case "deflate", "zlib", "zz" -> new InflaterInputStream(in);
			default -> (format == FileFormat.TFRECORD && DeflateCompressorInputStream.matches(start, length))
					? new InflaterInputStream(in) : in;
		};
	}

	/** Packs as the name tells. */
	static OutputStream pack(OutputStream out, String name) throws IOException {
		return switch (ending(name)) {
			case "gz", "gzip" -> new GZIPOutputStream(out, BUFFER);
			case "bz2" -> new BZip2CompressorOutputStream(out);
			case "zst", "zstd" -> new ZstdOutputStream(out).setChecksum(true);
			case "xz" -> new XZOutputStream(out, new LZMA2Options(1));
			case "zip" -> {
				ZipOutputStream zip = new ZipOutputStream(out);
				zip.putNextEntry(new ZipEntry(FilenameUtils.getBaseName(name)));
				yield zip;
			}
			case "deflate", "zlib", "zz", "lz4", "snappy" -> throw new ConfigurationException(
					"The compression of " + name + " is only read.", "Write .gz, .bz2, .zst, .xz or .zip.");
			default -> out;
		};
	}

	static String ending(String name) {
		return StringUtils.substringAfterLast(name, '.').toLowerCase(Locale.ROOT);
	}

}
