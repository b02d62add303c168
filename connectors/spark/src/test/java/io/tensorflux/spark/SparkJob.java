package io.tensorflux.spark;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

import org.apache.spark.api.java.function.MapFunction;
import org.apache.spark.ml.linalg.DenseVector;
import org.apache.spark.ml.linalg.SQLDataTypes;
import org.apache.spark.ml.linalg.SparseVector;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.StructType;

/** The application that {@link SparkIT} submits. It prints what the test checks. */
public final class SparkJob {

	private static final int COPIES = 500;

	private SparkJob() {
	}

	public static void main(String[] args) throws Exception {
		Path testdata = Path.of(args[0]);
		Path scratch = Path.of(args[1]);
		try (SparkSession spark = SparkSession.builder().getOrCreate()) {
			Path models = scratch.resolve("models");
			Dataset<Row> payments = spark.read().parquet(testdata.resolve("tables/pages.parquet").toString());

			SparkModel risk = SparkModel.load(spark, models.resolve("payment_risk"));
			Dataset<Row> scored = risk.score(payments);

			Files.move(models, scratch.resolve("gone"));
			print("batch", probabilities(scored));
			print("columns", scored.schema().simpleString());
			print("refused",
					refusal(() -> risk.score(payments.withColumn("amount", functions.col("amount").cast("string")))));
			print("missing", refusal(() -> risk.score(payments.drop("online"))));
			Dataset<Row> withGap = payments.withColumn("cost", functions.expr("if(id = '001', null, amount)"))
				.drop("amount");
			print("kept",
					risk.withColumns("amount", "cost")
						.withErrorColumn("error")
						.score(withGap)
						.where("error is not null")
						.select("id", "probability", "error")
						.collectAsList());
			print("failed", refusal(() -> risk.withColumns("amount", "cost").score(withGap).collectAsList())
				.contains("withErrorColumn"));
			print("alone",
					SparkModel.load(spark, testdata.resolve("graphs/idioms"))
						.withSignature("mixed_centred")
						.score(spark.range(100).selectExpr("array(id, id * id) as x"))
						.selectExpr("to_json(y)")
						.distinct()
						.collectAsList());

			StreamingQuery stream = risk
				.score(spark.readStream()
					.schema(payments.schema())
					.option("pathGlobFilter", "pages.parquet")
					.parquet(testdata.resolve("tables").toString()))
				.writeStream()
				.format("memory")
				.queryName("streamed")
				.trigger(Trigger.AvailableNow())
				.start();
			stream.awaitTermination();
			print("stream", probabilities(spark.table("streamed")));

			Dataset<Row> many = risk.score(payments.crossJoin(spark.range(COPIES).toDF("copy")).repartition(8));
			Dataset<Row> survived = many.map(killingOneExecutor(scratch.resolve("killed").toString()),
					Encoders.row(many.schema()));
			print("survived",
					probabilities(survived.groupBy("id")
						.agg(functions.avg("probability").as("probability"), functions.count("*").as("rows"))
						.where("rows = " + COPIES)));

			columns(spark, testdata, scratch);
			print("outcomes", outcomes(spark, testdata));
			print("declared",
					SparkModel.load(spark, testdata.resolve("values/float32"))
						.withMissingAsNaN()
						.score(spark.sql("select double(null) as x"))
						.collectAsList());
		}
	}

