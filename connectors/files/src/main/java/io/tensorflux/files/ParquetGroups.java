package io.tensorflux.files;

import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;

import org.apache.commons.io.output.CountingOutputStream;
import org.apache.parquet.bytes.HeapByteBufferAllocator;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.ColumnWriteStore;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.column.values.ValuesWriter;
import org.apache.parquet.column.values.dictionary.DictionaryValuesWriter.PlainBinaryDictionaryValuesWriter;
import org.apache.parquet.column.values.factory.DefaultV1ValuesWriterFactory;
import org.apache.parquet.compression.CompressionCodecFactory.BytesInputCompressor;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.GroupWriter;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ColumnChunkPageWriteStore;
import org.apache.parquet.hadoop.ParquetFileWriter;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;
import org.jspecify.annotations.Nullable;

/**
 * Writes rows into a Parquet file's row groups. pandas takes a column's categories and
 * their order from its dictionary, which the library's own writer would fill in the order
 * of the rows.
 */
final class ParquetGroups implements Closeable {

	/** A row group waits in memory until it is full. */
	private static final long ROW_GROUP_BYTES = 16 << 20;

	private final CodecFactory codecs = new CodecFactory(new PlainParquetConfiguration(),
			ParquetProperties.DEFAULT_PAGE_SIZE);

	private final MessageType schema;

	private final Map<String, String> notes;

	private final ParquetProperties properties;

	private final ParquetFileWriter file;

	private @Nullable OpenGroup open;

	ParquetGroups(OutputStream out, MessageType schema, ParquetNotes notes) throws IOException {
		this.schema = schema;
		this.notes = notes.describe(schema.getFields());
		this.properties = ParquetProperties.builder()
			.withValuesWriterFactory(new Dictionaries(notes.categories()))
			// By default it checks its size only every hundred rows, however large.
			.withMinRowCountForPageSizeCheck(4)
			.build();
		this.file = new ParquetFileWriter(new StreamFile(out), schema, ParquetFileWriter.Mode.CREATE, ROW_GROUP_BYTES,
				0, null, this.properties);
		this.file.start();
	}

	void write(Group row) throws IOException {
		if (this.open == null) {
			this.open = new OpenGroup();
		}
		new GroupWriter(this.open.consumer, this.schema).write(row);
		this.open.rows++;
		if (this.open.columns.getBufferedSize() >= ROW_GROUP_BYTES) {
			flush();
		}
	}

	@Override
	public void close() throws IOException {
		flush();
		this.file.end(this.notes);
		this.codecs.release();
	}

	private void flush() throws IOException {
		if (this.open != null) {
			this.open.consumer.flush();
			this.file.startBlock(this.open.rows);
			this.open.columns.flush();
			this.open.pages.flushToFileWriter(this.file);
			this.file.endBlock();
			this.open = null;
		}
	}

	private final class OpenGroup {

		final ColumnChunkPageWriteStore pages;

		final ColumnWriteStore columns;

		final RecordConsumer consumer;

		long rows;

		OpenGroup() {
			MessageType schema = ParquetGroups.this.schema;
			ParquetProperties properties = ParquetGroups.this.properties;
			BytesInputCompressor snappy = ParquetGroups.this.codecs.getCompressor(CompressionCodecName.SNAPPY);
			this.pages = new ColumnChunkPageWriteStore(snappy, schema, properties.getAllocator(),
					properties.getColumnIndexTruncateLength());
			this.columns = properties.newColumnWriteStore(schema, this.pages, this.pages);
			this.consumer = new ColumnIOFactory().getColumnIO(schema).getRecordWriter(this.columns);
		}

	}

	/** Starts the dictionary of a column of categories with all of them. */
	private static final class Dictionaries extends DefaultV1ValuesWriterFactory {

		private final Map<String, List<Binary>> categories;

		Dictionaries(Map<String, List<Binary>> categories) {
			this.categories = categories;
		}

		@Override
		@SuppressWarnings("deprecation")
		public ValuesWriter newValuesWriter(ColumnDescriptor column) {
			List<Binary> known = this.categories.getOrDefault(column.getPath()[0], List.of());
			if (known.isEmpty()) {
				return super.newValuesWriter(column);
			}
			ValuesWriter writer = new PlainBinaryDictionaryValuesWriter(Integer.MAX_VALUE, Encoding.PLAIN_DICTIONARY,
					Encoding.PLAIN_DICTIONARY, HeapByteBufferAllocator.getInstance());
			known.forEach(writer::writeBytes);
			// This drops the values, and keeps the dictionary.
			writer.reset();
			return writer;
		}

	}

	/** Parquet never goes back in what it writes, so any stream can be its file. */
	private record StreamFile(OutputStream out) implements OutputFile {

		@Override
		public PositionOutputStream create(long blockSizeHint) {
			CountingOutputStream counted = new CountingOutputStream(this.out);
			return new DelegatingPositionOutputStream(counted) {
				@Override
				public long getPos() {
					return counted.getByteCount();
				}
			};
		}

		@Override
		public PositionOutputStream createOrOverwrite(long blockSizeHint) {
			return create(blockSizeHint);
		}

		@Override
		public boolean supportsBlockSize() {
			return false;
		}

		@Override
		public long defaultBlockSize() {
			return 0;
		}

	}

}
