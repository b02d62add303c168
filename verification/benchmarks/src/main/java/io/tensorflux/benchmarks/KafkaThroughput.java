package io.tensorflux.benchmarks;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;

import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.ByteArraySerializer;

import io.tensorflux.kafka.Broker;
import io.tensorflux.kafka.JavaProcess;
import io.tensorflux.server.ServerJar;

/**
 * Rows of {@code fashion_mlp} from topic to topic, with one consumer each. A round's
 * records are written in one transaction, so the clock starts when all of them appear.
 */
final class KafkaThroughput {

	private static final int OUR_RECORDS = 40_000;

	/** The peer is several times slower, so its turn takes as long with fewer. */
	private static final int PEER_RECORDS = 10_000;

	private KafkaThroughput() {
	}

	@SuppressWarnings("try")
	static void run() throws Exception {
		try (Scratch scratch = new Scratch(); Broker broker = new Broker(scratch.folder)) {
			broker.create(4, "ours.in", "ours.out", "peer.in", "peer.out");
			String pipeline = "--tensorflux.kafka.pipelines.ours.";
			try (ServerJar ours = scratch.server("--tensorflux.models.m.location=testdata/models/fashion_mlp",
					"--spring.kafka.bootstrap-servers=" + broker.address(),
					"--spring.kafka.consumer.isolation-level=read-committed", pipeline + "model=m",
					pipeline + "from=ours.in", pipeline + "to=ours.out");
					JavaProcess peer = scratch.peer(PeerListener.class, broker.address());
					KafkaProducer<byte[], byte[]> producer = new KafkaProducer<>(
							Map.<String, Object>of("bootstrap.servers", broker.address(), "transactional.id",
									"benchmark", "batch.size", 256 << 10),
							new ByteArraySerializer(), new ByteArraySerializer())) {
				producer.initTransactions();
				double[] each = Turns.medians(3, 5, List.of(() -> round(broker, producer, "ours", OUR_RECORDS),
						() -> round(broker, producer, "peer", PEER_RECORDS)));
				Figures.report("Kafka, each record", each[0], "a listener on TF Java", each[1], 5);
			}
		}
	}

	@SuppressWarnings("FutureReturnValueIgnored")
	private static double round(Broker broker, KafkaProducer<byte[], byte[]> producer, String side, int records)
			throws InterruptedException {
		byte[] row = Scratch.row().getBytes(StandardCharsets.UTF_8);
		try (KafkaConsumer<byte[], byte[]> reader = broker.reader(side + ".out")) {
			LongSupplier answered = () -> reader.endOffsets(reader.assignment())
				.values()
				.stream()
				.mapToLong(Long::longValue)
				.sum();
			long before = answered.getAsLong();
			producer.beginTransaction();
			IntStream.range(0, records)
				.forEach(i -> producer.send(
						new ProducerRecord<>(side + ".in", Integer.toString(i).getBytes(StandardCharsets.UTF_8), row)));
			producer.commitTransaction();
			long start = System.nanoTime();
			while (answered.getAsLong() < before + records) {
				if (System.nanoTime() - start > TimeUnit.MINUTES.toNanos(2)) {
					throw new IllegalStateException("The records of " + side + " were not answered");
				}
				Thread.sleep(25);
			}
			return (System.nanoTime() - start) / 1e3 / records;
		}
	}

}
