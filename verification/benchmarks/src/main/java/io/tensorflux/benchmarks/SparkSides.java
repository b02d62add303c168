package io.tensorflux.benchmarks;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.tensorflow.Result;
import org.tensorflow.SavedModelBundle;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.types.TBool;
import org.tensorflow.types.TFloat32;
import org.tensorflow.types.TInt64;
import org.tensorflow.types.TString;
import scala.collection.Seq;

import io.tensorflux.spark.SparkModel;

/**
 * Scores a Parquet file of payments in Spark, with our module and with a hand-written
 * {@code mapPartitions} that batches.
 */
final class SparkSides {

	private static final int ROWS = 1_000_000;

	private static final int BATCH = 1024;

	private static final String MODEL = "testdata/models/payment_risk/1";

	private SparkSides() {
	}

	public static void main(String[] args) throws Exception {
		try (SparkSession spark = SparkSession.builder()
			.master("local[*]")
			.config("spark.ui.enabled", false)
			.getOrCreate()) {
			String file = Path.of(args[0], "payments").toString();
			spark.range(ROWS)
				.selectExpr("id", "float(rand(1) * 3000) as amount",
						"elt(int(id % 3) + 1, 'DE', 'JP', 'XX') as country", "id % 3000 as card_age_days",
						"rand(2) < 0.5 as online", "transform(sequence(1, 16), i -> float(sin(id * i))) as history")
				.write()
				.parquet(file);
			Dataset<Row> payments = spark.read().parquet(file);
			Dataset<Row> ours = SparkModel.load(spark, Path.of(MODEL)).score(payments);
			Dataset<Row> peer = payments.mapPartitions((MapPartitionsFunction<Row, Row>) SparkSides::byHand, Encoders
				.row(payments.schema().add("flagged", DataTypes.BooleanType).add("probability", DataTypes.FloatType)));
			if (Math.abs(ours.selectExpr("avg(probability)").first().getDouble(0)
					- peer.selectExpr("avg(probability)").first().getDouble(0)) > 1e-6) {
				throw new IllegalStateException("The two sides disagree.");
			}
			double[] medians = Turns.medians(5, 11, Stream.of(ours, peer)
				.<Callable<Double>>map(
						side -> () -> Turns.micros(() -> side.write().format("noop").mode("overwrite").save()) / ROWS)
				.toList());
			Figures.report("Spark, each row", medians[0], "mapPartitions on TF Java", medians[1], 1);
		}
	}

	private static Iterator<Row> byHand(Iterator<Row> rows) {
		return new Iterator<>() {

			private Iterator<Row> scored = Collections.emptyIterator();

			@Override
			public boolean hasNext() {
				return this.scored.hasNext() || rows.hasNext();
			}

			@Override
			public Row next() {
				if (!this.scored.hasNext()) {
					List<Row> batch = new ArrayList<>(BATCH);
					while (batch.size() < BATCH && rows.hasNext()) {
						batch.add(rows.next());
					}
					this.scored = score(batch).iterator();
				}
				return this.scored.next();
			}

		};
	}

	private static List<Row> score(List<Row> batch) {
		int count = batch.size();
		float[] amounts = new float[count];
		String[] countries = new String[count];
		long[] ages = new long[count];
		boolean[] online = new boolean[count];
		float[] histories = new float[count * 16];
		for (int i = 0; i < count; i++) {
			Row row = batch.get(i);
			amounts[i] = row.getFloat(1);
			countries[i] = row.getString(2);
			ages[i] = row.getLong(3);
			online[i] = row.getBoolean(4);
			Seq<Float> history = row.getSeq(5);
			for (int j = 0; j < 16; j++) {
				histories[16 * i + j] = history.apply(j);
			}
		}
		try (TFloat32 amount = TFloat32.vectorOf(amounts);
				TString country = TString.vectorOf(countries);
				TInt64 age = TInt64.vectorOf(ages);
				TBool isOnline = TBool.vectorOf(online);
				TFloat32 history = TFloat32.tensorOf(Shape.of(count, 16), DataBuffers.of(histories));
				Result result = Loaded.BUNDLE.call(Map.of("amount", amount, "country", country, "card_age_days", age,
						"online", isOnline, "history", history))) {
			boolean[] flagged = new boolean[count];
			float[] probabilities = new float[count];
			((TBool) result.get("flagged").orElseThrow()).copyTo(DataBuffers.of(flagged, false, false));
			((TFloat32) result.get("probability").orElseThrow()).copyTo(DataBuffers.of(probabilities, false, false));
			List<Row> scored = new ArrayList<>(count);
			for (int i = 0; i < count; i++) {
				Row row = batch.get(i);
				scored.add(RowFactory.create(row.get(0), row.get(1), row.get(2), row.get(3), row.get(4), row.get(5),
						flagged[i], probabilities[i]));
			}
			return scored;
		}
	}

	/** Loads the peer's model once for the JVM. */
	private static final class Loaded {

		static final SavedModelBundle BUNDLE = SavedModelBundle.load(MODEL, "serve");

	}

}
