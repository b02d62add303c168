package io.tensorflux.spark;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

import io.tensorflux.ConfigurationException;
import io.tensorflux.ModelLoadException;
import io.tensorflux.ModelVersion;
import io.tensorflux.TfContext;
import io.tensorflux.TfException;
import io.tensorflux.UnknownNameException;
import io.tensorflux.internal.support.ModelFolders;
import io.tensorflux.spi.DeclaredSignature;
import io.tensorflux.spi.LoadOptions;
import io.tensorflux.spi.ManagedContext;
import io.tensorflux.tables.internal.AnswerColumn;
import io.tensorflux.tables.internal.ColumnBinding;
import io.tensorflux.tables.internal.TableSignature;

/**
 * One version of a SavedModel, ready to score Datasets in batch and in Structured
 * Streaming. It is read on the driver when it is made, so a later change of its folder
 * does not reach a job. Each executor fetches and loads it once.
 * <p>
 * An instance is immutable. It needs a classic Spark session, not Spark Connect.
 * <p>
 * With {@code spark.task.cpus=1}, each task runs the model on one thread. With more, an
 * executor's tasks share a pool with a thread for each of its cores. An executor keeps
 * the four models that it used last for later jobs.
 */
public final class SparkModel {

	private final ShippedModel model;

	private final Map<String, DeclaredSignature> signatures;

	private final String signature;

	private final Map<String, List<String>> columns;

	private final @Nullable String errorColumn;

	private final boolean missingIsNaN;

	private SparkModel(ShippedModel model, Map<String, DeclaredSignature> signatures, String signature,
			Map<String, List<String>> columns, @Nullable String errorColumn, boolean missingIsNaN) {
		this.model = model;
		this.signatures = signatures;
		this.signature = signature;
		this.columns = columns;
		this.errorColumn = errorColumn;
		this.missingIsNaN = missingIsNaN;
	}

	/**
	 * Takes a SavedModel's folder or archive on the driver, or the highest version in a
	 * folder of versions. The driver does not load TensorFlow.
	 * @throws ModelLoadException if there is no model, or it cannot be read
	 */
	public static SparkModel load(SparkSession spark, Path location) {
		Path version = ModelFolders.latest(location);
		try (TfContext context = TfContext.builder().lazy(true).build()) {
			Map<String, DeclaredSignature> signatures = ManagedContext.of(context)
				.readSignatures(version, LoadOptions.DEFAULTS);
			return new SparkModel(ShippedModel.of(JavaSparkContext.fromSparkContext(spark.sparkContext()), version),
					signatures,
					(signatures.size() == 1) ? signatures.keySet().iterator().next() : ModelVersion.DEFAULT_SIGNATURE,
					Map.of(), null, false);
		}
	}

	/** Returns the number of the version that answers. */
	public long version() {
		return this.model.version();
	}

	/** Scores with that signature, and not {@code serving_default} or the only one. */
	public SparkModel withSignature(String name) {
		return new SparkModel(this.model, this.signatures, name, this.columns, this.errorColumn, this.missingIsNaN);
	}

	/**
	 * Takes an input from those columns, in place of the column with its name. Several
	 * are gathered into a vector. Each may also be a pattern such as {@code pixel*}, or a
	 * range such as {@code jan..dec}.
	 */
	public SparkModel withColumns(String input, String... columns) {
		Map<String, List<String>> all = TableSignature.choose(this.columns, input, columns);
		return new SparkModel(this.model, this.signatures, this.signature, all, this.errorColumn, this.missingIsNaN);
	}

	/**
	 * Gives a bad row null answers and its reason in that column. Without this, a bad row
	 * fails the job.
	 */
	public SparkModel withErrorColumn(String name) {
		return new SparkModel(this.model, this.signatures, this.signature, this.columns, name, this.missingIsNaN);
	}

	/**
	 * Passes a null to a float input as NaN, for a model that was trained to take it so.
	 * Without this, such a row is bad.
	 */
	public SparkModel withMissingAsNaN() {
		return new SparkModel(this.model, this.signatures, this.signature, this.columns, this.errorColumn, true);
	}

	/**
	 * Returns the rows with a further column for each output. Each row gets the answer
	 * that it would get alone. An output whose name a column has already gains
	 * {@code _answer}. The rows' columns keep their metadata, and so a stream its
	 * watermark. An output with several values in a row becomes an array, which is flat
	 * if the signature does not give its rank.
	 * @throws TfException now, before any task runs, if the schema does not fit the
	 * signature
	 */
	public Dataset<Row> score(Dataset<Row> rows) {
		DeclaredSignature declared = this.signatures.get(this.signature);
		if (declared == null) {
			throw new UnknownNameException(
					"The model '" + this.model.name() + "' has no signature '" + this.signature + "'.",
					this.signatures.keySet());
		}
		List<String> names = List.of(rows.columns());
		TableSignature table = new TableSignature(declared.inputs(), declared.outputs(), this.columns);
		ColumnBinding binding = table.bind(names);
		SparkTypes.check(declared.inputs().specs(), binding, rows.schema());
		if (this.errorColumn != null && names.stream().anyMatch(this.errorColumn::equalsIgnoreCase)) {
			throw new ConfigurationException("The rows have a column '" + this.errorColumn + "' already.",
					"Give the error column another name.");
		}
		List<AnswerColumn> answers = table
			.answerColumns(Stream.concat(names.stream(), Stream.ofNullable(this.errorColumn)).toList());
		StructType schema = rows.schema();
		for (AnswerColumn answer : answers) {
			schema = schema.add(answer.name(), SparkTypes.of(answer));
		}
		schema = (this.errorColumn != null) ? schema.add(this.errorColumn, DataTypes.StringType) : schema;
		Dataset<Row> scored = rows.mapPartitions(new PartitionScorer(this.model, this.signature, binding, answers,
				this.errorColumn != null, this.missingIsNaN), Encoders.row(schema));
		return withMetadata(scored, schema.fields());
	}

	/**
	 * An encoder drops the columns' metadata, where Spark also marks the column that has
	 * the watermark. Columns are picked by position, since names may repeat or hold dots.
	 */
	private static Dataset<Row> withMetadata(Dataset<Row> rows, StructField[] fields) {
		return rows.toDF(IntStream.range(0, fields.length).mapToObj(i -> "c" + i).toArray(String[]::new))
			.select(IntStream.range(0, fields.length)
				.mapToObj(i -> new Column("c" + i).as(fields[i].name(), fields[i].metadata()))
				.toArray(Column[]::new));
	}

}
