package io.tensorflux.files;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;

import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

import io.tensorflux.tables.internal.BlockSize;

/**
 * A Parquet file. Each row keeps its stored form too, so that a Parquet output has the
 * very same types.
 */
final class ParquetTable extends Table {

	private @Nullable MessageType schema;

	private @Nullable FileChannel channel;

	private @Nullable CodecFactory codecs;

	private Layout layout = Layout.bad(this, List.of(), "");

	private Iterator<BlockMetaData> groups = Collections.emptyIterator();

	private @Nullable RecordReader<Group> records;

	private String createdBy = "";

	private long total;

	private long leftInGroup;

	private long number;

	ParquetTable(Path path, ReadOptions options) {
		super(path, options);
	}

	@Override
	void start() throws IOException {
		Path file = unzipped();
		ParquetConfiguration configuration = new PlainParquetConfiguration();
		try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file),
				ParquetReadOptions.builder(configuration).build())) {
			this.schema = reader.getFileMetaData().getSchema();
			this.createdBy = reader.getFileMetaData().getCreatedBy();
			this.groups = reader.getRowGroups().iterator();
			this.total = reader.getRecordCount();
		}
		this.layout = requireLayout(schema().getFields().stream().map(Type::getName).toList());
		this.channel = own(FileChannel.open(file));
		this.codecs = new CodecFactory(configuration, 0);
		own(this.codecs::release);
	}

	MessageType schema() {
		return Objects.requireNonNull(this.schema);
	}

	@Override
	@Nullable SourceRow next() {
		while (this.leftInGroup == 0) {
			if (!this.groups.hasNext()) {
				return null;
			}
			BlockMetaData group = this.groups.next();
			this.leftInGroup = group.getRowCount();
			this.records = (this.leftInGroup == 0) ? null
					: new ColumnIOFactory(this.createdBy).getColumnIO(schema())
						.getRecordReader(new ParquetPages(Objects.requireNonNull(this.channel), group,
								Objects.requireNonNull(this.codecs)), new GroupRecordConverter(schema()));
		}
		this.leftInGroup--;
		Group stored = Objects.requireNonNull(this.records).read();
		@Nullable Object[] cells = new Object[schema().getFieldCount()];
		long bytes = 0;
		for (int field = 0; field < cells.length; field++) {
			cells[field] = ParquetValues.field(stored, field);
			bytes += BlockSize.bytesOf(cells[field]);
		}
		// The stored form takes several times the memory of the cells.
		return new SourceRow(this.layout, ++this.number, cells, stored, 4 * bytes);
	}

	@Override
	double fractionRead() {
		return this.number / (double) Math.max(1, this.total);
	}

	@Override
	List<Column> columns() {
		return this.layout.names.stream().map(Column::text).toList();
	}

	/**
	 * Parquet is read from its end, so a zipped file is unpacked first. pandas also names
	 * a file .gzip when only its pages are.
	 */
	private Path unzipped() throws IOException {
		try (InputStream start = Files.newInputStream(this.path)) {
			if (!Format.isGzipped(this.path) || start.read() == 'P') {
				return this.path;
			}
		}
		Path copy = Files.createTempFile("tensorflux-", ".parquet");
		own(() -> Files.deleteIfExists(copy));
		try (InputStreams zipped = new InputStreams(this.path); OutputStream out = Files.newOutputStream(copy)) {
			zipped.bytes().transferTo(out);
		}
		return copy;
	}

}
