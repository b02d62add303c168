package io.tensorflux.files;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

import org.apache.commons.io.function.Uncheck;
import org.apache.parquet.ParquetReadOptions;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Dictionary;
import org.apache.parquet.column.page.DictionaryPage;
import org.apache.parquet.conf.ParquetConfiguration;
import org.apache.parquet.conf.PlainParquetConfiguration;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.CodecFactory;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.MessageColumnIO;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

import io.tensorflux.tables.internal.TableRow;

/** A Parquet file. Rows keep their stored form, which a Parquet output copies. */
final class ParquetTable extends Table {

	final MessageType schema;

	final ParquetNotes typeNotes;

	private final FileChannel channel;

	private final CodecFactory codecs;

	private final RowLayout layout;

	private final Iterator<BlockMetaData> groups;

	private final MessageColumnIO columnIo;

	private final long total;

	private @Nullable RecordReader<Group> records;

	private long leftInGroup;

	private long number;

	ParquetTable(OpenedFile file, ReadOptions options) throws IOException {
		super(file, options);
		Path unzipped = file.unpacked();
		ParquetConfiguration configuration = new PlainParquetConfiguration();
		this.channel = file.own(FileChannel.open(unzipped));
		this.codecs = new CodecFactory(configuration, 0);
		file.own(this.codecs::release);
		try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(unzipped),
				ParquetReadOptions.builder(configuration).build())) {
			this.schema = reader.getFileMetaData().getSchema();
			this.columnIo = new ColumnIOFactory(reader.getFileMetaData().getCreatedBy()).getColumnIO(this.schema);
			this.groups = reader.getRowGroups().stream().filter(group -> group.getRowCount() > 0).iterator();
			this.total = reader.getRecordCount();
			this.typeNotes = ParquetNotes.of(reader.getFileMetaData().getKeyValueMetaData(),
					column -> dictionary(column, reader.getRowGroups()));
		}
		this.layout = RowLayout.of(this, this.schema.getFields().stream().map(Type::getName).toList());
	}

	@Override
	@Nullable SourceRow next() {
		if (this.leftInGroup == 0) {
			if (!this.groups.hasNext()) {
				return null;
			}
			BlockMetaData group = this.groups.next();
			this.leftInGroup = group.getRowCount();
			this.records = this.columnIo.getRecordReader(new ParquetPages(this.channel, this.codecs, group),
					new GroupRecordConverter(this.schema));
		}
		this.leftInGroup--;
		Group stored = Objects.requireNonNull(this.records).read();
		@Nullable Object[] cells = new Object[this.schema.getFieldCount()];
		long bytes = 0;
		for (int field = 0; field < cells.length; field++) {
			cells[field] = ParquetValues.field(stored, field);
			bytes += TableRow.bytesOf(cells[field]);
		}
		// The stored form takes several times the memory of the cells.
		return new SourceRow(this.layout, ++this.number, cells, stored, 4 * bytes);
	}

	@Override
	double fractionRead() {
		return this.number / (double) Math.max(1, this.total);
	}

	@Override
	List<TypedColumn> columns() {
		return this.schema.getFields().stream().map(TypedColumn::stored).toList();
	}

	@Override
	ParquetNotes typeNotes(List<TypedColumn> written) {
		// They would misdescribe a column whose type another part has changed.
		Set<Type> kept = written.stream().map(column -> column.optional().stored()).collect(Collectors.toSet());
		return columns().stream().allMatch(column -> kept.contains(column.optional().stored())) ? this.typeNotes
				: ParquetNotes.NONE;
	}

	/** Arrow writes all of a column's categories into each group, and others none. */
	private List<Binary> dictionary(String name, List<BlockMetaData> groups) {
		if (this.total == 0 || !this.schema.containsPath(new String[] { name })) {
			return List.of();
		}
		ColumnDescriptor column = this.schema.getColumnDescription(new String[] { name });
		BlockMetaData first = groups.stream().filter(group -> group.getRowCount() > 0).findFirst().orElseThrow();
		DictionaryPage page = new ParquetPages(this.channel, this.codecs, first).getPageReader(column)
			.readDictionaryPage();
		if (page == null || column.getPrimitiveType().getPrimitiveTypeName() != PrimitiveTypeName.BINARY) {
			return List.of();
		}
		Dictionary values = Uncheck.get(() -> page.getEncoding().initDictionary(column, page));
		return IntStream.rangeClosed(0, values.getMaxId()).mapToObj(values::decodeToBinary).toList();
	}

}