	/** Tries a watermark, other metadata and ML vectors. */
	static void columns(SparkSession spark, Path testdata, Path scratch) throws Exception {
		SparkModel same = SparkModel.load(spark, testdata.resolve("values/float32"));
		Path events = Files.createDirectory(scratch.resolve("events"));
		Files.writeString(events.resolve("events.csv"), "1,1\n2,2\n11,4\n60,8\n");
		same.score(spark.readStream()
			.schema("second long, x float")
			.csv(events.toString())
			.withColumn("time", functions.expr("timestamp_seconds(second)"))
			.withWatermark("time", "5 seconds"))
			.groupBy(functions.window(functions.col("time"), "10 seconds"))
			.agg(functions.sum("y").as("total"))
			.writeStream()
			.outputMode("append")
			.format("memory")
			.queryName("windows")
			.trigger(Trigger.AvailableNow())
			.start()
			.awaitTermination();
		print("windows", spark.table("windows").select("total").orderBy("total").collectAsList());

		Dataset<Row> noted = spark.sql("select 1 as x, 2 as `a.b`, 3 as twin, 4 as twin")
			.select(functions.col("*"), functions.lit(5).as("noted", Metadata.fromJson("{\"comment\":\"kept\"}")));
		Dataset<Row> scored = same.score(noted);
		print("metadata",
				List.of(scored.columns()) + " " + scored.schema().apply("noted").metadata() + " " + scored.first());

		SparkModel echo = SparkModel.load(spark, testdata.resolve("models/echo_f32"));
		Dataset<Row> vectors = spark
			.createDataFrame(List.of(RowFactory.create(new DenseVector(new double[] { 1, 2, 3 })),
					RowFactory.create(new SparseVector(3, new int[] { 1 }, new double[] { 5 })),
					RowFactory.create(new SparseVector(2, new int[0], new double[0])),
					RowFactory.create((Object) null)), new StructType().add("x", SQLDataTypes.VectorType()));
		print("vectors",
				echo.withErrorColumn("error")
					.score(vectors)
					.select(functions.col("x"), functions.to_json(functions.col("y")))
					.collectAsList());
		print("huge",
				SparkModel.load(spark, testdata.resolve("models/two_in_two_out"))
					.withErrorColumn("error")
					.score(spark.createDataFrame(
							List.of(RowFactory.create(new SparseVector(1 << 30, new int[0], new double[0]), 1)),
							new StructType().add("a", SQLDataTypes.VectorType()).add("b", "int")))
					.first()
					.getAs("error"));
	}

	/**
	 * Scores the values that every front end is tested on, each in the type that Spark
	 * would read it as, and returns how many lines were tried and those with another
	 * outcome.
	 */
	private static String outcomes(SparkSession spark, Path testdata) {
		Dataset<Row> table = spark.read()
			.option("header", true)
			.csv(testdata.resolve("values.csv").toString())
			.selectExpr("*",
					"case when try_cast(value as long) is not null then 'long' when value rlike '^[0-9]{1,38}$' then 'decimal(38)' else 'double' end as held")
			// No column can hold a number that is too large for a double.
			.where("value like '%Infinity' or abs(double(value)) != double('Infinity')")
			.cache();
		List<String> wrong = new ArrayList<>();
		int tried = 0;
		for (Row group : table.select("type", "held").distinct().orderBy("type").collectAsList()) {
			String type = group.getString(0);
			Dataset<Row> values = table
				.where(table.col("type").equalTo(type).and(table.col("held").equalTo(group.getString(1))))
				.selectExpr("*", "try_cast(value as " + group.getString(1) + ") as x");
			for (Row row : SparkModel.load(spark, testdata.resolve("values/" + type))
				.withErrorColumn("error")
				.score(values)
				.collectAsList()) {
				Object answer = row.getAs("y");
				String refusal = row.getAs("refusal");
				String outcome = row.getAs("outcome");
				boolean right = (refusal != null) ? String.valueOf(row.<Object>getAs("error")).contains(refusal)
						: outcome != null && answer instanceof Number number
								&& (type.contains("float") ? Double.valueOf(outcome).equals(number.doubleValue())
										: outcome.equals(number.toString()));
				tried++;
				if (!right) {
					wrong.add(row.toString());
				}
			}
		}
		return tried + " " + wrong;
	}

	/**
	 * Ends the first executor that is well into a partition, as a machine's failure
	 * would.
	 */
	private static MapFunction<Row, Row> killingOneExecutor(String marker) {
		int[] seen = { 0 };
		return row -> {
			if (++seen[0] == 1500 && new File(marker).createNewFile()) {
				Runtime.getRuntime().halt(137);
			}
			return row;
		};
	}

	private static List<Object> probabilities(Dataset<Row> scored) {
		return scored.select("id", "probability")
			.collectAsList()
			.stream()
			.sorted(Comparator.comparing(row -> row.getString(0)))
			.map(row -> row.get(1))
			.toList();
	}

	private static String refusal(Runnable attempt) {
		try {
			attempt.run();
			return "none";
		}
		catch (Exception refused) {
			return refused.getMessage();
		}
	}

	private static void print(String name, Object value) {
		System.out.println(name + "=" + value);
	}

}
