package io.tensorflux.files;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.zip.CRC32;

import io.airlift.compress.lz4.Lz4HadoopStreams;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.Uncheck;
import org.apache.parquet.bytes.BytesInput;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.column.page.DataPageV1;
import org.apache.parquet.column.page.DataPageV2;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.column.page.PageReader;
import org.apache.parquet.format.DataPageHeader;
import org.apache.parquet.format.DataPageHeaderV2;
import org.apache.parquet.format.DictionaryPageHeader;
import org.apache.parquet.format.PageHeader;
import org.apache.parquet.format.PageType;
import org.apache.parquet.format.Util;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.brotli.dec.BrotliInputStream;
import org.jspecify.annotations.Nullable;

import io.tensorflux.InvalidInputException;

/**
 * Reads a row group a page at a time. The library's own reader loads a whole group, and
 * pandas and Spark write groups of over 100 MB.
 */
record ParquetPages(FileChannel channel, CodecFactory codecs, Map<ColumnPath, ColumnChunkMetaData> chunks,
		long rows) implements PageReadStore {

	private static final ParquetMetadataConverter CONVERTER = new ParquetMetadataConverter();

	ParquetPages(FileChannel channel, CodecFactory codecs, BlockMetaData group) {
		this(channel, codecs,
				group.getColumns().stream().collect(Collectors.toMap(ColumnChunkMetaData::getPath, chunk -> chunk)),
				group.getRowCount());
	}

	@Override
	public PageReader getPageReader(ColumnDescriptor column) {
		return new Chunk(Objects.requireNonNull(this.chunks.get(ColumnPath.get(column.getPath()))));
	}

	@Override
	public long getRowCount() {
		return this.rows;
	}

	/** The pages of one column. */
	private final class Chunk implements PageReader {

		private final ColumnChunkMetaData chunk;

		private final long end;

		private long position;

		private byte[] body = {};

		Chunk(ColumnChunkMetaData chunk) {
			this.chunk = chunk;
			this.position = chunk.getStartingPos();
			this.end = this.position + chunk.getTotalSize();
		}

		@Override
		public long getTotalValueCount() {
			return this.chunk.getValueCount();
		}

		@Override
		public @Nullable DictionaryPage readDictionaryPage() {
			PageHeader header = Uncheck.get(this::read);
			if (header.getType() != PageType.DICTIONARY_PAGE) {
				this.position = this.chunk.getStartingPos();
				return null;
			}
			DictionaryPageHeader page = header.getDictionary_page_header();
			return new DictionaryPage(unpacked(header, 0), page.getNum_values(),
					CONVERTER.getEncoding(page.getEncoding()));
		}

		@Override
		public @Nullable DataPage readPage() {
			while (this.position < this.end) {
				PageHeader header = Uncheck.get(this::read);
				// Arrow may write a page without values, on which the decoder fails.
				if (header.getType() == PageType.DATA_PAGE && header.getData_page_header().getNum_values() > 0) {
					DataPageHeader page = header.getData_page_header();
					return new DataPageV1(unpacked(header, 0), page.getNum_values(), header.getUncompressed_page_size(),
							null, CONVERTER.getEncoding(page.getRepetition_level_encoding()),
							CONVERTER.getEncoding(page.getDefinition_level_encoding()),
							CONVERTER.getEncoding(page.getEncoding()));
				}
				if (header.getType() == PageType.DATA_PAGE_V2 && header.getData_page_header_v2().getNum_values() > 0) {
					DataPageHeaderV2 page = header.getData_page_header_v2();
					int repetitions = page.getRepetition_levels_byte_length();
					int levels = repetitions + page.getDefinition_levels_byte_length();
					return DataPageV2.uncompressed(page.getNum_rows(), page.getNum_nulls(), page.getNum_values(),
							BytesInput.from(this.body, 0, repetitions),
							BytesInput.from(this.body, repetitions, levels - repetitions),
							CONVERTER.getEncoding(page.getEncoding()),
							(page.isIs_compressed() && levels < this.body.length) ? unpacked(header, levels)
									: BytesInput.from(this.body, levels, this.body.length - levels),
							null);
				}
			}
			return null;
		}

		/** Returns the next page's header, and keeps its body. */
		private PageHeader read() throws IOException {
			InputStream in = Channels.newInputStream(channel().position(this.position));
			PageHeader header = Util.readPageHeader(in);
			String page = "A page of the column " + this.chunk.getPath();
			if (header.getUncompressed_page_size() > Runtime.getRuntime().maxMemory() / 4) {
				throw new InvalidInputException(page + " has " + header.getUncompressed_page_size() + " bytes.",
						"Give Java a heap of four times that.");
			}
			this.body = in.readNBytes(header.getCompressed_page_size());
			this.position = channel().position();
			CRC32 checksum = new CRC32();
			checksum.update(this.body);
			if (this.position > this.end || (header.isSetCrc() && header.getCrc() != (int) checksum.getValue())) {
				throw new IOException(page + " is damaged");
			}
			return header;
		}

		/** Decompresses a page completely, since the columns share one decompressor. */
		private BytesInput unpacked(PageHeader header, int from) {
			int size = header.getUncompressed_page_size() - from;
			BytesInput packed = BytesInput.from(this.body, from, this.body.length - from);
			return BytesInput.from(Uncheck.get(() -> {
				// For the first two, the library would need codecs that Hadoop does not
				// bring.
				InputStream page = switch (this.chunk.getCodec()) {
					case BROTLI -> new BrotliInputStream(packed.toInputStream());
					case LZ4 -> new Lz4HadoopStreams().createInputStream(packed.toInputStream());
					default -> codecs().getDecompressor(this.chunk.getCodec()).decompress(packed, size).toInputStream();
				};
				return IOUtils.readFully(page, size);
			}));
		}

	}

}
